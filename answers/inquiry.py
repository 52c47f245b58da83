"""One question on its way to an answer. No connection is held while a model works."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from answers.rankers import Models
from answers.search import Hit, search
from answers.shelf import Shelf
from store.access import Reader
from store.database import Store


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    store: Store
    models: Models
    reader: Reader
    team: int | None
    question: str
    history: Sequence[tuple[str, str]] = ()  # earlier questions, each with its answer if that may be shown
    query: str  # the question, with the one before it if it leans on that

    @contextmanager
    def shelf(self) -> Iterator[Shelf]:
        with self.store.reading() as db:
            yield Shelf(db=db, reader=self.reader, team=self.team)

    def search(self, text: str, limit: int) -> list[Hit]:
        query = self.models.query(text)
        with self.store.reading() as db:
            return search(db, self.models, self.reader, query, team=self.team, limit=limit)
