"""The second half of an erasure: pages, vectors, files and git. Each step can be repeated after a crash."""

from contextlib import suppress

from compiler.git import local_copy
from compiler.pipeline import derive
from schema.api.erasure import Receipt
from schema.errors import StorageError
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services.build import push_repos
from services.erasure import erasures, git_history
from store.db import Connection, session
from store.db.database import BUILD, LEADER, WAITING_FOR_BUILD, BusyError, Store, advisory_lock
from store.db.migrations import BACKUP
from store.erasure import erasure
from store.originals import blobs
from store.search import embeddings
from store.wiki import lint


def finish_now(store: Store, erasure_id: int, progress: Progress = SILENT) -> Receipt:
    """Finishes an erasure without waiting for the next compile, and returns its receipt."""
    with store.pool.connection() as db:
        # The receipt must not say that it is finished while the workers' copies still hold the items.
        if session.is_locked(db, LEADER) and not local_copy.are_here(db, store.settings):
            progress.announce(
                Public("The repos are not here, so a worker finishes this. `bible erasures` says when it has.")
            )
            return erasures.receipts(db, erasure_id)[0]
        with (
            advisory_lock(
                db, BACKUP, progress, Public("Waiting for a backup to finish. Readers have lost the items already.")
            ),
            advisory_lock(db, BUILD, progress, WAITING_FOR_BUILD),
        ):
            _finish_all(db, store.settings, progress)
        push_repos.push_now(db, store.settings, progress)
        return erasures.receipts(db, erasure_id)[0]


def finish(db: Connection, settings: Settings, progress: Progress) -> None:
    """Call it with the build lock. If a backup is running or file storage fails, a later compile tries again."""
    if erasure.unfinished(db):
        try:
            with suppress(BusyError), advisory_lock(db, BACKUP):
                _finish_all(db, settings, progress)
        except StorageError as error:
            progress.announce(Loggable("Warning: an erasure is not finished. %s", error))


def _finish_all(db: Connection, settings: Settings, progress: Progress) -> None:
    """It calls no model, so that it costs nothing and never waits for one."""
    if waiting := erasure.unfinished(db):
        derive(db, settings, progress)
        git_history.publish_and_clean(db, settings, progress)
        blobs.drop_erased(db, settings)  # after the repos, so that they are cleaned even if file storage fails
        embeddings.drop_all_unused(db)
        lint.forget_unused(db)
    for erasure_id in waiting:
        erasure.finish(db, erasure_id)
