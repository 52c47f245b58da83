"""Runs a service until a signal arrives, and then shuts it down within a time limit."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobs.worker import Worker
    from services.monitoring.health import Health

# The time that requests and jobs get to finish, and the time to exit after that. Kubernetes allows 30 s in all.
GRACE_SECONDS, EXIT_SECONDS = 20, 3
CHECK_SECONDS = 1
log = logging.getLogger(__name__)


def exit_at_signal() -> None:
    """Exits at once on a signal. For startup, which holds no work and could swallow an exception."""
    _on_signal(lambda: os._exit(0))


class Lifetime:
    def __init__(self, health: "Health", worker: "Worker | None") -> None:
        self._health, self._worker = health, worker
        self._exits: SimpleQueue[int] = SimpleQueue()  # unlike an Event, safe in a signal's handler
        self._ending, self._worker_lock = threading.Event(), threading.Lock()
        _on_signal(self._signalled)
        if worker:
            worker.start()
            health.has_died = worker.has_died
        health.phase = None
        _spawn(self._watch)

    def fail(self) -> None:
        """Ends the service with exit code 1, unless it is ending already."""
        self._exits.put(1)

    def run(self, *, stop_accepting: Callable[[], None], close: Callable[[], None]) -> int:
        """Blocks until shutdown, and returns the exit code.

        Requests and jobs end in parallel, and then `close` runs.
        """
        from services.monitoring.health import STOPPING

        code = self._wait()
        self._health.phase = STOPPING
        self._ending.set()
        log.info("Stopping. Requests and jobs get %d s to finish.", GRACE_SECONDS)
        # Python would wait for every thread of every pool, however long a model takes.
        _spawn(lambda: _exit_after(GRACE_SECONDS + EXIT_SECONDS, code))

        def finish() -> None:
            requests = _spawn(stop_accepting)
            self._stop_worker()
            requests.join()
            close()

        _spawn(finish).join(GRACE_SECONDS + EXIT_SECONDS / 2)
        return code

    def _wait(self) -> int:
        while True:
            # A signal that reaches another thread is handled only once this one wakes.
            with suppress(Empty):
                return self._exits.get(timeout=CHECK_SECONDS)

    def _signalled(self) -> None:
        self._exits.put(0)
        # A second Ctrl-C exits at once. A second SIGTERM does not, as a wrapper may only be forwarding the first.
        signal.signal(signal.SIGINT, lambda *_: os._exit(0))

    def _watch(self) -> None:
        while not self._health.is_outdated and not self._ending.wait(CHECK_SECONDS):
            self._health.restart_database_if_down()
        self._stop_worker()

    def _stop_worker(self) -> None:
        with self._worker_lock:
            if self._worker:
                self._worker.stop()
                self._worker = None


def _on_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: action())


def _spawn(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _exit_after(seconds: float, code: int) -> None:
    time.sleep(seconds)
    log.warning("Some work did not end in time. The next worker takes up what a job has left.")
    os._exit(code)
