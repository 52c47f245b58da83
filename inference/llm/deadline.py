"""Bounds how long someone waits for a model, by the clock.

A socket's timeout cannot: retries and `Retry-After` add to it, and a proxy that sends keep-alive bytes resets it.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from schema.errors import ModelTimeoutError
from schema.logs import Public

T = TypeVar("T")


class SilenceLimit:
    """A time limit shared by the model calls for one question. A reply to any of them restarts it."""

    def __init__(self, seconds: float, *, waited: float = 0) -> None:
        self._seconds, self._waited = seconds, waited
        self._ends: float | None = None

    def run(self, call: Callable[[threading.Event], T], name: str) -> T:
        """`call` gets an event that is set once nobody waits for it."""
        outcome: Future[T] = Future()
        abandoned = threading.Event()

        def attempt() -> None:
            try:
                outcome.set_result(call(abandoned))
            except BaseException as error:
                outcome.set_exception(error)

        # A daemon thread, because the process would wait for a pool's thread before it exits.
        threading.Thread(target=copy_context().run, args=[attempt], daemon=True).start()
        while not wait([outcome], self._left()).done:
            if self._left() <= 0:
                abandoned.set()
                raise ModelTimeoutError(Public(f"{name} was silent for {self._seconds:g} seconds."))
        if outcome.exception() is None:
            self._ends, self._waited = None, 0
        return outcome.result()

    def _left(self) -> float:
        self._ends = ends = self._ends or time.monotonic() + self._seconds - self._waited
        return ends - time.monotonic()
