"""Short names for documents, threads and tables, which a model can copy without error."""

import re
from collections.abc import Sequence

from answers.retrieve.source_text import SourceLoader, SourceText
from answers.retrieve.tables.find_tables import Table
from schema.derived import Provenance
from schema.errors import ForbiddenError, NotFoundError
from store.acl import downloads
from store.search.source_texts import SourceReader, UnitQuote

MAX_CHOICES = 10
_THREAD = re.compile(r"#?(.+)/(\d{1,12}\.\d{1,6})")


class AmbiguousHandleError(Exception):
    """It is not a UsageError, because naming the candidates reveals sources, which a result must record."""

    def __init__(self, candidates: Sequence[UnitQuote]) -> None:
        self.candidates = [candidate.quote for candidate in candidates[:MAX_CHOICES]]
        self.total = len(candidates)


def of_source(source: Provenance) -> str:
    return f"#{source.path}/{source.ts}" if source.kind == "message" else source.path


def of_table(source: Provenance, table: Table, count: int) -> str:
    return of_source(source) + (f"#{table.number}" if count > 1 else "")


def resolve(loader: SourceLoader, handle: str) -> SourceText:
    """Takes a handle, an item's id, or a file's name or title. A hidden source gives the error of a missing one."""
    found = _candidates(loader.sources, handle)
    if len(found) > 1:
        raise AmbiguousHandleError(found)
    text = next(loader.stream([candidate.unit for candidate in found]), None)
    if text is None:
        raise NotFoundError("There is no such document or thread. Use a handle that `search` or `list` gave.")
    return text


def resolve_to_copy(loader: SourceLoader, handle: str) -> SourceText:
    """For tools that can give out a whole file. The answering model may read it, since the asker gets only quotes."""
    text, sources = resolve(loader, handle), loader.sources
    if sources.reader.outbound is None and not downloads.allowed(sources.db, sources.reader, text.source.item):
        raise ForbiddenError("The owner of this file does not let you copy it. Use `search` or `ask` for quotes.")
    return text


def _candidates(sources: SourceReader, handle: str) -> list[UnitQuote]:
    if (thread := _THREAD.fullmatch(handle)) and (found := sources.of_message(thread[1], thread[2])):
        return found
    if found := sources.of_item(handle):
        return found
    path = handle.strip("/")
    below = sources.documents(path) if path else []
    exact = [document for document in below if document.quote.source.path == path]
    ending = [document for document in below if document.quote.source.path.lower().endswith(path.lower())]
    return exact or ending or sources.titled(handle)
