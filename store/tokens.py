"""People's roles and their bearer tokens. Only a token's hash is kept."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime

from schema.errors import UsageError
from store import access, audit
from store.queries import Connection, rows, run, value


@dataclass(frozen=True, kw_only=True)
class Token:
    id: int
    email: str
    role: str
    created_at: datetime
    revoked_at: datetime | None


def email_address(text: str) -> str:
    address = text.strip().lower()
    if not (address.isprintable() and re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+", address)):
        raise UsageError(f"{text!r} is not an email address. Write it like ada@example.com.")
    return address


def create(db: Connection, actor: str, email: str, role: str | None = None) -> str:
    """Without `role`, a known person keeps theirs and a new one is an employee."""
    email = email_address(email)
    token = "bible_" + secrets.token_urlsafe(32)
    with db.transaction():
        run(db, "database.lock_transaction", name="people")
        person = value(db, "tokens.person", email=email) or value(db, "tokens.add_person", email=email)
        if role:
            run(db, "tokens.set_role", person=person, role=role)
        token_id = value(db, "tokens.add", person=person, digest=_digest(token))
        audit.record(db, actor, "token.create", email=email, token=token_id, role=role or "unchanged")
    return token


def revoke(db: Connection, actor: str, token_id: int) -> None:
    with db.transaction():
        if not run(db, "tokens.revoke", id=token_id):
            raise UsageError(f"There is no token {token_id}. `bible token list` shows the ids.")
        audit.record(db, actor, "token.revoke", token=token_id)


def issued(db: Connection) -> list[Token]:
    return [Token(**row) for row in rows(db, "tokens.issued")]


def bearer(db: Connection, token: str) -> access.Reader | None:
    email = value(db, "tokens.bearer", digest=_digest(token))
    if email is None:
        return None
    reader = access.reader(db, email)
    return None if reader.standing == "deactivated" else reader


def _digest(token: str) -> bytes:
    # 256 random bits need no slow hash.
    return hashlib.sha256(token.encode()).digest()
