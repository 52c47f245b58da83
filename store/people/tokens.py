"""People's roles, and their API tokens, sign-ins and one-time links. Only a token's hash is kept."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from schema.errors import ForbiddenError, NotFoundError, UsageError
from schema.settings import Settings
from store.acl import access
from store.audit import audit_log
from store.db import Connection, session
from store.db.queries import column, rows, run, value
from store.ledger import on_commit
from store.people import disabled, identities

TokenKind = Literal["api", "session", "link"]
Role = Literal["employee", "compliance", "admin"]
DEFAULT_DAYS = 90


@dataclass(frozen=True, kw_only=True)
class Token:
    id: int
    email: str
    role: Role
    kind: TokenKind
    created_at: datetime
    expires_at: datetime
    revoked_at: datetime | None
    sign_in_by: datetime | None  # after which it is paused, until its owner signs in again

    @property
    def is_valid(self) -> bool:
        return self.revoked_at is None and self.expires_at > datetime.now(UTC)

    @property
    def is_paused(self) -> bool:
        return self.sign_in_by is not None and self.sign_in_by <= datetime.now(UTC)


def email_address(text: str) -> str:
    address = text.strip().lower()
    if not (address.isprintable() and re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+", address)):
        raise UsageError(f"{text!r} is not an email address. Write it like ada@example.com.")
    return address


def create(
    db: Connection,
    actor: str,
    email: str,
    role: Role | None = None,
    *,
    kind: TokenKind = "api",
    lifetime: timedelta = timedelta(days=DEFAULT_DAYS),
    self_made: bool = False,
) -> str:
    """Returns a new token. Without `role`, a known person keeps their role and a new one is an employee."""
    email = email_address(email)
    token = "bible_" + secrets.token_urlsafe(32)
    with db.transaction():
        person = person_id(db, email)
        if disabled.includes(db, email):
            raise ForbiddenError(f"{email} is disabled. An admin can undo that with `bible person enable`.")
        if role:
            run(db, "tokens.set_role", email=email, role=role)
        token_id = value(
            db, "tokens.add", person=person, digest=_digest(token), kind=kind, lifetime=lifetime, self_made=self_made
        )
        action = "token.create" if kind == "api" else f"{kind}.create"
        audit_log.record(db, actor, action, email=email, token=token_id, role=role or "unchanged")
    return token


def record_sign_in(db: Connection, email: str, period: timedelta, *, at_provider: bool) -> None:
    """Records a sign-in. Once someone has used single sign-on, their own tokens work only for `period` after each."""
    run(db, "tokens.note_sign_in", email=email_address(email), period=period, at_provider=at_provider)


def set_role(db: Connection, actor: str, email: str, role: Role) -> None:
    email = email_address(email)
    with db.transaction():
        person_id(db, email)
        run(db, "tokens.set_role", email=email, role=role)
        audit_log.record(db, actor, "person.role", email=email, role=role)


def role_of(db: Connection, email: str) -> Role:
    """The widest role that the person has under any of their addresses."""
    role: Role = value(db, "tokens.role_of", email=email)
    return role


def admin_addresses(db: Connection) -> list[str]:
    """Everyone with the admin role, including those who are disabled or have left."""
    return column(db, "tokens.admin_addresses")


def revoke(db: Connection, actor: str, token_id: int, *, of: str | None = None) -> None:
    """Revokes a token. With `of`, only if it belongs to the person with that address."""
    with db.transaction():
        if not run(db, "tokens.revoke", id=token_id, email=of):
            raise NotFoundError(f"There is no token {token_id}. `bible token list` shows the ids.")
        audit_log.record(db, actor, "token.revoke", token=token_id)


def revoke_by_value(db: Connection, token: str, kind: TokenKind) -> str | None:
    """Revokes a token by its value, and returns its owner if it was valid. So a link can be used only once."""
    email: str | None = value(db, "tokens.end", digest=_digest(token), kind=kind)
    on_commit.mark_decision(db)
    return email


def revoke_all(db: Connection, email: str) -> int:
    """Revokes a person's tokens under all of their addresses. Returns how many were still valid."""
    on_commit.mark_decision(db)
    return run(db, "tokens.end_all", email=email)


def revoke_for_deactivated(db: Connection) -> None:
    """Revokes the tokens of deactivated people, so that reusing their address brings no old token back."""
    for email in column(db, "tokens.holders"):
        if identities.person(db, email).status == "deactivated":
            revoke_all(db, email)


def issued(db: Connection, of: str | None = None) -> list[Token]:
    """All API tokens and valid sessions, or those of the person with the address `of`."""
    return [Token(**row) for row in rows(db, "tokens.issued", email=of)]


def authenticate(db: Connection, token: str, kind: TokenKind = "api") -> access.Reader | None:
    """The reader for a token's owner. None if the token is invalid or paused, or its owner is deactivated."""
    email = value(db, "tokens.bearer", digest=_digest(token), kind=kind)
    if email is None:
        return None
    reader = access.reader(db, email)
    return None if reader.status == "deactivated" else reader


def why_paused(db: Connection, settings: Settings, token: str) -> str | None:
    """What to tell the holder of a token that only waits for its owner to sign in again."""
    if not value(db, "tokens.is_paused", digest=_digest(token)):
        return None
    place = f"at {settings.public_url.rstrip('/')}/login" if settings.public_url else "to the web app"
    return (
        f"This token is paused, because its owner has not signed in lately. Sign in {place}, and it works again. "
        "For a program that runs unattended, ask an admin for a token from `bible token create EMAIL`."
    )


def person_id(db: Connection, email: str) -> int:
    """Adds the person if they are new. Holds the lock on all people until the transaction ends."""
    session.lock_transaction(db, "people")
    return int(value(db, "tokens.person", email=email) or value(db, "tokens.add_person", email=email))


def _digest(token: str) -> bytes:
    # 256 random bits need no slow hash.
    return hashlib.sha256(token.encode(errors="replace")).digest()
