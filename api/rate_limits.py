"""Limits the calls of one person, or of one IP address that has not signed in. Each process counts for itself."""

import math
import threading
import time
from collections import OrderedDict
from typing import Literal

from schema.errors import RateLimitedError
from schema.settings import Settings

Kind = Literal["request", "question", "sign-in"]
SIGN_INS, MAX_CALLERS = 30, 100_000


class RateLimits:
    """A token bucket for each caller: a minute's allowance can be used at once, and it refills evenly."""

    def __init__(self, settings: Settings) -> None:
        self._rates: dict[Kind, int] = {
            "request": settings.requests_per_minute,
            "question": settings.questions_per_minute,
            "sign-in": SIGN_INS,
        }
        self._full_at: OrderedDict[tuple[Kind, str], float] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, kind: Kind, caller: str) -> None:
        """Counts one call. Raises TooOftenError if the caller's allowance is used up."""
        now, rate = time.monotonic(), self._rates[kind]
        with self._lock:
            full_at = max(self._full_at.get((kind, caller), now), now) + 60 / rate
            if (excess := full_at - now - 60) > 1e-6:
                seconds = math.ceil(excess)
                raise RateLimitedError(
                    f"That is more than {rate:,} {kind}s a minute. Try again in {seconds} s.", seconds
                )
            self._full_at[kind, caller] = full_at
            self._full_at.move_to_end((kind, caller))
            if len(self._full_at) > MAX_CALLERS:
                self._full_at.popitem(last=False)
