"""Appends to the audit log: a hash chain of what admins and reviewers did, and of what people read."""

import os
import pwd
import secrets
from datetime import UTC, datetime

from psycopg.types.json import Jsonb

from store.audit import hash_chain
from store.db import Connection, session
from store.db.queries import first, run
from store.ledger import on_commit

Detail = str | int | list[str] | list[int]


def shell_actor() -> str:
    """The name under which a command run on the server is logged."""
    try:
        return f"shell:{pwd.getpwuid(os.geteuid()).pw_name}"
    except KeyError:  # containers run under ids without a name
        return f"shell:{os.geteuid()}"


def lock(db: Connection) -> None:
    """Locks the audit chain until the transaction ends. Every request that logs a read waits for this lock."""
    session.lock_transaction(db, "audit")


def record(db: Connection, actor: str, action: str, **details: Detail) -> int:
    """Call this late in the transaction that makes the change, as readers then wait. Returns the entry's position."""
    with db.transaction():
        lock(db)
        # Entries for reading have `shown`. They are too frequent to update the ledger after each.
        if "shown" not in details or "review" in details:
            on_commit.mark_decision(db)
        last = first(db, "audit_log.last_audit") or {"id": 0, "hash": hash_chain.GENESIS}
        position, at, salt = last["id"] + 1, datetime.now(UTC), secrets.token_bytes(16)
        about = {"actor": actor, **details}
        seal = hash_chain.seal(salt, about)
        run(
            db,
            "audit_log.append_audit",
            id=position,
            at=at,
            action=action,
            seal=seal,
            hash=hash_chain.link(last["hash"], position, at, seal, [action]),
            salt=salt,
            about=Jsonb(about),
        )
    return int(position)
