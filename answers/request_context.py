"""One question on its way to an answer. No connection is held while a model works."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from answers.retrieve import spelling
from answers.retrieve.rankers import Query, SearchModels
from answers.retrieve.search import Hit, search
from answers.wiki_view import WikiView
from schema.derived import Evidence
from store.acl.access import Reader
from store.db.database import Store
from store.search.ranking import PassageRanker


@dataclass(frozen=True, kw_only=True)
class RequestContext:
    store: Store
    models: SearchModels
    reader: Reader
    team: int | None
    question: str
    in_full: str  # the question, after the one before it if it leans on that
    query: str  # what to search for
    history: Sequence[tuple[str, str]] = ()  # earlier questions, each with its answer if that may be shown
    earlier: frozenset[int] = frozenset()  # the renditions behind those answers
    quoted: Sequence[Evidence] = ()  # what they cited
    _mended: dict[str, str] = field(default_factory=dict)
    _embedded: dict[str, Query] = field(default_factory=dict)

    @contextmanager
    def shelf(self) -> Iterator[WikiView]:
        with self.store.reading() as db:
            yield WikiView(db=db, reader=self.reader, team=self.team)

    def mended(self, text: str) -> str:
        if text not in self._mended:
            with self.store.reading() as db:
                self._mended[text] = spelling.mended(PassageRanker(db=db, reader=self.reader, team=self.team), text)
        return self._mended[text]

    def embedded(self, text: str) -> Query:
        if text not in self._embedded:
            self._embedded[text] = self.models.query(text, self.mended(text), remotely=not self.lost_seconds)
        return self._embedded[text]

    @property
    def lost_seconds(self) -> float:
        """How long the endpoint's embedder took to fail. It is not tried twice for one question."""
        return sum(query.lost_seconds for query in self._embedded.values())

    def search(self, text: str, limit: int) -> list[Hit]:
        return search(self.store, self.models, self.reader, self.embedded(text), team=self.team, limit=limit)
