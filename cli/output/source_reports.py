"""Prints a source's connection test, preview and sync state."""

from collections.abc import Iterable

from cli.output.terminal import say
from schema.api.admin import Skip, SourcePreview
from schema.source_options import Finding
from services.sources.source_status import SourceStatus
from text.plurals import counted, span

_LEVELS = {"ok": "OK", "warning": "Warning", "failure": "Failed"}
_STATES = {
    "new": "Not read yet",
    "syncing": "Syncing now",
    "ok": "Up to date",
    "incomplete": "Incomplete",
    "failed": "Failed",
    "paused": "Paused",
}


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        say(f"{_LEVELS[finding.level]}: {finding.text}")


def describe_sync(source: SourceStatus) -> str:
    parts = [_STATES[source.state]]
    if source.synced_at and source.lag_seconds is not None:
        parts.append(f"last complete sync {source.synced_at:%Y-%m-%d %H:%M} UTC, {span(source.lag_seconds)} ago")
    elif source.state != "new" and source.kind != "uploads":
        parts.append("no complete sync yet")
    if source.events_waiting:
        parts.append(f"{counted(source.events_waiting, 'event')} waiting")
    return "; ".join(parts)


def show_skips(skips: Iterable[Skip]) -> None:
    for skip in skips:
        outcome = "Missed" if skip.missed else "Partly read" if skip.partial else "Skipped"
        path, count = f" {skip.path}" if skip.path else "", f" ({skip.count:,})" if skip.count > 1 else ""
        say(f"  {outcome}{path}{count}: {skip.reason}")


def show_preview(preview: SourcePreview, limit: int) -> None:
    for place in preview.places:
        counts = {"message": place.messages, "file": place.files}
        say(f"{place.name}: {' and '.join(counted(count, noun) for noun, count in counts.items() if count)}")
    show_skips(preview.skipped)
    if not preview.places:
        say("The source holds nothing that can be read.")
    elif sum(place.files + place.messages for place in preview.places) == limit and not preview.complete:
        say(f"The preview stopped after {counted(limit, 'item')}. Raise --limit to see the rest.")
    if not preview.flagged:
        caveat = "" if preview.complete else " The preview did not cover the whole source."
        say(f"\nNone of the widely shared files among these looks sensitive.{caveat}")
        return
    say("\nThese files are widely shared, and may be sensitive:")
    for file in preview.flagged:
        say(f"  {file.path}: {', '.join(file.signs)}; readable by {file.readers}")
        say("    It is hidden." if file.hidden else f"    To hide it: bible item hide {file.id}")
