"""The audit grant, which lets a compliance reviewer read everything, in the compliance screens only."""

from schema.errors import NotFoundError, UsageError
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_grant, audit_log
from store.db import Connection
from store.people import tokens


def give(db: Connection, actor: str, email: str, reason: str) -> None:
    email = tokens.email_address(email)
    if not reason.strip():
        raise UsageError("A grant needs a --reason.")
    with db.transaction():
        if access.reader(db, email).status != "employee" or not audit_grant.set_grant(db, email, given=True):
            raise UsageError(f"{email} is not an employee with the compliance role. `bible login --role` gives it.")
        audit_log.record(db, actor, "grant.give", email=email, reason=reason.strip())


def revoke(db: Connection, actor: str, email: str) -> None:
    email = tokens.email_address(email)
    with db.transaction():
        if not audit_grant.set_grant(db, email, given=False):
            raise NotFoundError(f"{email} does not have the grant.")
        audit_log.record(db, actor, "grant.take", email=email)


def grantees(db: Connection) -> list[str]:
    return audit_grant.grantees(db)


def viewer(db: Connection, who: Reader | None, purpose: str) -> Reader | None:
    """The reader whose access limits what `who` is shown.

    Returns None, meaning no limit, for someone with the grant and for the server's shell. Each such use is logged.
    """
    if who and not audit_grant.has_grant(db, who.email):
        return who
    audit_log.record(db, str(who.email) if who else audit_log.shell_actor(), "grant.use", purpose=purpose)
    return None
