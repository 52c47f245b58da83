"""Whether this process is alive, and whether it can do its work."""

import logging
from collections.abc import Callable

import psycopg

from store.database import Store
from store.migrations import scripts
from store.queries import column

UNAVAILABLE = "The database is not available. Try again shortly."
OUTDATED = "A newer Company Bible has migrated the database, so this process does no more work. Upgrade it."
STARTING, STOPPING, DIED = "It is starting.", "It is stopping.", "Its worker has died. Restart it."
PATIENCE_SECONDS = 3
# Read at once, because an upgrade in place puts the new version's files under a running process.
MIGRATIONS = set(scripts())
log = logging.getLogger(__name__)


class Health:
    def __init__(self, store: Store | None = None) -> None:
        """Without a store, it is starting."""
        self.store = store
        self.phase: str | None = None if store else STARTING
        self.has_died: Callable[[], bool] = lambda: False
        self.is_outdated = False
        self._reached = True

    def why_dead(self) -> str | None:
        return DIED if self.has_died() else None

    def why_unready(self) -> str | None:
        reason = self.phase or self.why_dead() or (None if self.reaches_database() else UNAVAILABLE)
        return OUTDATED if self.is_outdated else reason

    def reaches_database(self) -> bool:
        """Also finds out whether it is outdated, which it then stays."""
        if self.store is None:
            return False
        try:
            with self.store.pool.connection(PATIENCE_SECONDS) as db:
                unknown = set(column(db, "database.applied")) - MIGRATIONS
        except psycopg.Error as error:
            if self._reached:
                log.error("The database does not answer.", extra={"error": error})
            self._reached = False
            return False
        if not self._reached:
            log.info("The database answers again.")
        if unknown and not self.is_outdated:
            self.is_outdated = True
            log.error(OUTDATED)
        self._reached = True
        return True
