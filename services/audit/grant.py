"""The one grant that lets a compliance reviewer read everything, in the compliance screens only."""

from schema.errors import NotFoundError, UsageError
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.queries import column, run, value
from store.people import tokens


def give(db: Connection, actor: str, email: str, reason: str) -> None:
    email = tokens.email_address(email)
    if not reason.strip():
        raise UsageError("A grant needs a --reason.")
    with db.transaction():
        if access.reader(db, email).standing != "employee" or not run(
            db, "audit_grant.set_grant", email=email, given=True
        ):
            raise UsageError(f"{email} is not an employee with the compliance role. `bible login --role` gives it.")
        audit_log.record(db, actor, "grant.give", email=email, reason=reason.strip())


def take(db: Connection, actor: str, email: str) -> None:
    email = tokens.email_address(email)
    with db.transaction():
        if not run(db, "audit_grant.set_grant", email=email, given=False):
            raise NotFoundError(f"{email} does not have the grant.")
        audit_log.record(db, actor, "grant.take", email=email)


def holders(db: Connection) -> list[str]:
    return column(db, "audit_grant.grantees")


def viewer(db: Connection, who: Reader | None, purpose: str) -> Reader | None:
    """Whose rights limit what `who` is shown: nobody's for a holder or the server's shell, and that is logged."""
    if who and not value(db, "audit_grant.has_grant", email=who.email):
        return who
    audit_log.record(db, str(who.email) if who else audit_log.shell_actor(), "grant.use", purpose=purpose)
    return None
