"""Reading Google's JSON, in which any field may be missing, and its pages."""

from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from connectors.drive.api.errors import PassingError, RefusedError

Record = Mapping[str, Any]

_RESTARTS = 2


def text(source: Record, name: str) -> str:
    value = source.get(name)
    return str(value) if type(value) in (str, int) else ""


def texts(source: Record, name: str) -> list[str]:
    values = source.get(name)
    return [each for each in values if each and isinstance(each, str)] if isinstance(values, list) else []


def record(source: Record, name: str) -> Record:
    value = source.get(name)
    return value if isinstance(value, dict) else {}


def records(source: Record, name: str) -> list[Record]:
    values = source.get(name)
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def moment(value: str) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(value)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def pages(fetch: Callable[[str | None], Record]) -> Iterator[Record]:
    """Every page, past short and empty ones. A rejected token starts again, so pages may repeat."""
    for _ in range(_RESTARTS + 1):
        page, used = fetch(None), set()
        while True:
            yield page
            token = text(page, "nextPageToken")
            if not token:
                return
            if token in used:
                raise PassingError("the pages of a listing never end")
            used.add(token)
            try:
                page = fetch(token)
            except RefusedError as refusal:
                if refusal.status not in (400, 404, 410):
                    raise
                break
    raise PassingError("Google kept rejecting its own page tokens")
