"""How often one person, or one address that has not signed in, may call. Each process counts for itself."""

import math
import threading
import time
from collections import OrderedDict
from typing import Literal

from schema.errors import TooOftenError
from schema.settings import Settings

Kind = Literal["request", "question", "sign-in"]
SIGN_INS, MAX_CALLERS = 30, 100_000


class RateLimits:
    """A minute's worth may come at once, and is earned back evenly."""

    def __init__(self, settings: Settings) -> None:
        self._rates: dict[Kind, int] = {
            "request": settings.requests_per_minute,
            "question": settings.questions_per_minute,
            "sign-in": SIGN_INS,
        }
        self._clear_at: OrderedDict[tuple[Kind, str], float] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, kind: Kind, caller: str) -> None:
        now, rate = time.monotonic(), self._rates[kind]
        with self._lock:
            clear_at = max(self._clear_at.get((kind, caller), now), now) + 60 / rate
            if (excess := clear_at - now - 60) > 1e-6:
                seconds = math.ceil(excess)
                raise TooOftenError(f"That is more than {rate:,} {kind}s a minute. Try again in {seconds} s.", seconds)
            self._clear_at[kind, caller] = clear_at
            self._clear_at.move_to_end((kind, caller))
            if len(self._clear_at) > MAX_CALLERS:
                self._clear_at.popitem(last=False)
