"""Looks up the groups, accounts and addresses that the sources have reported."""

from dataclasses import dataclass

from schema.api.admin import Group
from schema.events import AccountStatus
from store.db import Connection
from store.db.queries import column, first, rows, run, value


@dataclass(frozen=True, kw_only=True)
class KnownAccount:
    email: str | None
    status: AccountStatus


def groups(db: Connection) -> list[Group]:
    """The Slack user groups and Google groups of the active sources, by name."""
    return [Group(**row) for row in rows(db, "directory.groups")]


def account(db: Connection, principal: str) -> KnownAccount | None:
    """The newest that any source has said about an account."""
    row = first(db, "directory.account", principal=principal)
    return KnownAccount(email=row["email"], status=row["standing"]) if row else None


def addresses(db: Connection, email: str) -> list[str]:
    """This address and all other addresses of the same person."""
    return column(db, "directory.addresses", email=email)


def staff_names(db: Connection) -> list[tuple[str, str]]:
    """The name and address on each account of an employee, or of someone who has left."""
    return [(row["name"], row["email"]) for row in rows(db, "directory.staff_names")]


def names_of(db: Connection, email: str) -> list[str]:
    """The names on this person's accounts."""
    return column(db, "directory.names_of", email=email)


def is_known(db: Connection, email: str) -> bool:
    """Whether any person, account, grant, team or group has this address."""
    return bool(value(db, "directory.is_known", email=email))


def forget_accounts(db: Connection, source_id: int) -> None:
    """Deletes the accounts that a source has reported. Deactivated ones stay, so that they remain locked out."""
    run(db, "directory.forget_accounts", source=source_id)
