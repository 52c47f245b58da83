"""`bible backup` writes an archive of the installation."""

from pathlib import Path
from typing import Annotated

import typer

from cli.home import open_home
from cli.output.files import refuse_shared
from cli.output.terminal import TERMINAL, say


def backup(
    file: Annotated[Path, typer.Argument(help="The new zip file to write.")],
    key: Annotated[bool, typer.Option(help="Include the key that decrypts the stored credentials.")] = False,
) -> None:
    """Write the database, originals and repos into one archive.

    The archive is consistent even while `bible serve` is running.
    """
    from cli.output import backup_reports
    from services.backup import create_backup
    from store.audit.audit_log import shell_actor
    from store.db import encryption
    from store.ledger.file import path_of

    create_backup.check_target(file)
    with open_home() as store:
        refuse_shared(store, file)
        manifest = create_backup.backup(store, shell_actor(), file, TERMINAL, with_key=key)
        with store.reading() as db:
            ledger = path_of(db, store.settings)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {backup_reports.describe_contents(manifest)}.")
    say("It is not encrypted, and it holds all content, including restricted content.")
    key_file = store.settings.home / encryption.KEY_FILE
    if manifest.has_key:
        say("It also holds the key to the stored credentials.")
    elif store.settings.secret_key or key_file.exists():
        name = "BIBLE_SECRET_KEY" if store.settings.secret_key else key_file
        say(f"It does not hold the key. Keep {name} somewhere else, or a restore will need the credentials again.")
    say(f"To restore it, you will also need the latest ledger, {ledger}. Keep that apart from your backups.")
    backup_reports.exit_if_incomplete(manifest)
