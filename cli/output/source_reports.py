"""Words for a source's tests, previews and syncs."""

from collections.abc import Iterable

from cli.output.terminal import say
from schema.api.admin import MemberChange, Skip, SourcePreview
from schema.source_options import Finding
from services.sources.source_status import SourceStatus
from text.plurals import counted, span

MAX_LISTED = 20
_LEVELS = {"ok": "OK", "warning": "Warning", "failure": "Failed"}
_STATES = {
    "new": "Not read yet",
    "syncing": "Syncing now",
    "ok": "Up to date",
    "incomplete": "Incomplete",
    "failed": "Failed",
    "paused": "Paused",
}


def findings(found: Iterable[Finding]) -> None:
    for each in found:
        say(f"{_LEVELS[each.level]}: {each.text}")


def progress(source: SourceStatus) -> str:
    parts = [_STATES[source.state]]
    if source.synced_at and source.lag_seconds is not None:
        parts.append(f"last whole sync {source.synced_at:%Y-%m-%d %H:%M} UTC, {span(source.lag_seconds)} ago")
    elif source.state != "new" and source.kind != "uploads":
        parts.append("no whole sync yet")
    if source.events_waiting:
        parts.append(f"{counted(source.events_waiting, 'event')} waiting")
    return "; ".join(parts)


def skips(some: Iterable[Skip]) -> None:
    for skip in some:
        what = f" {skip.path}" * bool(skip.path) + f" ({skip.count:,})" * (skip.count > 1)
        say(f"  {'Missed' if skip.missed else 'Partly read' if skip.partial else 'Skipped'}{what}: {skip.reason}")


def preview(seen: SourcePreview, limit: int) -> None:
    for place in seen.places:
        amounts = [
            counted(count, noun) for noun, count in (("message", place.messages), ("file", place.files)) if count
        ]
        say(f"{place.name}: {' and '.join(amounts)}")
    skips(seen.skipped)
    if not seen.places:
        say("It holds nothing that can be read.")
    elif sum(place.files + place.messages for place in seen.places) == limit and not seen.complete:
        say(f"Stopped after {counted(limit, 'item')}. Raise --limit to see the rest.")
    if not seen.flagged:
        say("\nNo widely shared file among these looks sensitive." + " Not all of it was seen." * (not seen.complete))
        return
    say("\nWidely shared, and possibly sensitive:")
    for flag in seen.flagged:
        say(f"  {flag.path}: {', '.join(flag.signs)}; readable by {flag.readers}")
        say("    It is hidden." if flag.hidden else f"    To hide it: bible item hide {flag.id}")


def losses(change: MemberChange) -> None:
    if change.loses:
        total = counted(sum(each.items for each in change.loses), "item")
        say(f"The repo {'loses' if change.applied else 'would lose'} {total} that a new member cannot read:")
        for each in change.loses[:MAX_LISTED]:
            say(f"  {each.path}" + f" ({each.items:,})" * (each.items > 1))
        if len(change.loses) > MAX_LISTED:
            say(f"  and {len(change.loses) - MAX_LISTED:,} more")
        say("Their readers still get them through the API. They also leave the repo's history, for good.")
