"""`bible replay` repeats the decisions in a ledger."""

from pathlib import Path
from typing import Annotated

import typer

from cli.home import open_admin
from cli.output.terminal import TERMINAL


def replay(ledger: Annotated[Path, typer.Argument(help="This installation's ledger.jsonl.")]) -> None:
    """Repeat the erasures, revocations and holds in a ledger.

    Use it after a restore. It skips the entries that the database already has.
    """
    import services.backup.replay.ledger
    from cli.output import backup_reports
    from services.backup import restore_backup

    with open_admin() as admin:
        backup_reports.show_replay(services.backup.replay.ledger.replay(admin.db, admin.settings, admin.actor, ledger))
        with backup_reports.after_commit("replay"):
            restore_backup.bring_up_to_date(admin.store, TERMINAL)
