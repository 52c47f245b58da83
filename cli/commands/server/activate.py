"""`bible activate` turns a restored copy into the active installation."""

from pathlib import Path
from typing import Annotated

import typer

from cli.home import open_admin
from cli.output.terminal import TERMINAL, say


def activate(
    ledger: Annotated[
        Path | None, typer.Option(help="The original's ledger.jsonl, if it is no longer where `restore` found it.")
    ] = None,
    without_ledger: Annotated[
        bool, typer.Option("--without-ledger", help="Go ahead even if the ledger that `restore` replayed is gone.")
    ] = False,
) -> None:
    """Make a restored copy the active installation.

    Stop the original first. This replays the ledger, and then lets the copy answer in Slack and push to git remotes.
    """
    from cli.output import backup_reports
    from services.admin import activation
    from services.backup import restore_backup
    from services.backup.replay.ledger import ReplayResult
    from services.build import push_repos

    def report_and_clean(outcomes: list[ReplayResult]) -> None:
        for outcome in outcomes:
            backup_reports.show_replay(outcome)
        backup_reports.warn_unless_ledger_is_current(
            max(outcomes, key=lambda outcome: outcome.is_current, default=None)
        )
        if outcomes:
            restore_backup.bring_up_to_date(admin.store, TERMINAL)

    with open_admin() as admin:
        if activation.activate(admin, ledger, without_ledger=without_ledger, after_replay=report_and_clean) is None:
            say("This installation is active already." + (" To replay a ledger, use `bible replay`." if ledger else ""))
            return
        say("Activated. This installation now answers in Slack and pushes to its remotes.")
        push_repos.push_now(admin.db, admin.settings, TERMINAL)
