"""Prints an installation's sources, teams and backlog."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress

from cli.output import model_reports, source_reports
from cli.output.terminal import say, warn
from schema.events import EMPLOYEES
from services.monitoring.status import Status, status
from services.sources.source_status import SourceStatus
from store.backup import restored_copy
from store.db.database import Store
from store.sources.sources import LIVE_KINDS
from text.plurals import counted

ALL_EMPLOYEES = "all employees"
MAX_CHANNELS_NAMED = 8
_DOUBTS = {
    "omitted": "These are missing from a newer export or sync, so only their last known members can read them",
    "disputed": "The exports disagree about who can read these, so only the people named in every export can",
}


def read_status(store: Store) -> Status:
    with store.reading() as db:
        return status(store, db)


def show_status(state: Status) -> None:
    say(f"Home: {state.home}\n")
    if state.restored_copy:
        say(f"{restored_copy.NOTICE} {restored_copy.REMEDY}\n")
    for problem in state.needs_credentials:
        say(f"{problem}\n")
    show_sources(state, max_skips=None)
    say()
    show_teams(state)
    say(f"\nSchedule: {'running.' if state.scheduled else 'not running. `bible serve` or `bible worker` runs it.'}")
    backlog = state.backlog
    if backlog.items or backlog.embeddings or backlog.wikis:
        waiting = f"{backlog.items:,} to compile, {backlog.embeddings:,} to embed, {backlog.wikis} to publish"
        say(f"Backlog: {waiting}." + ("" if state.scheduled else " `bible build` finishes it."))
    else:
        say("" if state.model.pending or state.model.unwritten else "Backlog: none.")
    model_reports.show_status(state.model)
    show_awaiting_reread(state, listed=True)


def show_awaiting_reread(state: Status, *, listed: bool) -> None:
    if not (kept := state.awaiting_reread):
        return
    say(
        f"This version would read {counted(len(kept), 'item')} differently, but left them alone to keep reviews and "
        "the model's work. `bible reread` says what reading them again costs, and asks first."
    )
    if not listed:
        return
    for file in (item for item in kept if item.kind == "file"):
        reasons = compress(["reviewed", "read by the model"], [file.reviewed, file.read_by_model])
        say(f"  {file.path}: {' and '.join(reasons) or 'left alone'} ({file.item})")
    for channel, count in Counter(item.path for item in kept if item.kind == "message").items():
        say(f"  {channel}: {counted(count, 'message')}")


def show_teams(state: Status) -> None:
    for team in state.teams:
        owner = f"; owner {team.owner}" if team.owner else ""
        say(f"Team {team.name}: {describe_people(team.members, state)}{owner}")
        say(f"  {counted(team.pages, 'page')} in {team.wiki}; {counted(team.withheld, 'item')} withheld from git")
        if team.held_in_history:
            say(f"  A legal hold keeps {counted(team.held_in_history, 'withdrawn item')} in its git history")
        if remote := team.remote:
            say(f"  Remote {remote.url}: {remote.error or ('waiting to be pushed' if remote.behind else 'up to date')}")


def show_sources(state: Status, max_skips: int | None) -> None:
    if not state.sources:
        say("No sources have been added yet. Add one with `bible build PATH` or `bible source add`.")
    for source in state.sources:
        origin = f" from {source.location}" if source.kind in ("folder", "slack-export") else ""
        say(f"Source {source.name} ({source.kind}, team {source.team}): {counted(source.items, 'item')}{origin}")
        if source.state != "ok" or source.kind in LIVE_KINDS:
            say(f"  {source_reports.describe_sync(source)}")
        _show_readers(source, state)
        for note in source.access:
            say(f"  {note}")
        for route in source.routes:
            say(f"  Routed to team {route.team}: {route.place}")
        if source.never_send:
            say("  Never sent to a model")
        if source.retention_days:
            say(f"  Messages and deleted files are erased after {counted(source.retention_days, 'day')}")
        if source.redactions:
            say(f"  Redacted {counted(source.redactions, 'credential')}")
        _show_held_back(source)
        skipped = [skip for skip in source.skipped if not skip.held_back]
        source_reports.show_skips(skipped[:max_skips])
        if max_skips is not None and len(skipped) > max_skips:
            others = f"{len(skipped) - max_skips:,}{' more' if max_skips else ''}"
            say(f"  Skipped or partly read: {others}; `bible status` lists them")
        for alert in source.alerts:
            warn(f"  Warning: {alert}")
        if source.error:
            warn(f"  Error: {source.error} What was read before is kept.")


def describe_people(principals: Iterable[str], state: Status) -> str:
    """Says in words whom a list of principals stands for."""
    members = {f"team:{team.name}": team.members for team in state.teams}
    expanded = sorted({member for principal in principals for member in members.get(principal, [principal])})
    if EMPLOYEES in expanded:
        return ALL_EMPLOYEES
    if any(principal.startswith("within:") for principal in expanded):
        return "the export's readers who also have access in Slack"
    if any(principal.startswith("workspace:") for principal in expanded):
        return "the workspace's members"
    names = [principal.removeprefix("email:") for principal in expanded if principal.startswith("email:")]
    names += [f"the group {group.name}" for group in state.groups if group.principal in expanded]
    return ", ".join(names) or ("members only" if expanded else "nobody")


def _show_held_back(source: SourceStatus) -> None:
    held_back = [skip for skip in source.skipped if skip.held_back]
    for skip in held_back:
        say(f"  Held back {skip.path}: {skip.reason}")
        say(f"    To release it: bible item unhide {skip.item}")
    if held_back and source.kind == "folder":
        say("  Or say who may read such a file, or its subfolder: bible build PATH --readers EMAIL,... or --everyone")


def _show_readers(source: SourceStatus, state: Status) -> None:
    if source.kind in ("drive", "uploads") and source.audiences:
        say(f"  Readable by the people each file is shared with: {counted(source.audiences, 'set')} of readers")
    channels = defaultdict(list)
    for readers in source.readers:
        channels[describe_people(readers.principals, state)].append(readers.label)
    for people, labels in sorted(channels.items()):
        unnamed = len(labels) - MAX_CHANNELS_NAMED
        named = ", ".join(labels[:MAX_CHANNELS_NAMED]) + (f" and {unnamed:,} more" if unnamed > 0 else "")
        say(f"  Readable by {people}" + (f": {named}" if source.kind != "folder" else ""))
    for doubt, explanation in _DOUBTS.items():
        if labels := [readers.label for readers in source.readers if readers.doubt == doubt]:
            say(f"  {explanation}: {', '.join(labels)}")
