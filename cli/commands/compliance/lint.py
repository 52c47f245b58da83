"""`bible lint` checks the wikis for problems."""

from typing import Annotated

import typer

from cli.home import open_admin
from cli.options import AsJson
from cli.output.terminal import TERMINAL, say, say_json
from text.plurals import counted


def lint(
    fix: Annotated[
        bool, typer.Option("--fix", help="Add missing links, mark old claims and restore files in the repos.")
    ] = False,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Check only this team's wiki.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check each wiki for problems, and list unanswered questions."""
    import services.admin.lint
    from services.build.full_build import commit_now

    with open_admin() as staff:
        report = services.admin.lint.lint(staff, team, fix=fix)
        commit_now(staff.store, TERMINAL)
    if as_json:
        say_json(report)
        return
    for fault in report.faults:
        line = f"{'/'.join(filter(None, (fault.team, fault.page)))}: {fault.kind}. {fault.detail}"
        if fault.kind == "duplicate":
            line += f" To merge them: bible merge {fault.page} {fault.other} --team {fault.team}"
        say(f"{line} Fixed." if fault.fixed else line)
    for gap in report.gaps:
        say(f"Unanswered {counted(gap.count, 'time')}, last on {gap.day}: {gap.question}")
    summary = f"Checked {counted(report.pages, 'page')}, and found {counted(len(report.faults), 'problem')}."
    if fixable := sum(fault.fixable for fault in report.faults):
        summary += f" Fixed {fixable:,}." if fix else f" --fix would fix {fixable:,}."
    say(summary)
