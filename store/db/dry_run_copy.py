"""A private copy of the store for a dry run. It takes none of the store's locks, and ends with its connection."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import psycopg

from schema.errors import BibleError
from store.db import Connection, session
from store.db.database import Store
from store.db.migrations import created_names
from store.db.pool import CONNECTION_OPTIONS
from store.db.queries import column, run
from store.originals.volumes import Overlay, OverlaySettings, volume_of

# Large tables whose rows neither a sync nor an estimate reads.
_UNREAD = [
    *("answered_questions", "audit", "audit_contents", "audit_texts", "item_uses", "keywords", "replies"),
    *("reply_revisions", "turns"),
]


@contextmanager
def scratch_copy(store: Store) -> Iterator[tuple[Store, Connection]]:
    """Gives a store whose new originals are discarded, and a connection that sees temporary copies of the tables."""
    settings = store.settings
    with (
        psycopg.connect(store.address, connect_timeout=15, **CONNECTION_OPTIONS) as db,
        tempfile.TemporaryFile(dir=settings.home) as file,
    ):
        session.configure(db)
        session.register_vector_types(db)
        try:
            _copy_tables(db, empty=_UNREAD if settings.embedder else [*_UNREAD, "embeddings"])
            overlaid = OverlaySettings.model_construct(**dict(settings), volume=Overlay(volume_of(settings), file))
            yield replace(store, settings=overlaid), db
        finally:
            with suppress(psycopg.Error):
                run(db, "dry_run_copy.discard")


def _copy_tables(db: Connection, empty: list[str]) -> None:
    steps = column(db, "dry_run_copy.steps", made=created_names("TABLE"), views=created_names("VIEW"), empty=empty)
    run(db, "dry_run_copy.isolate")
    try:
        with db.transaction():
            session.repeatable_read(db)
            for statement in steps:
                db.execute(statement)
    except psycopg.errors.InsufficientPrivilege:
        raise BibleError(
            "A dry run works on temporary tables, which this database role may not create. "
            "Give it that right with `GRANT TEMPORARY ON DATABASE`."
        ) from None
    run(db, "dry_run_copy.seal")
