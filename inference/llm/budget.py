"""Records what each model call cost, and refuses one beyond the daily budget or a question's caps."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from inference.llm.tokens import Usage
from schema.errors import BudgetError, TokenCapError
from schema.logs import Public
from schema.settings import Endpoint
from store.db.database import Store
from store.llm import llm_calls


class Meter:
    def __init__(self, store: Store, *, budgeted: bool) -> None:
        self._store, self._budgeted = store, budgeted
        self.calls, self.tokens = 0, 0
        self._lock = threading.Lock()
        self._underway: list[tuple[int, float]] = []

    @contextmanager
    def call(self, endpoint: Endpoint, step: str, tokens: int) -> Iterator[Callable[[Usage], None]]:
        """Wraps a call that sends about `tokens`. Yields a function to call with the real usage."""

        share = tokens, endpoint.cost(tokens, 0) or 0
        with self._lock:
            self._check([*self._underway, share])
            self._underway.append(share)
        try:
            yield partial(self._record, endpoint, step)
        finally:
            with self._lock:
                self._underway.remove(share)

    def _record(self, endpoint: Endpoint, step: str, usage: Usage) -> None:
        with self._lock:
            self.calls += 1
            self.tokens += usage.sent + usage.received
        cost = endpoint.cost(usage.sent, usage.received)
        with self._store.pool.connection() as db:
            llm_calls.add_spend(db, model=endpoint.model, step=step, cost=cost, **asdict(usage))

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


class QuestionMeter(Meter):
    """Applies the caps on one question and on its asker's day. A reply under way may exceed them."""

    def __init__(self, store: Store, asker: str | None) -> None:
        super().__init__(store, budgeted=False)
        self._asker = asker

    @property
    def tokens_left(self) -> int:
        return max(0, min(self._left_for_question(), self._left_today()))

    def _left_for_question(self) -> int:
        return self._store.settings.question_tokens - self.tokens

    def _left_today(self) -> int:
        if self._asker is None:
            return sys.maxsize
        with self._store.pool.connection() as db:
            return self._store.settings.person_daily_tokens - llm_calls.person_tokens(db, self._asker)

    def _record(self, endpoint: Endpoint, step: str, usage: Usage) -> None:
        super()._record(endpoint, step, usage)
        if self._asker is not None:
            with self._store.pool.connection() as db:
                llm_calls.add_person_tokens(db, self._asker, usage.sent + usage.received)

    def _check(self, shares: list[tuple[int, float]]) -> None:
        needed = sum(tokens for tokens, _ in shares)
        if needed > self._left_today():
            raise TokenCapError(Public("You have reached today's limit on using the model. It resets at midnight UTC."))
        if needed > self._left_for_question():
            raise TokenCapError(Public("This question reached its limit on using the model. Try a narrower one."))
