"""Stores who has the audit grant, which lets a compliance reviewer read everything."""

from store.db import Connection
from store.db.queries import column, run, value


def set_grant(db: Connection, email: str, *, given: bool) -> bool:
    """Returns False if the person lacks the compliance role (when giving) or the grant (when taking it away)."""
    return bool(run(db, "audit_grant.set_grant", email=email, given=given))


def grantees(db: Connection) -> list[str]:
    return column(db, "audit_grant.grantees")


def has_grant(db: Connection, email: str | None) -> bool:
    return bool(value(db, "audit_grant.has_grant", email=email))
