"""Compiles the fictional company of the demo."""

import json
from dataclasses import replace
from pathlib import Path

from inference.llm import recorded
from inference.llm.recorded import RecordedGateway
from schema.progress import SILENT, Progress
from services.build import full_build
from services.build.full_build import BuildReport
from services.people import teams
from services.sources import folders
from store.db.database import MODEL, Store, advisory_lock

REPLIES = "model_written_replies.jsonl"


def build(store: Store, actor: str, sample: Path, progress: Progress = SILENT, *, replay: bool) -> BuildReport:
    """With `replay`, the replies that come with the sample stand in for a model."""
    with store.pool.connection() as db:
        for team, members in json.loads((sample / "teams.json").read_text(encoding="utf-8")).items():
            readers = teams.principals(",".join(members), everyone=False)
            folders.register(db, store.settings.home, actor, [sample / team], team, readers)
    paths = [sample / "company", sample / "slack"]
    if not replay:
        return full_build.build(store, actor, paths, progress=progress)
    changes = full_build.ingest(store, actor, paths, progress=progress)
    model = {"llm_model": recorded.MODEL, "judge_model": None, "llm_send_restricted": True, "llm_images": False}
    replaying = replace(store, settings=store.settings.model_copy(update=model))
    with store.pool.connection() as db, advisory_lock(db, MODEL, progress):
        full_build.run_model(replaying, db, progress, RecordedGateway(replaying, sample / REPLIES))
    return replace(full_build.build(store, actor, progress=progress), changes=changes)
