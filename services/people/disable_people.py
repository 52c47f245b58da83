"""Disables a person, and enables them again."""

from schema.errors import NotFoundError, UsageError
from store.acl import access
from store.audit import audit_log
from store.db import Connection
from store.people import directory, disabled, tokens

_UNKNOWN = "To block it all the same, add --unknown to the command, or ?unknown=true to the request."


def disable(db: Connection, actor: str, email: str, *, keep_an_admin: bool, unknown_too: bool = False) -> int:
    """Locks a person out. Returns how many sessions, tokens and sign-in links were revoked."""
    email = tokens.email_address(email)
    with db.transaction():
        if not unknown_too and not directory.is_known(db, email):
            raise NotFoundError(f"Nothing here names {email}, so nobody was disabled. Check the spelling. {_UNKNOWN}")
        # This holds the lock that a new token needs, so none is made meanwhile.
        tokens.person_id(db, email)
        was_admin = access.is_admin(db, access.reader(db, email))
        changed, ended = disabled.add(db, email), tokens.revoke_all(db, email)
        if keep_an_admin and was_admin:
            require_another_admin(db, email)
        if changed or ended:
            audit_log.record(db, actor, "person.disable", email=email, ended=ended)
    return ended


def enable(db: Connection, actor: str, email: str) -> None:
    email = tokens.email_address(email)
    with db.transaction():
        tokens.person_id(db, email)
        if not disabled.remove(db, email):
            raise NotFoundError(f"{email} is not disabled.")
        # An address that became theirs while they were disabled may have tokens, which were only refused.
        tokens.revoke_all(db, email)
        audit_log.record(db, actor, "person.enable", email=email)


def require_another_admin(db: Connection, email: str) -> None:
    """Fails if no admin is left. Call it under the lock that demoted `email`, or two admins could demote each other."""
    if not any(access.is_admin(db, access.reader(db, admin)) for admin in tokens.admin_addresses(db)):
        raise UsageError(f"{email} is the last admin. Make another employee an admin first.")
