"""Sends everything that a service could write to stderr through one log handler."""

import logging
import os
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Literal

from cli.service import log_lines
from schema.logs import Public

REPEAT_SECONDS = 60
log = logging.getLogger(__name__)


class _Handler(logging.Handler):
    def __init__(self, form: Literal["json", "text"] | None) -> None:
        super().__init__()
        self._stderr = os.dup(2)
        is_text = form == "text" if form else os.isatty(self._stderr)
        self._line = log_lines.as_text if is_text else log_lines.as_json
        self._quiet_until: dict[tuple[str, int], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        # During a database outage, libraries would log the same line many times a second.
        if not log_lines.is_own(record.name):
            place = record.pathname, record.lineno
            if self._quiet_until.get(place, 0) > time.monotonic():
                return
            self._quiet_until[place] = time.monotonic() + REPEAT_SECONDS
        try:
            line = self._line(record)
        except Exception:  # `handleError` would print the record as it is
            notice = {"name": __name__, "levelname": "ERROR", "levelno": 0, "msg": Public("Could not format a line.")}
            line = self._line(logging.makeLogRecord(notice))
        unwritten = f"{line}\n".encode(errors="replace")
        with suppress(OSError):
            while unwritten:
                unwritten = unwritten[os.write(self._stderr, unwritten) :]


def install(form: Literal["json", "text"] | None, level: int = logging.INFO) -> None:
    """Sets up the log. The default form is text at a terminal, and JSON otherwise. Libraries log from WARNING up."""
    logging.basicConfig(handlers=[_Handler(form)], level=logging.WARNING, force=True)
    for package in log_lines.PACKAGES:
        logging.getLogger(package).setLevel(level)
    warnings.showwarning = _log_warning  # type: ignore[assignment]
    sys.excepthook = lambda _, error, __: _log_uncaught(error)
    sys.unraisablehook = lambda failure: _log_uncaught(failure.exc_value)
    threading.excepthook = lambda failure: _log_uncaught(failure.exc_value)


def seal_stderr() -> None:
    """Captures what native code, child processes and libraries write straight to stderr, and logs only its size."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    read_end, write_end = os.pipe()
    # A writer that holds the interpreter's lock must never wait for the reader, which needs it.
    os.set_blocking(write_end, False)
    os.dup2(write_end, 2)
    os.close(write_end)
    threading.Thread(target=_drain, args=[read_end], name="stderr", daemon=True).start()


def _drain(read_end: int) -> None:
    while written := os.read(read_end, 1 << 16):
        log.warning("A library wrote %d bytes to stderr, which are withheld.", len(written))


def _log_warning(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: object) -> None:
    log.warning("Python gave a %s at %s:%d.", Public(category.__name__), Public(Path(filename).name), lineno)


def _log_uncaught(error: BaseException | None) -> None:
    log.error("An error was not caught.", extra={"error": error})
