"""The one grant that lets a compliance reviewer read everything, in the compliance screens only."""

from schema.errors import NotFoundError, UsageError
from store import access, audit, tokens
from store.access import Reader
from store.queries import Connection, column, run, value


def give(db: Connection, actor: str, email: str, reason: str) -> None:
    email = tokens.email_address(email)
    if not reason.strip():
        raise UsageError("A grant needs a --reason.")
    with db.transaction():
        if access.reader(db, email).standing != "employee" or not run(db, "audit.set_grant", email=email, given=True):
            raise UsageError(f"{email} is not an employee with the compliance role. `bible login --role` gives it.")
        audit.record(db, actor, "grant.give", email=email, reason=reason.strip())


def take(db: Connection, actor: str, email: str) -> None:
    email = tokens.email_address(email)
    with db.transaction():
        if not run(db, "audit.set_grant", email=email, given=False):
            raise NotFoundError(f"{email} does not have the grant.")
        audit.record(db, actor, "grant.take", email=email)


def holders(db: Connection) -> list[str]:
    return column(db, "audit.grantees")


def viewer(db: Connection, who: Reader | None, purpose: str) -> Reader | None:
    """Whose rights limit what `who` is shown: nobody's for a holder or the server's shell, and that is logged."""
    if who and not value(db, "audit.has_grant", email=who.email):
        return who
    audit.record(db, str(who.email) if who else audit.shell_actor(), "grant.use", purpose=purpose)
    return None
