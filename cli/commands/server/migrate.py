"""`bible migrate` upgrades the database."""

from cli.output.terminal import TERMINAL, say
from text.plurals import counted


def migrate() -> None:
    """Upgrade the database to this version, and do nothing else.

    Every other command that opens the database also upgrades it.
    """
    from schema.settings import load
    from store.db import migrations
    from store.db.database import connected

    with connected(load(), TERMINAL) as (_, db):
        applied = migrations.migrate(db)
    say(f"Applied {counted(len(applied), 'migration')}." if applied else "The database is up to date.")
