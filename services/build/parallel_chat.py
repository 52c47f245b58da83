"""A second process that indexes chat messages while a build goes on reading.

It may die at any time, because the build does whatever it leaves undone.
"""

import gc
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from compiler.pipeline import derive_unclaimed
from schema.machine import cores
from schema.progress import SILENT
from schema.settings import Settings
from store.db.database import open_store
from store.raw.current_revisions import Changes

# Fewer messages than this are indexed in less time than a process takes to start.
MIN_MESSAGES = 2000
POLL_SECONDS = 0.2


class ChatProcess:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def start_if_many_changed(self, changes: Changes) -> None:
        self.start_if_many(changes["added", "message"] + changes["changed", "message"])

    def start_if_many(self, messages: int) -> None:
        if self._process or messages < MIN_MESSAGES or cores() < 2:
            return
        settings_json = self._settings.model_dump_json(include={"home", "database_url", "cache"})
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                bufsize=0,
                cwd=Path(__file__).parents[2],
                start_new_session=True,
                stdin=subprocess.PIPE,  # not an argument, since the address may hold a password
                # The build hits any error again, and reports it.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            assert self._process.stdin
            self._process.stdin.write(f"{settings_json}\n".encode())

    def stop(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()


@contextmanager
def managed(settings: Settings) -> Iterator[ChatProcess]:
    """A process that has not started yet, and is stopped when the block ends."""
    process = ChatProcess(settings)
    try:
        with _less_frequent_gc():
            yield process
    finally:
        process.stop()


@contextmanager
def _less_frequent_gc() -> Iterator[None]:
    """A batch is many small objects without cycles, which the garbage collector would scan again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = Settings(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with _less_frequent_gc(), open_store(settings) as store, store.pool.connection() as db:
        while True:
            derive_unclaimed(db, settings, SILENT)
            time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    main()
