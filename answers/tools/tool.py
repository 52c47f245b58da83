"""What a research tool is, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from answers.request_context import RequestContext
from compiler.verify.evidence import EvidenceEntry

# How many entries or lines to leave out, as the note of the last part gave it.
Skip = Annotated[int, AfterValidator(lambda count: min(max(count, 0), 10**9))]


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """Entries that stand together in one document or thread, in their order there."""

    handle: str  # what `open` and `query_table` take to reach its document or thread
    entries: Sequence[EvidenceEntry]
    note: str = ""  # such as "2 near-identical copies left out", or a table's columns and size
    parsed_texts: frozenset[int] = frozenset()  # what it reveals beyond its quotes; the result's own set has these too


@dataclass(frozen=True, kw_only=True)
class ToolResult:
    excerpts: Sequence[Excerpt] = ()  # best or earliest first
    # Lines that cannot be cited: listings, page titles, what was covered, and how to get the next part.
    notes: Sequence[str] = ()
    parsed_texts: frozenset[int] = frozenset()  # everything that the excerpts and notes were made from


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    # Takes the arguments and a limit on the result's tokens. It raises UsageError or NotFoundError for a bad call.
    run: Callable[[RequestContext, Any, int], ToolResult]
    progress: str  # shown to the asker while it runs, such as "Searching"
