"""Whether this process is alive, and whether it can do its work."""

import logging
import subprocess
from collections.abc import Callable

from schema.errors import DISK_FULL, BibleError, is_disk_full
from schema.logs import Public
from schema.progress import SILENT
from store.db import DatabaseError, embedded, session
from store.db.database import Store
from store.db.migrations import scripts

UNAVAILABLE = "The database is not available. Try again shortly."
OUTDATED = "A newer Company Bible has migrated the database, so this process does no more work. Upgrade it."
STARTING, STOPPING, DIED = "It is starting.", "It is stopping.", "Its worker has died. Restart it."
STOPPED = "The database was stopped with `bible stop`. Restart this process, or run any other `bible` command."
RESTART_FAILED = (
    "The embedded database has died, and could not be started again. See postgres.log, and restart this process."
)
TIMEOUT_SECONDS = 3
# Read at once, because an upgrade in place puts the new version's files under a running process.
MIGRATIONS = set(scripts())
log = logging.getLogger(__name__)


class Health:
    def __init__(self, store: Store | None = None) -> None:
        """Until it is given a store, it reports that the process is starting."""
        self.store = store
        self.phase: str | None = None if store else STARTING
        self.has_died: Callable[[], bool] = lambda: False
        self.is_outdated = False
        self._outage: str | None = None  # why the database failed when it was last tried
        self._restart_failure: str | None = None  # why the embedded one stays down

    def why_dead(self) -> str | None:
        return DIED if self.has_died() else self._restart_failure

    def why_unready(self) -> str | None:
        reason = self.phase or (DIED if self.has_died() else None)
        if not reason and not self.reaches_database():
            reason = self._restart_failure or self._outage or UNAVAILABLE
        return OUTDATED if self.is_outdated else reason

    def reaches_database(self) -> bool:
        """Whether the database answers. Also sets `is_outdated` for good if a newer version has migrated it."""
        if self.store is None:
            return False
        try:
            with self.store.pool.connection(TIMEOUT_SECONDS) as db:
                unknown = set(session.applied_migrations(db)) - MIGRATIONS
        except DatabaseError as error:
            outage = DISK_FULL if is_disk_full(error) else UNAVAILABLE
            if outage != self._outage and outage == DISK_FULL:
                log.error("The database has stopped.", extra={"error": error})
            elif not self._outage:
                log.error("The database does not answer.", extra={"error": error})
            self._outage = outage
            return False
        if self._outage:
            log.info("The database answers again.")
        if unknown and not self.is_outdated:
            self.is_outdated = True
            log.error(OUTDATED)
        self._outage = self._restart_failure = None
        return True

    def restart_database_if_down(self) -> None:
        """Checks the database, and starts the embedded one again if it has died."""
        if self.reaches_database() or self.store is None or self.store.settings.database_url:
            return
        try:
            embedded.restart(self.store.settings, self.store.address, SILENT)
        except (BibleError, OSError, DatabaseError, subprocess.SubprocessError) as error:
            reason = STOPPED if isinstance(error, embedded.StoppedError) else RESTART_FAILED
            if is_disk_full(error):  # a restart would not help, and a later try will
                self._restart_failure = None
            elif reason != self._restart_failure:
                self._restart_failure = reason
                log.error(Public(reason), extra={"error": error})
        else:
            self._restart_failure = None
