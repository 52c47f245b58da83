"""Writes a pair's answer: its claims word for word with citation marks, and then the list of sources."""

from collections.abc import Iterator, Sequence

from schema.derived import Claim, Evidence
from services.exports.fine_tuning.pairs import PairDraft
from text import markup
from text.words import URL


def quotes(draft: PairDraft) -> list[Evidence]:
    return [*(quote for claim in draft.claims for quote in claim.quotes), *filter(None, [draft.asked])]


def numbers(claims: Sequence[Claim]) -> dict[Evidence, int]:
    """Each quote's citation number. Quotes from the same place share one."""
    places: dict[str, int] = {}
    return {quote: places.setdefault(_place(quote), len(places) + 1) for claim in claims for quote in claim.quotes}


def text(claims: Sequence[Claim]) -> str:
    marks = numbers(claims)
    sources = dict.fromkeys(f"[{n}] {_place(quote)}" for quote, n in marks.items())
    return "\n".join(["".join(_laid_out(claims, marks)).strip(), "", "Sources:", *sources])


def _laid_out(claims: Sequence[Claim], marks: dict[Evidence, int]) -> Iterator[str]:
    before, top = None, min((claim.level for claim in claims if claim.level), default=1)
    for claim in claims:
        cited = "".join(dict.fromkeys(f"[{marks[quote]}]" for quote in claim.quotes))
        place = claim.evidence.parsed_text, claim.block
        listed = claim.kind in ("item", "row", "link")
        if claim.kind == "code":
            yield "\n\n" + "\n".join([*markup.fenced(claim.text), cited])
        elif before and place == (before.evidence.parsed_text, before.block) and claim.voice == "document":
            yield f" {_said(claim)} {cited}"
        elif listed and len(claims) > 1:
            marker = "-" if claim.number is None else f"{claim.number}."
            yield f"\n{'   ' * max(claim.level - top, 0)}{marker} {_said(claim)} {cited}"
        else:
            yield f"\n\n{_said(claim)} {cited}"
        before = claim


def _said(claim: Claim) -> str:
    """A claim's text with its web links, without which "fill in this form" says little."""
    whole = claim.text.partition("\n")[0] if claim.kind == "link" else claim.text
    parts, position = [], 0
    for link in sorted(claim.links, key=lambda link: link.start):
        label = whole[link.start : link.end]
        if link.url.startswith(("http://", "https://", "mailto:")) and position <= link.start and not URL.search(label):
            parts += [whole[position : link.start], markup.link(label, link.url)]
            position = link.end
    said, source = " ".join("".join([*parts, whole[position:]]).split()), claim.evidence.source
    if claim.voice != "chat":
        return said
    # A message may have been true only on its day, so give the date.
    return (
        f"As of {source.dated}: {said}"
        if claim.wording
        else f"{source.author or 'Someone'} wrote on {source.dated}: “{said}”"
    )


def _place(quote: Evidence) -> str:
    source = quote.source
    if source.kind == "message":
        return ", ".join(str(part) for part in (source.title, source.author, source.dated) if part)
    details = (source.path, quote.page and f"page {quote.page}", source.dated)
    return f"{source.title} ({', '.join(str(part) for part in details if part)})"
