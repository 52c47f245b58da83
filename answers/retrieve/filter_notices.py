"""Tells a reader what their filters left out, and what to try when a search finds nothing.

Every notice rests only on what that reader can read, so a hidden source or author looks like one that does not exist.
"""

from answers.request_context import RequestContext
from schema.api.responses import Notice
from store.search import filters
from text.plurals import counted

_NOTHING = "No passage in the sources that you can read comes close. Check the spelling, or try other words."
_HINTS = {
    "author": "An author is a name as results show it, or whole words of one. Most local files have no author.",
    "source": "A source is slack, drive, folder, uploads, or the name that an admin gave it.",
    "path": "A path is a file or a folder as results show it, without wildcards.",
}


def for_search(context: RequestContext, *, found: bool) -> list[Notice]:
    if context.filters.is_empty:
        return [] if found else [Notice(kind="nothing_found", text=_NOTHING)]
    return for_filters(context, found=found)


def for_filters(context: RequestContext, *, found: bool) -> list[Notice]:
    given, notices = context.filters, []
    if given.is_empty:
        return []
    with context.store.reading() as db:
        if not found:
            if filters.items(db, context.reader, context.team, given):
                text = f"The search was limited by these filters: {given.described}. Try it with fewer."
            else:
                hints = [hint for name, hint in _HINTS.items() if getattr(given, name)]
                text = " ".join([f"Nothing that you can read passes these filters: {given.described}.", *hints])
            notices.append(Notice(kind="filtered", text=text))
        if undated := filters.count_undated(db, context.reader, context.team, given):
            text = f"This leaves out {counted(undated, 'file')} with no date. The “undated” filter includes those."
            notices.append(Notice(kind="undated", text=text))
    return notices
