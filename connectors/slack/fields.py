"""Reads Slack's JSON, in which any field may be absent, null or of another type."""

import re
from typing import Any

Record = dict[str, Any]

# Terminal colours from build bots, control characters, and the half of a surrogate pair that Slack
# leaves where it cuts text short.
_UNSTORABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_TS = re.compile(r"[0-9]{1,10}(\.[0-9]+)?")


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def records(value: object) -> list[Record]:
    return [entry for entry in array(value) if isinstance(entry, dict)]


def string(*values: object) -> str:
    """The first value that is text and not blank."""
    for value in values:
        if isinstance(value, str) and (text := value if value.isprintable() else _UNSTORABLE.sub("", value)).strip():
            return text
    return ""


def one_line(*values: object) -> str:
    return " ".join(string(*values).split())


def flag(value: object) -> bool:
    return value.strip().lower() not in ("", "0", "false") if isinstance(value, str) else bool(value)


def timestamp(value: object) -> str:
    """A message's `ts` as the string that identifies it, or empty if it is not usable."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < 1e10:
        return f"{value:.6f}"
    text = string(value).strip()
    return text if _TS.fullmatch(text) and float(text) > 0 else ""


def seconds(value: object) -> float:
    """A time since the epoch, or 0. A channel's `updated` is in milliseconds, all others in seconds."""
    try:
        number = float(str(value))
    except ValueError:
        return 0
    if number > 1e11:
        number /= 1000
    return number if 0 < number < 1e10 else 0
