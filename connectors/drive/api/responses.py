"""Reads Google's JSON, in which any field may be missing, and pages through its listings."""

from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from connectors.drive.api.errors import RefusedError, TransientError

Record = Mapping[str, Any]

_RESTARTS = 2


def text(source: Record, name: str) -> str:
    value = source.get(name)
    return str(value) if type(value) in (str, int) else ""


def texts(source: Record, name: str) -> list[str]:
    values = source.get(name)
    return [value for value in values if value and isinstance(value, str)] if isinstance(values, list) else []


def record(source: Record, name: str) -> Record:
    value = source.get(name)
    return value if isinstance(value, dict) else {}


def records(source: Record, name: str) -> list[Record]:
    values = source.get(name)
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def parse_time(value: str) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(value)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def pages(fetch: Callable[[str | None], Record]) -> Iterator[Record]:
    """Yields every page, even after an empty one. A rejected page token restarts the listing, so pages may repeat."""
    for _ in range(_RESTARTS + 1):
        page, used = fetch(None), set()
        while True:
            yield page
            token = text(page, "nextPageToken")
            if not token:
                return
            if token in used:
                raise TransientError("the pages of a listing never end")
            used.add(token)
            try:
                page = fetch(token)
            except RefusedError as refusal:
                if refusal.status not in (400, 404, 410):
                    raise
                break
    raise TransientError("Google kept rejecting its own page tokens")
