"""Groups a page's claims into blocks for the model to restate, and finds the stored prose that still fits them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from compiler.pages.page_structure import Outline, PageMeta, Restatement, Statement
from compiler.verify.details import has_details_of
from schema.conventions import SUMMARY
from schema.derived import Prose
from text.words import terms

# Claims in one block, and in a summary's. A page with fewer than SHORT is its own summary.
MAX_BLOCK_CLAIMS, MAX_SUMMARY_CLAIMS, SHORT_PAGE_CLAIMS = 12, 8, 14
# The share of a claim's terms that the sentences citing it must have, to replace it.
MIN_TERMS_KEPT = 0.5


@dataclass(frozen=True, kw_only=True)
class ProseBlock:
    """Claims that one piece of prose restates. A summary may leave out those after the first `required`."""

    heading: str
    statements: list[Statement]
    required: int
    summary: bool = False

    @property
    def claims(self) -> tuple[str, ...]:
        return tuple(map(identity, self.statements))


def identity(statement: Statement) -> str:
    return hashlib.sha256(f"{statement.claim.evidence.source.item}{statement.claim.text}".encode()).hexdigest()[:24]


def title(meta: PageMeta) -> str:
    return meta.entities[0].entity.name if meta.entities else meta.title


def blocks(outline: Outline, name: str) -> Iterator[ProseBlock]:
    runs = list(_runs(outline))
    if outline.lead:
        long = len(outline.lead) + sum(len(run) for _, run in runs) >= SHORT_PAGE_CLAIMS
        chosen = [*outline.lead, *(run[0] for _, run in runs if long)][:MAX_SUMMARY_CLAIMS]
        if len(chosen) > 1 or name.casefold() not in chosen[0].claim.text.casefold():
            yield ProseBlock(heading=SUMMARY, statements=chosen, required=len(outline.lead), summary=True)
    for heading, run in runs:
        for chunk in (run[start : start + MAX_BLOCK_CLAIMS] for start in range(0, len(run), MAX_BLOCK_CLAIMS)):
            if any(statement.in_document for statement in chunk):  # a document is not paraphrased
                continue
            # A source's own sentences are prose already, and so are two that follow each other in it.
            alone = len({statement.at[0] for statement in chunk}) == 1
            if not alone or (len(chunk) > 2 and any(statement.claim.wording for statement in chunk)):
                yield ProseBlock(heading=heading, statements=chunk, required=len(chunk))


def attach(outline: Outline, meta: PageMeta, stored: Sequence[Prose]) -> list[Prose]:
    """Attaches and returns the stored prose whose claims are all still on the page. New claims do not void it."""
    own = sorted(
        (prose for prose in stored if prose.sentences and prose.title == title(meta)), key=lambda p: -len(p.claims)
    )
    runs, used = list(_runs(outline)), []
    outline.summary, outline.rewrites = None, []
    anywhere = {
        identity(statement): statement
        for statement in [*(statement for _, run in runs for statement in run), *outline.lead]
    }
    for prose in own:
        if prose.heading == SUMMARY and anywhere.keys() >= set(prose.claims) and outline.summary is None:
            outline.summary = _rewrite(prose, anywhere, [])
            used.append(prose)
    for heading, run in runs:
        free = {identity(statement): statement for statement in run}
        for prose in own:
            fits = prose.heading == heading and free.keys() >= set(prose.claims)
            if fits and not any(free[claim].in_document for claim in prose.claims):
                outline.rewrites.append(_rewrite(prose, free, outline.lead))
                free = {claim: statement for claim, statement in free.items() if claim not in prose.claims}
                used.append(prose)
    return used


def _runs(outline: Outline) -> Iterator[tuple[str, list[Statement]]]:
    for chapter in outline.chapters:
        for free, run in groupby(chapter.body, lambda part: isinstance(part, Statement) and part.rewritable):
            if free:
                yield "§ " + " › ".join(chapter.headings), [part for part in run if isinstance(part, Statement)]


def _rewrite(prose: Prose, statements: dict[str, Statement], lead: Sequence[Statement]) -> Restatement:
    """A claim that the prose skips, or whose figures, names or gist it drops, is still shown as itself."""
    given = [statements[claim] for claim in prose.claims]
    # What the summary has named may be "the company" further down.
    introduced = [prose.title, prose.heading, *(statement.claim.text for statement in lead)]
    whole = [*(sentence.text for sentence in prose.sentences), *introduced]

    def keeps(at: int) -> bool:
        own = set(terms(given[at].claim.text)) - set(terms(prose.title))
        said = terms(" ".join(sentence.text for sentence in prose.sentences if at in sentence.claims))
        return (
            bool(said)
            and len(own.intersection(said)) >= MIN_TERMS_KEPT * len(own)
            and has_details_of(given[at].claim.text, whole)
        )

    covered = frozenset(statement for at, statement in enumerate(given) if keeps(at))
    return Restatement(statements=given, sentences=prose.sentences, covered=covered)
