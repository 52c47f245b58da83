"""Words for what a build did and what an installation holds."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from cli.output import model_reports, source_reports
from cli.output.terminal import TERMINAL, say, warn
from compiler.publish import Published
from schema.events import EMPLOYEES
from schema.settings import Settings
from services.build.dry_run import Estimate
from services.build.full_build import Report, commit_now, compile_now
from services.monitoring.status import Status
from services.monitoring.status import status as read_status
from services.sources.source_status import SourceStatus
from store.backup import restored_copy
from store.db.database import Store
from store.raw.current_revisions import Changes
from store.sources.sources import LIVE
from text.plurals import counted

_ALL = "all employees"
_DOUBTS = {
    "omitted": "Missing from a newer export or sync, so closed to all but their last known members",
    "disputed": "Exports disagree on who reads these, so only those in all of them do",
}


def gather(store: Store) -> Status:
    with store.reading() as db:
        return read_status(store, db)


def recompile(store: Store) -> None:
    wikis(compile_now(store, TERMINAL))


def republish(store: Store, found: Changes | None = None, *, quietly: bool = False) -> None:
    """After a person's decision or a retraction. It calls no model, so it costs nothing and waits for none."""
    published = commit_now(store, TERMINAL)
    if found is not None:
        changes(Report(changes=found, wikis=[]))
    wikis(wiki for wiki in published if wiki.commit and not quietly)


def build(report: Report, state: Status) -> None:
    sources(state, max_skips=10)
    say()
    changes(report, skipped=sum(skip.count for source in state.sources for skip in source.skipped if not skip.partial))
    for team in state.teams:
        if team.withheld:
            say(f"Kept out of the {team.name} repo: {counted(team.withheld, 'item')} that not every member can read.")
    if state.model.hosts:
        model_reports.status(state.model, brief=True)


def rehearsal(found: Changes, estimate: Estimate, state: Status, settings: Settings) -> None:
    say("A dry run: nothing is stored or sent. A build would come to this.\n")
    sources(state, max_skips=10)
    say()
    changes(Report(changes=found, wikis=[]))
    if state.model.unsent:
        say(f"Kept from the model, as restricted or never sent: {counted(state.model.unsent, 'item')}.")
    model_reports.estimate(estimate, settings)


def changes(report: Report, skipped: int | None = None) -> None:
    parts = []
    for verb in ("added", "changed", "removed"):
        nouns = [counted(count, kind) for (done, kind), count in sorted(report.changes.items()) if done == verb]
        parts.append(f"{verb} {' and '.join(nouns) or 0}")
    say(f"Items: {', '.join(parts)}" + ("." if skipped is None else f", skipped {skipped:,}."))
    wikis(report.wikis)


def wikis(published: Iterable[Published]) -> None:
    for wiki in published:
        did = f"commit {wiki.commit}: {wiki.added} added, {wiki.changed} changed, {wiki.removed} removed"
        say(f"Wiki {wiki.team}: {counted(wiki.pages, 'page')} in {wiki.path} ({did if wiki.commit else 'unchanged'})")


def undo(before: Status, after: Status) -> None:
    earlier = {source.id: source for source in before.sources}
    for source in after.sources:
        if source.id not in earlier:
            if all(source.location != old.location for old in before.sources):
                say(f"To undo: bible source remove {shlex.quote(source.name)}")
            continue
        old = earlier[source.id]
        if old.location != source.location:
            say(f"{old.location} has moved to {source.location}, and keeps its settings as the source {source.name}.")
        options = ["--team", old.team] if old.team != source.team else []
        if source.kind == "folder":
            was, now = people(old.readers[0].principals, before), people(source.readers[0].principals, after)
            if was != now:
                options += ["--everyone"] if was == _ALL else ["--readers", was.replace(", ", ",")]
        if old.never_send != source.never_send:
            options.append("--never-send" if old.never_send else "--allow-send")
        if options:
            say(f"To undo: {shlex.join(['bible', 'build', source.location, *options])}")


