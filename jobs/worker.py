"""Runs the queue's jobs and the schedule in background threads, until told to stop."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from procrastinate import App, PsycopgConnector
from psycopg import AsyncConnection

from jobs.listeners import ListenerFactory
from jobs.queue import LANES
from jobs.schedule import Schedule
from jobs.tasks import Tasks
from schema.progress import Progress
from store.database import Store
from store.queries import sql

T = TypeVar("T")
THREADS = {"events": 2, "syncs": 4, "upkeep": 4, "commits": 1, "vectors": 1}
RESTART_SECONDS = 5
log = logging.getLogger(__name__)


class _Stopped(BaseException):
    """Not an Exception, which code that contains one item's fault would swallow."""


class _Stoppable(Progress):
    def __init__(self) -> None:
        self.stopping = threading.Event()

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise _Stopped

    def announce(self, message: str) -> None:
        log.warning("%s", message)

    def track(self, steps: Iterable[T], label: str) -> Iterator[T]:
        for step in steps:
            self.sleep(0)
            yield step


@contextmanager
def working(
    store: Store, listener: ListenerFactory | None = None, chore: Callable[[], None] | None = None
) -> Iterator[None]:
    """On leaving, each job ends after its current step, and is taken up again by the next worker."""
    progress, schedule = _Stoppable(), Schedule(store, listener, chore)
    # Their lines would tell of every tick, job and attempt to connect.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    logging.getLogger("procrastinate").setLevel(logging.ERROR)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    thread = threading.Thread(target=asyncio.run, args=[_work(store, progress)], name="worker", daemon=True)
    thread.start()
    schedule.start()
    try:
        yield
    finally:
        progress.stopping.set()
        schedule.stop()
        thread.join()


async def _work(store: Store, progress: _Stoppable) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(sum(THREADS.values()) + 4))
    connector = PsycopgConnector(conninfo=store.address, configure=_configure, min_size=1, max_size=4)
    app, tasks = App(connector=connector), Tasks(store, progress)
    for name, lane in LANES.items():
        app.task(name=name, queue=lane)(_job(getattr(tasks, name)))
    async with app.open_async():
        lanes = [asyncio.create_task(_lane(app, name, threads, progress.stopping)) for name, threads in THREADS.items()]
        await asyncio.to_thread(progress.stopping.wait)
        for each in lanes:
            each.cancel()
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
        except Exception as error:  # as when the database restarts, which can also take a cancellation's place
            if stopping.is_set():
                return
            log.warning("The %s lane stopped (%s), and starts again.", name, type(error).__name__)
        await asyncio.sleep(RESTART_SECONDS)


def _job(task: Callable[..., None]) -> Callable[..., None]:
    def job(**arguments: Any) -> None:
        with suppress(_Stopped):
            task(**arguments)

    return job


async def _configure(db: AsyncConnection[Any]) -> None:
    await db.execute(sql("database.configure"))
    await db.commit()
