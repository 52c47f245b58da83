"""Records what each model call cost, and stops compiling when the daily budget is spent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from inference.llm.tokens import Usage
from schema.errors import BudgetError
from schema.logs import Public
from schema.settings import Endpoint
from store.db.database import Store
from store.llm import llm_calls


class Meter:
    def __init__(self, store: Store, *, budgeted: bool) -> None:
        self._store, self._budgeted = store, budgeted
        self._lock = threading.Lock()
        self._underway: list[tuple[int, float]] = []

    @contextmanager
    def call(self, endpoint: Endpoint, step: str, tokens: int) -> Iterator[Callable[[Usage], None]]:
        """Wraps a call that sends about `tokens`. Yields a function to call with the real usage."""

        def spent(usage: Usage) -> None:
            cost = endpoint.cost(usage.sent, usage.received)
            with self._store.pool.connection() as db:
                llm_calls.add_spend(db, model=endpoint.model, step=step, cost=cost, **asdict(usage))

        share = tokens, endpoint.cost(tokens, 0) or 0
        with self._lock:
            self._check([*self._underway, share])
            self._underway.append(share)
        try:
            yield spent
        finally:
            with self._lock:
                self._underway.remove(share)

    def _check(self, shares: list[tuple[int, float]]) -> None:
        settings = self._store.settings
        if not self._budgeted or (settings.daily_budget is None and settings.daily_tokens is None):
            return
        with self._store.pool.connection() as db:
            today = llm_calls.spent(db, today=True)
        tokens = today.sent + today.received + sum(tokens for tokens, _ in shares)
        cost = (today.cost or 0) + sum(cost for _, cost in shares)
        for name, used, limit in (("BUDGET", cost, settings.daily_budget), ("TOKENS", tokens, settings.daily_tokens)):
            if limit is not None and used > limit:
                raise BudgetError(
                    Public(
                        f"Today's budget is spent (BIBLE_DAILY_{name} is {limit:,}). Build again after midnight UTC."
                    )
                )
