"""Gives a route the desk of its token's reader, which is its only way to any data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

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


def _caller(request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_SCHEME)]) -> _Caller:
    store: Store = request.app.state.store
    if given:
        with store.reading() as db:
            if reader := tokens.bearer(db, given.credentials):
                return _Caller(store=store, models=request.app.state.models, reader=reader)
    detail = "Send `Authorization: Bearer TOKEN`, with a current token from `bible token create EMAIL`."
    raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


Caller = Annotated[_Caller, Depends(_caller)]
