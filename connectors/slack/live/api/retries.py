"""Which of Slack's errors pass, and how long to wait for that."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_BACKOFF = (0.5, 1, 2, 4)
_THROTTLINGS = 100
_LONGEST_WAIT = 3600
_THROTTLED = frozenset({"ratelimited", "rate_limited"})
_PASSING = frozenset(
    {
        "fatal_error",
        "http_408",
        "internal_error",
        "request_timeout",
        "service_unavailable",
        "unreachable",
        "unreadable_reply",
    }
)
# The server, or the workspace's plan, has no such thing.
_ABSENT = frozenset(
    {
        "http_404",
        "http_405",
        "http_501",
        "not_implemented",
        "paid_only",
        "paid_teams_only",
        "plan_upgrade_required",
        "unknown_method",
    }
)


class CallError(Exception):
    """One call failed. The message holds no token, name or text, so anyone may see it."""

    def __init__(self, method: str, code: str, *, needed: str = "", retry_after: str | None = None) -> None:
        lacking = f"Slack refused {method}: the token lacks the scope {needed}"
        super().__init__(lacking if needed and code == "missing_scope" else f"{method} failed ({code})")
        self.method, self.code, self.retry_after = method, code, retry_after

    @property
    def absent(self) -> bool:
        return self.code in _ABSENT

    @property
    def transient(self) -> bool:
        return not self.absent and (self.code in _PASSING | _THROTTLED or self.code.startswith("http_5"))


def refusal(method: str, status: int, retry_after: str | None) -> CallError:
    return CallError(method, "ratelimited" if status == 429 else f"http_{status}", retry_after=retry_after)


def retrying(attempt: Callable[[], T], sleep: Callable[[float], None]) -> T:
    pauses, throttlings = iter(_BACKOFF), 0
    while True:
        try:
            return attempt()
        except CallError as error:
            if error.code in _THROTTLED and throttlings < _THROTTLINGS:
                throttlings += 1
                pause = _asked(error.retry_after, default=min(throttlings, 30))
            elif not error.transient or error.code in _THROTTLED or not (pause := next(pauses, 0)):
                raise
        sleep(pause)


def _asked(retry_after: str | None, *, default: float) -> float:
    try:
        asked = float(retry_after or "")
    except ValueError:
        return default
    return min(asked, _LONGEST_WAIT) if asked >= 0 else default
