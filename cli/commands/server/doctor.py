"""`bible doctor` checks the installation."""

import typer

from cli.options import AsJson
from cli.output.terminal import say, say_json
from text.plurals import counted


def doctor(as_json: AsJson = False) -> None:
    """Check this installation, and say how to fix each problem.

    It changes nothing. The exit code is 1 if a check fails.
    """
    from cli.output import source_reports
    from services.doctor.findings import DoctorReport
    from services.doctor.run_checks import run_all

    findings = []
    for finding in run_all():
        findings.append(finding)
        if not as_json:
            source_reports.show_findings([finding])
    levels = [finding.level for finding in findings]
    if as_json:
        say_json(DoctorReport(findings=findings))
    else:
        say(f"\n{counted(levels.count('failure'), 'failure')}, {counted(levels.count('warning'), 'warning')}.")
    if "failure" in levels:
        raise typer.Exit(1)
