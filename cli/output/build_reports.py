"""Prints what a build, a dry run or a compile did."""

import shlex
from collections.abc import Iterable

from cli.output import model_reports, status_reports
from cli.output.terminal import TERMINAL, say
from compiler.publish import Published
from schema.settings import Settings
from services.build.dry_run import Estimate
from services.build.full_build import BuildReport, commit_now, compile_now
from services.monitoring.status import Status
from store.db.database import Store
from store.raw.current_revisions import Changes
from text.plurals import counted


def compile_and_show(store: Store) -> None:
    show_wikis(compile_now(store, TERMINAL))


def commit_and_show(store: Store, changes: Changes | None = None) -> None:
    """Updates the repos after a decision or a retraction. It calls no model, so it costs nothing."""
    published = commit_now(store, TERMINAL)
    if changes is not None:
        show_changes(changes)
    show_wikis(wiki for wiki in published if wiki.commit)


def show_build(report: BuildReport, status: Status) -> None:
    status_reports.show_sources(status, max_skips=10)
    say()
    skipped = sum(skip.count for source in status.sources for skip in source.skipped if not skip.partial)
    show_changes(report.changes, skipped)
    show_wikis(report.wikis)
    for team in status.teams:
        if team.withheld:
            say(f"Kept out of the {team.name} repo: {counted(team.withheld, 'item')} that not every member can read.")
    if status.model.hosts:
        model_reports.show_status(status.model, brief=True)
    status_reports.show_awaiting_reread(status, listed=False)


def show_dry_run(changes: Changes, estimate: Estimate, status: Status, settings: Settings) -> None:
    say("This is a dry run, so nothing is stored or sent. A build would give this result.\n")
    status_reports.show_sources(status, max_skips=10)
    say()
    show_changes(changes)
    model_reports.show_unsent(status.model)
    model_reports.show_estimate(estimate, settings)


def show_changes(changes: Changes, skipped: int | None = None) -> None:
    parts = []
    for verb in ("added", "changed", "removed"):
        nouns = [counted(count, kind) for (done, kind), count in sorted(changes.items()) if done == verb]
        parts.append(f"{verb} {' and '.join(nouns) or 0}")
    say(f"Items: {', '.join(parts)}" + ("." if skipped is None else f", skipped {skipped:,}."))


def show_wikis(published: Iterable[Published]) -> None:
    for wiki in published:
        commit = f"commit {wiki.commit}: {wiki.added} added, {wiki.changed} changed, {wiki.removed} removed"
        say(
            f"Wiki {wiki.team}: {counted(wiki.pages, 'page')} in {wiki.path} ({commit if wiki.commit else 'unchanged'})"
        )


def show_undo_commands(before: Status, after: Status) -> None:
    """For each source that a build added or changed, prints the command that reverses that."""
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
            was = status_reports.describe_people(old.readers[0].principals, before)
            if was != status_reports.describe_people(source.readers[0].principals, after):
                everyone = was == status_reports.ALL_EMPLOYEES
                options += ["--everyone"] if everyone else ["--readers", was.replace(", ", ",")]
        if old.never_send != source.never_send:
            options.append("--never-send" if old.never_send else "--allow-send")
        if options:
            say(f"To undo: {shlex.join(['bible', 'build', source.location, *options])}")
