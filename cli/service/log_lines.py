"""Formats the lines of the service's log, so that no content, name or secret gets into them.

Our own code logs constant templates, which ruff's G rules and a test enforce. Of the values, only numbers and text
that is marked with schema/logs.py are filled in. Of a library's message, only its place in the source is logged.
"""

import errno
import json
import logging
import re
import sys
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from schema.errors import DISK_FULL, is_disk_full
from schema.logs import CONTEXT, WITHHELD, Public, redact

PACKAGES = (
    "schema",
    "text",
    "parsers",
    "connectors",
    "store",
    "inference",
    "compiler",
    "answers",
    "services",
    "jobs",
    "api",
    "cli",
)
MAX_CAUSES, MAX_FRAMES = 5, 12
_PLACEHOLDER = re.compile(r"%[-#+\d.]*[dfgirsx]")


def is_own(module: str) -> bool:
    return module.partition(".")[0] in PACKAGES


def as_json(record: logging.LogRecord) -> str:
    return json.dumps(_fields(record))


def as_text(record: logging.LogRecord) -> str:
    fields = _fields(record)
    errors, logger = fields.pop("errors", []), fields.pop("logger")
    head = [fields.pop("time"), fields.pop("level").upper()]
    if not is_own(logger):
        head.append(f"{logger}:")
    lines = [" ".join([*head, fields.pop("message"), *(f"{name}={value}" for name, value in fields.items())])]
    for error in errors:
        lines.append("  " + ": ".join(error[key] for key in ("type", "code", "message") if key in error))
        lines += [f"    at {frame}" for frame in error["frames"] if record.levelno >= logging.ERROR]
    return "\n".join(lines)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """Call it on the thread that logs: it reads that thread's context and the exception being handled."""
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
        **{name: redact(value) for name, value in CONTEXT.get().items()},
    }
    handled = sys.exception() if record.levelno >= logging.WARNING else None
    error = getattr(record, "error", record.exc_info[1] if record.exc_info else handled)
    if not isinstance(error, BaseException):
        return fields
    if is_disk_full(error):  # the system's and Postgres's own messages are withheld
        fields["message"] = f"{fields['message']} {DISK_FULL}"
    return fields | {"errors": list(_causes(error))}


def _message(record: logging.LogRecord) -> str:
    if isinstance(record.msg, Public):
        return record.msg
    message = WITHHELD
    if is_own(record.name) and isinstance(record.msg, str):
        values = iter(record.args if isinstance(record.args, tuple) else ())
        message = _PLACEHOLDER.sub(lambda _: str(redact(next(values, None))), record.msg)
    return f"A message from {record.filename}:{record.lineno} is withheld." if message == WITHHELD else message


def _causes(error: BaseException | None) -> Iterator[dict[str, Any]]:
    for _ in range(MAX_CAUSES):
        if error is None:
            return
        frames = list(traceback.walk_tb(error.__traceback__))[-MAX_FRAMES:]
        fields: dict[str, Any] = {"type": type(error).__name__}
        if code := _code(error):
            fields["code"] = code
        if (message := redact(error)) != WITHHELD:
            fields["message"] = message
        places = [f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}" for frame, line in frames]
        yield fields | {"frames": places}
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__


def _code(error: BaseException) -> str | None:
    """The error's errno name, SQLSTATE or HTTP status."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0)
    code = str(getattr(error, "sqlstate", None) or getattr(error, "status_code", None))
    return code if re.fullmatch(r"[0-9A-Z]{5}|\d{3}", code) else None
