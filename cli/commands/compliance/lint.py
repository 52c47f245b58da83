"""`bible lint` checks the wikis for problems."""

from typing import TYPE_CHECKING, Annotated

import typer

from cli.home import open_admin
from cli.options import AsJson
from cli.output.terminal import TERMINAL, say, say_json
from schema.errors import UsageError
from text.plurals import counted

if TYPE_CHECKING:
    from schema.api.lint import Fault, Report

SHOWN_OF_EACH_KIND = 3


def lint(
    fix: Annotated[bool, typer.Option("--fix", help="Mark old claims, and restore files in the repos.")] = False,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Check only this team's wiki.")] = None,
    last: Annotated[bool, typer.Option("--last", help="Show the last report, and check nothing.")] = False,
    every: Annotated[bool, typer.Option("--all", help="List every problem, not only the first of each kind.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check each wiki for problems, and list unanswered questions."""
    import services.admin.lint
    from services.build.full_build import commit_now

    if last and fix:
        raise UsageError("--last checks nothing, so it cannot fix anything. Give one of --last and --fix.")
    with open_admin() as staff:
        if last:
            report = services.admin.lint.last(staff, team)
        else:
            report = services.admin.lint.lint(staff, team, fix=fix)
            commit_now(staff.store, TERMINAL)
    if as_json:
        say_json(report)
    elif last and not report.checked:
        say("No wiki has been checked yet. Run `bible lint`.")
    else:
        _show(report, None if every else SHOWN_OF_EACH_KIND)
        say(_summary(report, last=last))


def _show(report: "Report", limit: int | None) -> None:
    groups = [(heading, remedy, [*map(_line, faults)]) for _, heading, remedy, faults in report.by_kind()]
    if report.gaps:
        lines = [f"{gap.question} ({counted(gap.count, 'time')}, last on {gap.day})" for gap in report.gaps]
        groups.append(("Unanswered questions", "Add a source that answers them.", lines))
    for heading, remedy, lines in groups:
        say(f"{heading}: {len(lines):,}. {remedy}")
        for line in lines[:limit]:
            say(f"  {line}")
        say(f"  And {len(lines) - limit:,} more: bible lint --last --all\n" if limit and lines[limit:] else "")


def _line(fault: "Fault") -> str:
    place = "/".join(filter(None, (fault.team, fault.page)))
    line = f"{place} ({fault.source}): {fault.detail}" if fault.source else f"{place}: {fault.detail}"
    if fault.kind == "duplicate":
        line += f" To merge them: bible merge {fault.page} {fault.other} --team {fault.team}"
    return f"{line} Fixed." if fault.fixed else line


def _summary(report: "Report", *, last: bool) -> str:
    when = f" on {min(report.checked.values()):%Y-%m-%d}" if last else ""
    summary = f"Checked {counted(report.pages, 'page')}{when}, and found {counted(len(report.faults), 'problem')}."
    if fixed := sum(fault.fixed for fault in report.faults):
        summary += f" Fixed {fixed:,}."
    if fixable := sum(fault.fixable and not fault.fixed for fault in report.faults):
        summary += f" --fix would fix {fixable:,}."
    return summary
