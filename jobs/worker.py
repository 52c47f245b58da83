"""Runs the queue's jobs and the schedule in background threads, until told to stop."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from procrastinate import App, PsycopgConnector
from prometheus_client import Counter, Histogram

from jobs.queue import LANES
from jobs.scheduler import Scheduler
from jobs.tasks import Tasks
from schema.logs import Public, log_context
from schema.progress import Logged
from services.sync.slack_listeners import ListenerFactory
from store.db import session
from store.db.database import Store

T = TypeVar("T")
THREADS = {"events": 2, "syncs": 4, "upkeep": 4, "commits": 1, "model": 1, "vectors": 1}
RESTART_SECONDS, HEARTBEAT_TIMEOUT_SECONDS = 1, 60
# Prometheus gives each target a label `job` of its own.
SECONDS = Histogram(
    "bible_job_duration_seconds", "How long jobs ran.", ["task"], buckets=(0.1, 0.5, 2, 10, 30, 120, 600, 3600)
)
FAILURES = Counter("bible_job_failures", "Jobs that ended in an error.", ["task"])
log = logging.getLogger(__name__)


class _Stopped(BaseException):
    """Ends a job at shutdown. It is no Exception, so that code which handles one item's error cannot swallow it."""


class _StoppableProgress(Logged):
    def __init__(self) -> None:
        self.stopping = threading.Event()

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise _Stopped

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        for step in steps:
            self.sleep(0)
            yield step


class Worker:
    def __init__(
        self, store: Store, listener: ListenerFactory | None = None, leader_task: Callable[[], None] | None = None
    ) -> None:
        self._store, self._progress, self._schedule = (
            store,
            _StoppableProgress(),
            Scheduler(store, listener, leader_task),
        )
        self._thread = threading.Thread(target=lambda: asyncio.run(self._work()), name="worker", daemon=True)
        self._last_heartbeat = time.monotonic()

    def start(self) -> None:
        # These would log every tick, job and attempt to connect.
        for library in ("apscheduler", "procrastinate", "psycopg.pool"):
            logging.getLogger(library).setLevel(logging.ERROR)
        self._thread.start()
        self._schedule.start()

    def stop(self) -> None:
        """Each job ends after its current step, and is taken up again by the next worker."""
        self._progress.stopping.set()
        self._schedule.stop()
        self._thread.join()

    def has_died(self) -> bool:
        """Whether the worker's loop has ended or hangs without being stopped. A long job runs on another thread."""
        is_alive = self._thread.is_alive() and time.monotonic() - self._last_heartbeat < HEARTBEAT_TIMEOUT_SECONDS
        return not is_alive and not self._progress.stopping.is_set()

    async def _work(self) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(sum(THREADS.values()) + 4))
        # A lane reconnects by itself. The pool's own retries would back off further and further during an outage.
        connector = PsycopgConnector(
            conninfo=self._store.address,
            configure=session.configure_async,
            min_size=0,
            max_size=4,
            timeout=5,
            reconnect_timeout=0,
        )
        app, tasks, stopping = App(connector=connector), Tasks(self._store, self._progress), self._progress.stopping
        for name, lane in LANES.items():
            app.task(name=name, queue=lane)(_job(name, getattr(tasks, name)))
        async with app.open_async():
            lanes = [asyncio.create_task(_lane(app, name, threads, stopping)) for name, threads in THREADS.items()]
            try:
                while not any(running.done() for running in lanes) and not await asyncio.to_thread(stopping.wait, 1):
                    self._last_heartbeat = time.monotonic()
            finally:
                for running in lanes:
                    running.cancel()
                await asyncio.gather(*lanes, return_exceptions=True)


async def _lane(app: App, name: str, threads: int, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            await app.run_worker_async(
                queues=[name],
                concurrency=threads,
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=1,
            )
        except Exception as error:  # as when the database restarts; it can also replace a cancellation
            if stopping.is_set():
                return
            log.warning("The %s lane stopped (%s), and starts again.", Public(name), Public(type(error).__name__))
        await asyncio.sleep(RESTART_SECONDS)


def _job(name: str, task: Callable[..., None]) -> Callable[..., None]:
    seconds, failures = SECONDS.labels(name), FAILURES.labels(name)

    def job(**arguments: Any) -> None:
        source = {"source": arguments["source"]} if "source" in arguments else {}
        with log_context(job=Public(name), **source), suppress(_Stopped), seconds.time():
            try:
                task(**arguments)
            except Exception as error:  # the schedule queues it again, if it is still due
                failures.inc()
                log.error("A job failed.", extra={"error": error})

    return job
