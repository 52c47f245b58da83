"""The hash-chained log of administrative acts."""

import os
import pwd
import secrets
from datetime import UTC, datetime

from psycopg.types.json import Jsonb

from store import chain
from store.queries import Connection, first, run


def shell_actor() -> str:
    try:
        return f"shell:{pwd.getpwuid(os.geteuid()).pw_name}"
    except KeyError:  # containers run under ids without a name
        return f"shell:{os.geteuid()}"


def record(db: Connection, actor: str, action: str, **details: str | int | list[str]) -> int:
    """Call this inside the transaction that makes the change. Returns the entry's position."""
    with db.transaction():
        run(db, "database.lock_transaction", name="audit")
        last = first(db, "history.last_audit") or {"id": 0, "hash": chain.GENESIS}
        position, at, salt = last["id"] + 1, datetime.now(UTC), secrets.token_bytes(16)
        about = {"actor": actor, **details}
        seal = chain.seal(salt, about)
        run(
            db,
            "history.append_audit",
            id=position,
            at=at,
            action=action,
            seal=seal,
            hash=chain.link(last["hash"], position, at, seal, [action]),
            salt=salt,
            about=Jsonb(about),
        )
    return int(position)
