"""`lint` and `merge`."""

from typing import Annotated

import typer

from cli.options import AsJson
from cli.output.terminal import agree, home, say, say_json
from schema.errors import UsageError, parsed
from text.plurals import counted


def lint(
    fix: Annotated[bool, typer.Option("--fix", help="Add missing links, mark old claims, restore files.")] = False,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Only this wiki.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check each wiki's health, and list the questions that it could not answer."""
    from cli.output import build_reports
    from services.lint.lint_pass import run_pass
    from store.audit.audit_log import shell_actor

    with home() as store:
        with store.pool.connection() as db:
            report = run_pass(db, store.settings, shell_actor(), None, fix=fix, team=team)
        build_reports.republish(store, quietly=True)
    if as_json:
        say_json(report)
        return
    for each in report.faults:
        advice = f" To merge them: bible merge {each.page} {each.other} --team {each.team}" * (each.kind == "duplicate")
        where = "/".join(filter(None, (each.team, each.page)))
        say(f"{where}: {each.kind}. {each.detail}{advice}" + " Fixed." * each.fixed)
    for gap in report.gaps:
        say(f"Unanswered {counted(gap.count, 'time')}, last on {gap.day}: {gap.question}")
    safe = sum(each.fixable for each in report.faults)
    outcome = (f" Fixed {safe:,}." if fix else f" --fix mends {safe:,}.") * bool(safe)
    say(f"Checked {counted(report.pages, 'page')}, and found {counted(len(report.faults), 'fault')}.{outcome}")


def merge(
    slug: Annotated[str, typer.Argument(help="The page that becomes a redirect.")],
    into: Annotated[str | None, typer.Argument(help="The page that stays.")] = None,
    team: Annotated[str, typer.Option(metavar="NAME", help="Their wiki.")] = "company",
    undo: Annotated[bool, typer.Option("--undo", help="Make SLUG a page of its own again.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Make one page of two, and leave a redirect."""
    from cli.output import build_reports
    from schema.api.lint import Merge
    from services.lint import merge_pages
    from store.audit.audit_log import shell_actor

    if undo == bool(into):
        raise UsageError("Name the page to merge it into, or give --undo.")
    with home() as store:
        with store.pool.connection() as db:
            if undo:
                merge_pages.unmerge(db, shell_actor(), None, team, slug)
            else:
                wanted = parsed(Merge, team=team, page=slug, into=into)
                gone, kept = merge_pages.pages(db, None, wanted)
                agree(f"Merge {gone.title!r} into {kept.title!r}?", already=yes)
                merge_pages.merge(db, shell_actor(), None, wanted)
        build_reports.republish(store)
