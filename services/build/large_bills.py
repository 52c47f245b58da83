"""Keeps the model from reading a large backlog until an admin has said yes to it."""

from compiler import llm_pipeline
from inference.llm.gateway import Gateway
from schema.logs import Public
from store.acl import access
from store.audit import audit_log
from store.db import Connection
from store.db.database import Store
from store.llm import readings
from store.wiki import conventions

CHARACTERS_PER_TOKEN = 4
WAITING = Public(
    "Warning: so much text waits for the model that an admin must approve the cost. `bible build --dry-run` "
    "estimates it, and `bible build --yes` or the Spend screen approves it."
)


def needs_approval(store: Store, db: Connection) -> bool:
    """An admin who has set a daily budget has said what they will pay."""
    settings = store.settings
    return bool(
        settings.writer and not settings.has_budget and not readings.is_backlog_accepted(db) and _is_large(store, db)
    )


def approve(db: Connection, actor: str) -> None:
    with db.transaction():
        readings.accept_backlog(db, True)
        audit_log.record(db, actor, "model.approve")


def end_approval(store: Store, db: Connection) -> None:
    """An approval is for one backlog, so it ends once what is left needs none."""
    if readings.is_backlog_accepted(db) and not _is_large(store, db):
        readings.accept_backlog(db, False)


def _is_large(store: Store, db: Connection) -> bool:
    fingerprint = llm_pipeline.fingerprint(Gateway(store, compiling=True), conventions.current(db))
    characters = readings.unread_characters(db, access.outbound(db, store.settings), fingerprint)
    return characters > CHARACTERS_PER_TOKEN * store.settings.llm_confirm_tokens