def status(state: Status) -> None:
    say(f"Home: {state.home}\n")
    if state.restored_copy:
        say(f"{restored_copy.NOTICE} {restored_copy.REMEDY}\n")
    for problem in state.needs_credentials:
        say(f"{problem}\n")
    sources(state, max_skips=None)
    say()
    teams(state)
    say(
        "\nSchedule: running."
        if state.scheduled
        else "\nSchedule: not running. `bible serve` or `bible worker` runs it."
    )
    backlog = state.backlog
    if backlog.items or backlog.embeddings or backlog.wikis:
        waiting = f"{backlog.items:,} to compile, {backlog.embeddings:,} to embed, {backlog.wikis} to publish"
        say(f"Backlog: {waiting}." + " `bible build` finishes it." * (not state.scheduled))
    else:
        say("Backlog: none." if not (state.model.pending or state.model.unwritten) else "")
    model_reports.status(state.model)


def teams(state: Status) -> None:
    for team in state.teams:
        say(f"Team {team.name}: {people(team.members, state)}" + f"; owner {team.owner}" * bool(team.owner))
        say(f"  {counted(team.pages, 'page')} in {team.wiki}; {counted(team.withheld, 'item')} withheld from git")
        if team.held_in_history:
            say(f"  A legal hold keeps {counted(team.held_in_history, 'withdrawn item')} in its git history")
        if remote := team.remote:
            say(f"  Remote {remote.url}: {remote.error or ('a push waits' if remote.behind else 'up to date')}")


def sources(state: Status, max_skips: int | None) -> None:
    if not state.sources:
        say("No sources yet. Add one with `bible build PATH` or `bible source add`.")
    for source in state.sources:
        origin = f" from {source.location}" if source.kind in ("folder", "slack-export") else ""
        say(f"Source {source.name} ({source.kind}, team {source.team}): {counted(source.items, 'item')}{origin}")
        if source.state != "ok" or source.kind in LIVE:
            say(f"  {source_reports.progress(source)}")
        _readers(source, state)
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
        _held_back(source)
        skipped = [skip for skip in source.skipped if not skip.held_back]
        source_reports.skips(skipped[:max_skips])
        if max_skips is not None and len(skipped) > max_skips:
            say(f"  Skipped {len(skipped) - max_skips:,}{' more' if max_skips else ''}; see `bible status`")
        for alert in source.alerts:
            warn(f"  Warning: {alert}")
        if source.error:
            warn(f"  Error: {source.error} It keeps what it had.")


def people(principals: Iterable[str], state: Status) -> str:
    members = {f"team:{team.name}": team.members for team in state.teams}
    flat = sorted({each for principal in principals for each in members.get(principal, [principal])})
    if EMPLOYEES in flat:
        return _ALL
    names = [each.removeprefix("email:") for each in flat if each.startswith("email:")]
    if any(principal.startswith("within:") for principal in flat):
        return "those of the export's readers whom Slack allows"
    if any(principal.startswith("workspace:") for principal in flat):
        return "the workspace's members"
    names += [f"the group {group.name}" for group in state.groups if group.principal in flat]
    return ", ".join(names) or ("members only" if flat else "nobody")


def _held_back(source: SourceStatus) -> None:
    held = [skip for skip in source.skipped if skip.held_back]
    for skip in held:
        say(f"  Held back {skip.path}: {skip.reason}")
        say(f"    To release it: bible item unhide {skip.item}")
    if held and source.kind == "folder":
        say("  Or say who may read such a file, or its subfolder: bible build PATH --readers EMAIL,... or --everyone")


def _readers(source: SourceStatus, state: Status) -> None:
    if source.kind in ("drive", "uploads") and source.audiences:
        say(f"  Readable as each file is shared: {counted(source.audiences, 'set')} of readers")
    channels = defaultdict(list)
    for each in source.readers:
        channels[people(each.principals, state)].append(each.label)
    for who, labels in sorted(channels.items()):
        shown = ", ".join(labels[:8]) + (f" and {len(labels) - 8:,} more" if len(labels) > 8 else "")
        say(f"  Readable by {who}" + (f": {shown}" if source.kind != "folder" else ""))
    for doubt, explanation in _DOUBTS.items():
        if labels := [each.label for each in source.readers if each.doubt == doubt]:
            say(f"  {explanation}: {', '.join(labels)}")
