"""A second process that derives chat while a build reads on. The build does whatever it leaves, so it may die."""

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

# Fewer messages than this are derived before a process would have started.
WORTHWHILE = 2000
REST_SECONDS = 0.2


class ChatProcess:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def notice(self, changes: Changes) -> None:
        self.expect(changes["added", "message"] + changes["changed", "message"])

    def expect(self, messages: int) -> None:
        """Starts it, if that many are worth it."""
        if self._process or messages < WORTHWHILE or cores() < 2:
            return
        told = self._settings.model_dump_json(include={"home", "database_url", "cache"})
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                bufsize=0,
                cwd=Path(__file__).parents[2],
                start_new_session=True,
                stdin=subprocess.PIPE,  # not an argument, since the address may hold a password
                # The build meets any fault again, and reports it.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            assert self._process.stdin
            self._process.stdin.write(f"{told}\n".encode())

    def dismiss(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()


@contextmanager
def assisted(settings: Settings) -> Iterator[ChatProcess]:
    assistant = ChatProcess(settings)
    try:
        with _seldom_collecting():
            yield assistant
    finally:
        assistant.dismiss()


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A batch is many small objects without cycles, which the collector would look through again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _die_with_build() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = Settings(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_die_with_build, daemon=True).start()
    with _seldom_collecting(), open_store(settings) as store, store.pool.connection() as db:
        while True:
            derive_unclaimed(db, settings, SILENT)
            time.sleep(REST_SECONDS)


if __name__ == "__main__":
    main()
