"""Says which of Slack's errors are transient, and retries those."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential

T = TypeVar("T")

_RETRIES, _RATE_LIMIT_RETRIES = 4, 100
_MAX_WAIT_SECONDS = 3600
_RATE_LIMITED = frozenset({"ratelimited", "rate_limited"})
_TRANSIENT = frozenset(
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
_UNSUPPORTED = frozenset(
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
    def is_unsupported(self) -> bool:
        return self.code in _UNSUPPORTED

    @property
    def transient(self) -> bool:
        return not self.is_unsupported and (self.code in _TRANSIENT | _RATE_LIMITED or self.code.startswith("http_5"))


def http_error(method: str, status: int, retry_after: str | None) -> CallError:
    return CallError(method, "ratelimited" if status == 429 else f"http_{status}", retry_after=retry_after)


def retrying(attempt: Callable[[], T], sleep: Callable[[float], None]) -> T:
    """Retries a transient failure a few times. Rate limits are normal, so waiting for one uses up no retry."""
    after_failure = Retrying(
        retry=retry_if_exception(_is_transient_failure),
        wait=wait_exponential(multiplier=0.5),
        stop=stop_after_attempt(1 + _RETRIES),
        sleep=sleep,
        reraise=True,
    )
    after_rate_limit = after_failure.copy(
        retry=retry_if_exception(_is_rate_limit),
        wait=_rate_limit_wait,
        stop=stop_after_attempt(1 + _RATE_LIMIT_RETRIES),
    )
    return after_failure(lambda: after_rate_limit(attempt))


def _is_rate_limit(error: BaseException) -> bool:
    return isinstance(error, CallError) and error.code in _RATE_LIMITED


def _is_transient_failure(error: BaseException) -> bool:
    return isinstance(error, CallError) and error.transient and not _is_rate_limit(error)


def _rate_limit_wait(state: RetryCallState) -> float:
    """What Retry-After asks for, or else one second more each time."""
    error = state.outcome.exception() if state.outcome else None
    with suppress(ValueError):
        if isinstance(error, CallError) and (seconds := float(error.retry_after or "")) >= 0:
            return min(seconds, _MAX_WAIT_SECONDS)
    return min(state.attempt_number, 30)
