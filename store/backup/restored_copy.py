"""A restored copy stays out of Slack and away from the remotes until it is activated, as the original may still run."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from store.audit import audit_log
from store.db import Connection
from store.db.queries import first, run, value

NOTICE = "This is a restored copy, so it does not answer in Slack, take Slack's events or push to git remotes."
REMEDY = "If it replaces the original, stop the original and run `bible activate`."


class RestoredCopy(BaseModel):
    backup_at: datetime
    paused_remotes: list[str]


def begin(db: Connection, backup_at: datetime, ledger: Path | None) -> None:
    """Marks this database as a restored copy, and pauses its git remotes."""
    run(db, "restored_copy.begin", backup_at=backup_at, ledger=ledger and str(ledger.absolute()))


def record_ledger(db: Connection, ledger: Path) -> None:
    run(db, "restored_copy.note_ledger", ledger=str(ledger.absolute()))


def last_ledger(db: Connection) -> Path | None:
    """The ledger file that this copy replayed last."""
    path = value(db, "restored_copy.ledger")
    return Path(path) if path else None


def state(db: Connection) -> RestoredCopy | None:
    """None unless this is a restored copy that has not been activated."""
    row = first(db, "restored_copy.state")
    return RestoredCopy(**row) if row else None


def resume_remote(db: Connection, url: str) -> None:
    run(db, "restored_copy.resume_remote", url=url)


def activate(db: Connection, actor: str) -> bool:
    """Makes this copy the live installation. Returns whether it was waiting to be activated."""
    with db.transaction():
        if waited := run(db, "restored_copy.end") > 0:
            audit_log.record(db, actor, "restore.activate")
    return waited
