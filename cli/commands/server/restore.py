"""`bible restore` restores a backup."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from cli.output.terminal import TERMINAL, say


def restore(
    file: Annotated[Path, typer.Argument(help="An archive that `bible backup` wrote.")],
    ledger: Annotated[
        Path | None,
        typer.Option(
            help="The original's ledger.jsonl, from which later erasures, revocations and holds are repeated."
        ),
    ] = None,
) -> None:
    """Restore a backup into an empty home folder.

    It uses the embedded database, or the empty database that BIBLE_DATABASE_URL names. The restored copy stays out of
    Slack and pushes to no git remote until you run `bible activate`.
    """
    from cli.output import backup_reports
    from schema.settings import load
    from services.backup import restore_backup
    from store.audit.audit_log import shell_actor
    from store.backup.restored_copy import NOTICE, REMEDY

    settings = load()
    with ExitStack() as stack:

        def report(restored: restore_backup.RestoreResult) -> None:
            stack.enter_context(backup_reports.after_commit("restore"))
            contents = backup_reports.describe_contents(restored.manifest)
            say(f"Restored {settings.home} as of {restored.manifest.at:%Y-%m-%d %H:%M} UTC: {contents}.")
            if restored.ledger:
                backup_reports.show_replay(restored.ledger)
            backup_reports.warn_unless_ledger_is_current(restored.ledger)
            for problem in restored.needs_credentials:
                say(problem)
            say(f"{NOTICE} {REMEDY}")

        restored = restore_backup.restore(settings, shell_actor(), file, TERMINAL, ledger=ledger, committed=report)
    backup_reports.exit_if_incomplete(restored.manifest)
