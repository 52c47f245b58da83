"""The second half of an erasure: pages, vectors, files and git. Each step can be repeated after a crash."""

from psycopg.types.json import Jsonb

from compiler import git
from compiler.derive import derive
from compiler.publish import publish_all
from jobs.erasure import orders
from schema.erasure import Receipt, Rewrite
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store import blobs
from store.database import Store
from store.queries import Connection, rows, run


def finish_now(store: Store, erasure: int, progress: Progress = SILENT) -> Receipt:
    with store.building(progress) as db:
        finish(db, store.settings, progress)
        return orders.receipts(db, erasure)[0]


def finish(db: Connection, settings: Settings, progress: Progress) -> None:
    """For a holder of the build lock. It calls no model, so that it costs nothing and never waits for one."""
    if waiting := rows(db, "erasure.unfinished"):
        derive(db, settings, progress)
        publish_all(db, settings, None, progress)
    for erasure in waiting:
        run(db, "embeddings.sweep")
        run(db, "lint.forget_unused")
        blobs.drop_erased(db, settings)
        for team in rows(db, "erasure.exposed", gone=True, **erasure):
            with git.opened(settings.wiki(team["name"])) as repo:
                parent, commits, refs = repo.forget_since(team["parent"])
            rewrite = Jsonb([Rewrite(team=team["name"], commits=commits, refs=refs).model_dump()])
            run(
                db, "erasure.rewritten", team=team["id"], first=team["first"], parent=parent, rewrite=rewrite, **erasure
            )
        run(db, "erasure.finish", id=erasure["id"])
