"""Makes a line of the log. Text gets into it only from source code, or as `Public`, whoever logs it and however."""

import errno
import json
import logging
import re
import sys
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from cli.service.literals import GAP, written
from schema.errors import DISK_FULL, is_disk_full
from schema.logs import CONTEXT, Public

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
    head = [fields.pop("time"), fields.pop("level").upper(), *[f"{logger}:"] * (not is_own(logger))]
    lines = [" ".join([*head, fields.pop("message"), *(f"{name}={each}" for name, each in fields.items())])]
    for error in errors:
        lines.append("  " + ": ".join(error[key] for key in ("type", "code", "message") if key in error))
        lines += [f"    at {frame}" for frame in error["frames"] if record.levelno >= logging.ERROR]
    return "\n".join(lines)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """To be called on the thread that logs, whose context, stack and exception it reads."""
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
        **{name: _shown(each) for name, each in CONTEXT.get().items()},
    }
    handled = sys.exception() if record.levelno >= logging.WARNING else None
    error = getattr(record, "error", record.exc_info[1] if record.exc_info else handled)
    if not isinstance(error, BaseException):
        return fields
    if is_disk_full(error):  # the system's and Postgres's own words for it are withheld, like all of theirs
        fields["message"] = f"{fields['message']} {DISK_FULL}"
    return fields | {"errors": list(_causes(error))}


def _shown(given: object) -> object:
    return given if isinstance(given, Public | int | float) else GAP


def _message(record: logging.LogRecord) -> str:
    if isinstance(record.msg, Public):
        return record.msg
    files = {record.pathname}
    if record.name == "schema.progress":  # a notice may have been passed up from where it was worded
        stack = (frame for frame, _ in traceback.walk_stack(None))
        files |= {frame.f_code.co_filename for frame in stack if is_own(frame.f_globals.get("__name__", ""))}
    template = written(str(record.msg), files)
    # A library's number may be a cell of someone's sheet.
    arguments = iter(record.args if isinstance(record.args, tuple) and is_own(record.name) else ())
    return _PLACEHOLDER.sub(lambda _: str(_shown(next(arguments, None))), template)


def _causes(error: BaseException | None) -> Iterator[dict[str, Any]]:
    for _ in range(MAX_CAUSES):
        if error is None:
            return
        frames = list(traceback.walk_tb(error.__traceback__))[-MAX_FRAMES:]
        found: dict[str, Any] = {"type": type(error).__name__}
        if code := _code(error):
            found["code"] = code
        if (message := written(str(error), [frame.f_code.co_filename for frame, _ in frames[-1:]])) not in (GAP, ""):
            found["message"] = message
        places = [f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}" for frame, line in frames]
        yield found | {"frames": places}
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__


def _code(error: BaseException) -> str | None:
    """The system's, Postgres's, or an HTTP status."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0)
    code = str(getattr(error, "sqlstate", None) or getattr(error, "status_code", None))
    return code if re.fullmatch(r"[0-9A-Z]{5}|\d{3}", code) else None
