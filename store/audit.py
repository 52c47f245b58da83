"""The hash-chained log of administrative acts, and of reading."""

import os
import pwd
import secrets
from datetime import UTC, datetime

from psycopg.types.json import Jsonb

from store import chain, decisions
from store.queries import Connection, first, run

Detail = str | int | list[str] | list[int]


def shell_actor() -> str:
    try:
        return f"shell:{pwd.getpwuid(os.geteuid()).pw_name}"
    except KeyError:  # containers run under ids without a name
        return f"shell:{os.geteuid()}"


def lock(db: Connection) -> None:
    """Until the transaction ends. Every reader waits for it."""
    run(db, "database.lock_transaction", name="audit")


def record(db: Connection, actor: str, action: str, **details: Detail) -> int:
    """Call this late in the transaction that makes the change, as readers then wait. Returns the entry's position."""
    with db.transaction():
        lock(db)
        # Reading, which says what was shown, is too frequent to bring the ledger up to date for.
        if "shown" not in details or "review" in details:
            decisions.note(db)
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
