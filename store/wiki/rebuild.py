"""Discards derived data, so that `bible rebuild` derives it again."""

from store.db import Connection
from store.db.queries import run, value


def was_read_under_other_settings(db: Connection, fingerprint: str | None) -> bool:
    """Whether a model has read documents or threads, and none of them under the settings with this fingerprint."""
    return bool(value(db, "rebuild.read_under_other_settings", reading=fingerprint))


def mark_all_outdated(db: Connection, *, without_model: bool) -> None:
    run(db, "rebuild.mark_all_outdated", without_model=without_model)


def drop_local_embeddings(db: Connection, remote_prefix: str) -> None:
    """Keeps the embeddings of models whose name has this prefix, because those were paid for."""
    run(db, "rebuild.drop_local_embeddings", paid=remote_prefix)
