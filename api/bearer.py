"""Gives a route the desk of its token's reader, which is its only way to any data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from answers.desk import Desk
from answers.search import Models
from store import tokens
from store.access import Reader
from store.database import Store

_SCHEME = HTTPBearer(auto_error=False, description="A token from `bible token create EMAIL`.")


@dataclass(frozen=True, kw_only=True)
class _Caller:
    store: Store
    models: Models
    reader: Reader

    @contextmanager
    def desk(self) -> Iterator[Desk]:
        # Opened in the route's own thread: a connection held while waiting for one could starve the pool.
        with self.store.reading() as db:
            yield Desk(db=db, settings=self.store.settings, models=self.models, reader=self.reader)


def identify(request: Request) -> _Caller | None:
    """Runs before the route is even chosen, so that a stranger learns nothing from any other error."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    store: Store = request.app.state.store
    with store.reading() as db:
        reader = tokens.bearer(db, token.strip())
    return _Caller(store=store, models=request.app.state.models, reader=reader) if reader else None


def _caller(request: Request, _: Annotated[object, Depends(_SCHEME)]) -> _Caller:
    caller: _Caller = request.state.caller
    return caller


Caller = Annotated[_Caller, Depends(_caller)]
