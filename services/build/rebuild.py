"""Derives everything again from the raw history, the stored replies and people's decisions."""

from dataclasses import replace

from compiler import llm_pipeline
from compiler.index import embed_passages
from compiler.publish import Published
from inference.llm.gateway import Gateway
from schema.errors import UsageError
from schema.progress import SILENT, Progress
from services.build import full_build
from store.audit import audit_log
from store.db.database import Store, changing_items
from store.wiki import conventions
from store.wiki.rebuild import drop_local_embeddings, mark_all_outdated, was_read_under_other_settings


def rebuild(
    store: Store, actor: str, progress: Progress = SILENT, *, vectors: bool = True, without_model: bool = False
) -> list[Published]:
    """Replaces documents and threads one by one, so readers are not interrupted.

    If it is cut short, the next compile finishes the pages.
    """
    if without_model:
        store = replace(store, settings=store.settings.model_copy(update={"llm_model": None}))
    settings = store.settings
    with store.building(progress) as db:
        fingerprint = None
        if settings.writer:
            fingerprint = llm_pipeline.fingerprint(Gateway(store, compiling=True), conventions.current(db))
        if not without_model and was_read_under_other_settings(db, fingerprint):
            raise UsageError(
                "A model wrote this wiki under other settings. Set BIBLE_LLM_MODEL and the judge as they were, so that "
                "its stored replies serve again; or run `bible build` first; or add --without-model for quotes alone."
            )
        with changing_items(db):
            mark_all_outdated(db, without_model=without_model)
            audit_log.record(db, actor, "rebuild")
    wikis = full_build.compile_now(store, progress)
    if vectors:
        with store.pool.connection() as db, full_build.embedding_lock(db, progress):
            drop_local_embeddings(db, embed_passages.REMOTE)
        full_build.embed_now(store, progress)
    return wikis
