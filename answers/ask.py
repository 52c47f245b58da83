"""A cited answer in the sources' own words, or a refusal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from answers import excerpts
from answers.excerpts import Excerpt
from answers.search import Models, search
from compiler.place import Catalog, Head
from schema.derived import Evidence
from store.access import Reader
from store.queries import Connection
from store.wiki import View

# The score below which the best passage is taken not to answer. Higher declines more, rightly and wrongly.
THRESHOLD = 6.0
DECLINED = "The sources that you can read do not say."


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str
    citations: Sequence[Evidence] = ()
    pages: Sequence[tuple[int, Head]] = ()  # each with its team


def ask(db: Connection, models: Models, reader: Reader, question: str, *, team: int | None) -> Answer:
    hits = search(db, models, reader, question, team=team, limit=5)
    chosen = excerpts.choose(models, question, hits) if hits and hits[0].score >= THRESHOLD else []
    if not chosen:
        return Answer(text=DECLINED)
    pages = {(team, head.slug): (team, head) for each in chosen for team, head in _pages(db, reader, each)}
    return Answer(
        text=" ".join(_worded(chosen)),
        citations=[each.evidence for each in chosen],
        pages=list(pages.values())[:5],
    )


def _worded(chosen: Sequence[Excerpt]) -> Iterator[str]:
    for n, each in enumerate(chosen, 1):
        source, quote = each.evidence.source, " ".join(each.evidence.quote.split())
        if each.disagrees:
            yield "Another source disagrees:"
        if source.kind == "file":
            yield quote + " (from a source marked outdated)" * source.outdated
        else:
            # Chat is true only of its day.
            yield f"“{quote}” ({source.author or source.title}, {source.dated})"
        yield f"[{n}]"


def _pages(db: Connection, reader: Reader, excerpt: Excerpt) -> Iterator[tuple[int, Head]]:
    hit = excerpt.hit
    view = View(db=db, reader=reader, team=hit.team)
    for head in Catalog(view).reached(view.keys_at(hit.unit, excerpt.evidence.rendition)):
        if excerpt.evidence.source.kind == "message" or hit.unit in {each.unit for each in head.documents}:
            yield hit.team, head
