"""Watches a folder for changes. File systems lose some notifications, so the folder is polled as well."""

import os
import threading
import time
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from pathlib import Path

from watchfiles import watch

from connectors.files.ignore import IGNORE_FILES
from connectors.files.walk import is_left_out, walk_folder

# A file must stay unchanged for this long, so that it is not read half written.
QUIET_SECONDS = 0.2
# More than this many paths at once are a copy or a checkout. Wait for its end: an ignore file may arrive last.
MAX_SINGLE_CHANGES, BULK_QUIET_SECONDS = 20, 1.0
# But a file that keeps changing must not hold up the others for ever.
MAX_BULK_SECONDS = 60.0
STEP_MILLISECONDS = 50
EVERYTHING = frozenset([""])


class ChangeBatch:
    """Collects changed paths, and releases each once it has stopped changing."""

    def __init__(self) -> None:
        self._changed: dict[str, float] = {}
        self._bulk_began: float | None = None

    def add(self, paths: Collection[str], now: float) -> None:
        self._changed.update(dict.fromkeys(paths, now))
        if paths and ("" in self._changed or len(self._changed) > MAX_SINGLE_CHANGES):
            self._bulk_began = now if self._bulk_began is None else self._bulk_began
            self._changed = {"": min(now, self._bulk_began + MAX_BULK_SECONDS)}

    def take(self, now: float) -> frozenset[str]:
        quiet = BULK_QUIET_SECONDS if "" in self._changed else QUIET_SECONDS
        stable = frozenset(path for path, at in self._changed.items() if now - at >= quiet)
        self._changed = {path: at for path, at in self._changed.items() if path not in stable}
        self._bulk_began = self._bulk_began if self._changed else None
        return stable


def watch_changes(root: Path, stop: threading.Event) -> Iterator[frozenset[str]]:
    """Yields the changed paths below `root`, or EVERYTHING. Raises OSError or RuntimeError if it cannot watch."""
    while not stop.is_set():
        yield from _watch_folders(root, stop) if root.is_dir() else _watch_file(root, stop)


def _watch_file(file: Path, stop: threading.Event) -> Iterator[frozenset[str]]:
    """Watches a single file through its folder, since an editor may replace the file."""
    file.stat()
    batch = ChangeBatch()
    for step, changed in enumerate(_changes([file.parent], stop)):
        if not step or str(file) in changed:
            batch.add([file.name], time.monotonic())
        if batch.take(time.monotonic()):
            yield EVERYTHING


def _watch_folders(root: Path, stop: threading.Event) -> Iterator[frozenset[str]]:
    """Watches each subfolder, until the set of them may have changed.

    A recursive watch would follow links and enter ignored folders.
    """
    folders, batch = {root / folder for folder in walk_folder(root).folders}, ChangeBatch()
    rearranged = False
    with closing(_changes(folders, stop)) as steps:
        for step, changed in enumerate(steps):
            if not step:  # for what changed before the watch began
                yield EVERYTHING
            paths = [path for path in map(Path, changed) if path == root or _matters(path.name)]
            rearranged = rearranged or any(
                path in folders or path.name in IGNORE_FILES or os.path.isdir(path)  # noqa: PTH112, as it never raises
                for path in paths
            )
            below = [path.relative_to(root).as_posix() for path in paths]
            batch.add(EVERYTHING if rearranged and below else below, time.monotonic())
            if stable := batch.take(time.monotonic()):
                if rearranged:
                    return
                yield stable


def _matters(name: str) -> bool:
    return name in IGNORE_FILES or not is_left_out(name)


def _changes(folders: Collection[Path], stop: threading.Event) -> Generator[set[str], None, None]:
    """Yields the changed paths several times a second, even if there are none."""
    for changes in watch(
        *folders,
        watch_filter=None,
        debounce=STEP_MILLISECONDS,
        step=STEP_MILLISECONDS,
        rust_timeout=STEP_MILLISECONDS,
        yield_on_timeout=True,
        stop_event=stop,
        force_polling=False,
        recursive=False,
    ):
        yield {path for _, path in changes}
