"""Runs a callback, which writes the ledger, right after a transaction that stored a decision has committed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import DictRow

from store.db import Connection


class _NotifyingConnection(psycopg.Connection[DictRow]):
    has_decision = False
    after_decision: Callable[[Connection], None]

    @contextmanager
    def transaction(
        self, savepoint_name: str | None = None, force_rollback: bool = False
    ) -> Iterator[psycopg.Transaction]:
        with super().transaction(savepoint_name, force_rollback) as transaction:
            yield transaction
        if self.has_decision and self.info.transaction_status == TransactionStatus.IDLE:
            self.has_decision = False
            self.after_decision(self)


def connection_class(after_decision: Callable[[Connection], None]) -> type[Connection]:
    return type("Connection", (_NotifyingConnection,), {"after_decision": staticmethod(after_decision)})


def mark_decision(db: Connection) -> None:
    """Call it inside the transaction that stores the decision."""
    if isinstance(db, _NotifyingConnection):
        db.has_decision = True
