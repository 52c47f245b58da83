"""What is known about one question or search while it is worked on. It holds no database connection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from answers.retrieve.queries import spelling
from answers.retrieve.rankers import EmbeddedQuery, SearchModels
from answers.retrieve.search import Hit, search
from answers.wiki_view import WikiView
from schema.derived import Evidence
from store.acl.access import Reader
from store.db.database import Store
from store.search.filters import NO_FILTER, SearchFilter
from store.search.ranking import PassageRanker


@dataclass(frozen=True, kw_only=True)
class RequestContext:
    store: Store
    models: SearchModels
    reader: Reader
    team: int | None
    question: str
    full_question: str  # for a follow-up, the earlier question and then this one
    query: str  # what to search for
    filters: SearchFilter = NO_FILTER  # the asker's
    history: Sequence[tuple[str, str]] = ()  # earlier questions, each with its answer if that may be shown
    earlier_texts: frozenset[int] = frozenset()  # the parsed texts that those answers were made from
    earlier_citations: Sequence[Evidence] = ()
    _corrected: dict[str, str] = field(default_factory=dict)
    _embedded: dict[str, EmbeddedQuery] = field(default_factory=dict)

    @contextmanager
    def wiki(self) -> Iterator[WikiView]:
        """Opens a connection to read the wikis. Close it before calling a model."""
        with self.store.reading() as db:
            yield WikiView(db=db, reader=self.reader, team=self.team)

    def spell_corrected(self, text: str) -> str:
        if text not in self._corrected:
            with self.store.reading() as db:
                self._corrected[text] = spelling.corrected(
                    PassageRanker(db=db, reader=self.reader, team=self.team), text
                )
        return self._corrected[text]

    def embedded(self, text: str) -> EmbeddedQuery:
        if text not in self._embedded:
            self._embedded[text] = self.models.query(text, self.spell_corrected(text), remotely=not self.lost_seconds)
        return self._embedded[text]

    @property
    def lost_seconds(self) -> float:
        """The time spent waiting for a remote embedder that failed. It is not tried again for this question."""
        return sum(query.lost_seconds for query in self._embedded.values())

    def search(
        self,
        text: str,
        limit: int,
        filters: SearchFilter = NO_FILTER,
        *,
        extended: bool = False,
        for_model: bool = False,
    ) -> list[Hit]:
        """A model's own filters replace the asker's. Its reader is already limited to what passes those."""
        filters = self.filters if filters.is_empty else filters
        return search(
            self.store,
            self.models,
            self.reader,
            self.embedded(text),
            team=self.team,
            limit=limit,
            filters=filters,
            extended=extended,
            for_model=for_model,
        )
