"""Exports a page's or a team's citations, as CSV for a spreadsheet or as HTML for print."""

import base64
import csv
import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from answers.reader_service import find_page
from compiler.pages import assemble_page
from schema.api import review
from services.review import claim_cards, review_queue
from services.review.reviewer import Reviewer
from store.audit.audit_texts import ReadEvent

COLUMNS = (
    *("team", "page", "slug", "footnote", "claim_id", "claim", "state", "draft", "quote", "source", "source_page"),
    *("url", "author", "source_date", "item_id", "revision", "hash", "source_changed", "reviewer", "reviewed_at"),
    *("approved_until", "note"),
)
# The start of a formula, at the start of a cell or after a character that ends a cell in some locales.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
# Numbers, times, dates and truth values, which a spreadsheet would rewrite.
_VALUE = re.compile(r"(?i)[\W\d]*\d[\W\d]*(e[+-]?\d+|[ap]m)?|\d{1,2}\W[a-z]{3,9}|[a-z]{3,9}\W\d{1,4}|true|false")


@dataclass(frozen=True, kw_only=True)
class CitationExport:
    name: str
    media_type: str
    content: bytes


def make(reviewer: Reviewer, team: str, slug: str | None, form: review.Format) -> CitationExport:
    """Exports one page, or without a `slug` the team's whole wiki."""
    team_id, team = reviewer.team_id(team), team.lower()
    with reviewer.snapshot() as view:
        catalog = view.catalog(team_id)
        pages = [find_page(catalog, slug)] if slug else catalog.after("")
        parts = (
            part for meta in pages for part in assemble_page.with_parts(catalog, assemble_page.page(catalog, meta))
        )
        dossiers = [review_queue.page_with_claims(reviewer, team, catalog, part) for part in parts]
    shown = claim_cards.shown(card for dossier in dossiers for card in dossier.claims)
    reviewer.log(ReadEvent(action="review.export", shown=shown, details={"team": team_id, "format": form}))
    name = "-".join(["citations", team, *([dossiers[0].page.slug] if slug else [])]) + f".{form}"
    if form == "csv":
        return CitationExport(name=name, media_type="text/csv", content=_csv(dossiers).encode("utf-8-sig"))
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(
        _resource("print.html")
    )
    page = template.render(
        team=team, dossiers=dossiers, by=reviewer.name, at=datetime.now(UTC), style=_resource("print.css")
    )
    return CitationExport(name=name, media_type="text/html", content=page.encode())


def style_hash() -> str:
    """Lets a content security policy admit the printable page's one style sheet."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_resource("print.css").encode()).digest()).decode()


def as_text(cell: str) -> str:
    """Escapes a cell, so that a spreadsheet neither runs it as a formula nor converts it to a number or date."""
    return f"'{cell}" if _VALUE.fullmatch(cell.strip()) and not _FORMULA.match(cell) else _FORMULA.sub(r"\1'", cell)


def _resource(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _csv(dossiers: Sequence[review.Dossier]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for row in (row for dossier in dossiers for row in _rows(dossier)):
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()


def _rows(dossier: review.Dossier) -> Iterator[Sequence[object]]:
    for claim in dossier.claims:
        last = next((past for past in claim.reviews if past.verdict != "reconcile"), None)
        until = last.until.date() if last and last.until and claim.state == "approved" else ""
        decided = (last.reviewer, last.at.replace(microsecond=0), until, last.note) if last else ("",) * 4
        for quote in claim.evidence:
            source = quote.source
            yield (
                *(dossier.team, dossier.page.title, dossier.page.slug, quote.n or "", claim.id, claim.text),
                *(
                    claim.state,
                    _yes_or_no(claim.draft),
                    quote.quote,
                    source.place,
                ),
                *(
                    source.page or "",
                    source.url,
                    source.author or "",
                    date.fromisoformat(source.date) if source.date else "",
                ),
                *(source.id, source.revision, f"sha256:{quote.hash}", _yes_or_no(claim.source_changed), *decided),
            )


def _yes_or_no(fact: bool) -> str:
    return "yes" if fact else "no"
