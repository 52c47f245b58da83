"""Decides when jobs are queued. Every worker runs a scheduler, but only the one with the leader's lock acts."""

import logging
from collections.abc import Callable
from datetime import UTC, date, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from compiler.git import local_copy
from jobs import queue
from jobs.tasks import INDEX
from schema.logs import Public
from services.build import push_repos
from services.sync import slack_events, sync_schedule, sync_source
from services.sync.folder_watchers import Watchers
from services.sync.slack_listeners import ListenerFactory, Listeners
from store.acl import expiry
from store.db import Connection, session
from store.db.database import BUILD, EMBED, Store
from store.db.leader import LeaderLock
from store.git import remotes
from store.ledger import file as ledger_file
from store.sources import backlog, slack_inbox, sources
from store.sources.sources import Source

TICK_SECONDS, LISTEN_SECONDS, MAINTENANCE_SECONDS, COMPILE_SECONDS, LINT_HOUR = 2.0, 5.0, 60, 600, 3
log = logging.getLogger(__name__)


class Scheduler:
    def __init__(
        self, store: Store, listener: ListenerFactory | None = None, leader_task: Callable[[], None] | None = None
    ) -> None:
        """The leader opens Slack's connections with `listener`, and calls `leader_task` every few seconds."""
        self._store, self._listeners, self._leader_task = store, Listeners(store, listener), leader_task
        self._watchers = Watchers(store)
        self._leader_lock = LeaderLock(store.address)
        self._warned: set[tuple[int, date, str]] = set()
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})

    def start(self) -> None:
        add, now = self._scheduler.add_job, datetime.now(UTC)
        add(self._as_leader, "interval", [self.tick], seconds=TICK_SECONDS, next_run_time=now)
        add(self._listen, "interval", seconds=LISTEN_SECONDS, next_run_time=now)
        # Grants expire, and a model's budget renews, without any event.
        add(self._as_leader, "interval", [lambda db: queue.enqueue(db, "compile")], seconds=COMPILE_SECONDS)
        add(self._as_leader, "cron", [lambda db: queue.enqueue(db, "lint")], hour=LINT_HOUR)
        add(self._as_leader, "cron", [lambda db: queue.enqueue(db, "expire")], hour=LINT_HOUR - 1)
        add(self._as_leader, "cron", [lambda db: queue.enqueue(db, "pack")], hour=LINT_HOUR + 1)
        add(self._scrub_local_repos, "interval", seconds=MAINTENANCE_SECONDS, next_run_time=now)
        add(self._update_ledger, "interval", seconds=MAINTENANCE_SECONDS)
        if self._leader_task:
            add(self._run_leader_task, "interval", seconds=LISTEN_SECONDS, next_run_time=now)
        self._scheduler.start()

    def stop(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown()
        self._listen_to([])
        self._leader_lock.release()

    def leads(self) -> bool:
        return self._leader_lock.try_acquire()

    def tick(self, db: Connection) -> None:
        def free(lock: str) -> bool:
            return not session.is_locked(db, lock)

        for source in sources.active(db):
            for depth in sync_schedule.due(db, self._store.settings, source):
                if free(sync_source.lock_name(source, depth)):
                    queue.enqueue(db, "sweep" if depth == "sweep" else "sync", source=source.id, depth=depth)
            if slack_inbox.has_due(db, source.id) and free(slack_events.lock_name(source.id)):
                queue.enqueue(db, "follow", source=source.id)
        waiting = backlog.waiting_work(db)
        if waiting.items and free(INDEX):
            queue.enqueue(db, "index")
        if waiting.pages and free(BUILD):
            queue.compile_soon(db, self._store.settings)
        if waiting.vectors and free(EMBED) and free(BUILD):
            queue.enqueue(db, "embed")
        if remotes.teams_to_push(db, push_repos.RETRY_SECONDS) and free(push_repos.PUSH):
            queue.enqueue(db, "push")
        backlog.drop_orphaned_jobs(db)
        self._warn_of_expiring_sources(db)

    def _warn_of_expiring_sources(self, db: Connection) -> None:
        """Warns once a day for each source that is not syncing, and at once when more of its content closes."""
        warnings = {(risk.source, risk.now.date(), risk.warning) for risk in expiry.at_risk(db)}
        for source, _, text in warnings - self._warned:
            log.warning("Source %d is not syncing. %s", source, Public(text))
            queue.enqueue(db, "compile")
        self._warned = warnings

    def _scrub_local_repos(self) -> None:
        with self._store.pool.connection() as db:
            local_copy.drop_outdated(db, self._store.settings)

    def _update_ledger(self) -> None:
        """Writes the entries that another process failed to write, or died before writing."""
        with self._store.pool.connection() as db:
            ledger_file.catch_up(db, self._store.settings)

    def _run_leader_task(self) -> None:
        if self._leader_task and self.leads():
            self._leader_task()

    def _listen(self) -> None:
        if not self._as_leader(lambda db: self._listen_to(sources.active(db))):
            self._listen_to([])

    def _listen_to(self, active: list[Source]) -> None:
        self._listeners.keep(active)
        self._watchers.keep(active)

    def _as_leader(self, action: Callable[[Connection], None]) -> bool:
        if not self.leads():
            return False
        with self._store.pool.connection() as db:
            action(db)
        return True
