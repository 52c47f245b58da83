"""Derives everything again from the raw history, the stored replies and people's decisions."""

from compiler import embed
from compiler.publish import Published
from jobs import build, pushing
from schema.errors import UsageError
from schema.progress import SILENT, Progress
from store import audit
from store.database import EMBED, Store, changing_items, holding
from store.queries import run, value


def rebuild(
    store: Store, actor: str, progress: Progress = SILENT, *, vectors: bool = True, without_model: bool = False
) -> list[Published]:
    """Units are replaced one by one, so readers go on. If this is cut short, the next compile finishes the pages."""
    settings = store.settings
    with store.building(progress) as db:
        if not settings.writer and not without_model and value(db, "rebuild.any_readings"):
            raise UsageError(
                "A model wrote this wiki. Set BIBLE_LLM_MODEL as it was, so that its stored replies are used again, "
                "or add --without-model for extractive pages."
            )
        with changing_items(db):
            run(db, "rebuild.outdate")
            audit.record(db, actor, "rebuild")
        wikis = build.compile_pages(store, db, progress)
    with store.pool.connection() as db:
        pushing.push_now(db, settings, progress)
        if vectors:
            with holding(db, EMBED, progress, "Waiting for another process to finish embedding."):
                run(db, "rebuild.drop_vectors", paid=embed.REMOTE)
    build.embed_now(store, progress)
    return wikis
