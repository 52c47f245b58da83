"""The `open` tool: a whole document, a thread, or a channel between two dates, a part at a time."""

from pydantic import BaseModel

from answers.request_context import RequestContext
from answers.tools import handles, results
from answers.tools.tool import Skip, Tool, ToolResult
from schema.api.responses import Name, OptionalDay
from schema.errors import NotFoundError
from store.search.filters import SearchFilter
from text.plurals import counted


class OpenArguments(BaseModel):
    handle: Name
    since: OptionalDay = None
    until: OptionalDay = None
    skip: Skip = 0


def run(context: RequestContext, arguments: OpenArguments, max_tokens: int) -> ToolResult:
    handle = arguments.handle.strip()
    with results.reading(context) as (wiki, loader):
        try:
            text = handles.resolve_to_copy(loader, handle)
        except NotFoundError:
            channel = SearchFilter(channel=handle, since=arguments.since, until=arguments.until)
            threads = wiki.sources.threads(channel) if handle else []
            if not threads and not (handle and wiki.sources.threads(SearchFilter(channel=handle))):
                raise
            # A thread that reaches into the period is given whole, since its replies mean little alone.
            excerpts = (results.excerpt_of(thread, range(len(thread.entries))) for thread in loader.stream(threads))
            notes = [f"The channel has {counted(len(threads), 'thread')} in this period. The earliest comes first."]
            return results.part(wiki, excerpts, max_tokens, arguments.skip, notes)
        whole = results.excerpt_of(text, range(len(text.entries)), f"{len(text.entries):,} entries in all")
        return results.part(wiki, [whole], max_tokens, arguments.skip)


TOOL = Tool(
    name="open",
    description="Read a whole document or thread by its handle, or a #channel between two dates.",
    arguments=OpenArguments,
    run=results.guarded(run),
    progress="Reading a source",
)
