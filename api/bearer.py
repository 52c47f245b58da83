"""Gives a route the desk of its token's reader, which is its only way to any data."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from answers.desk import Desk
from answers.rankers import Models
from store import tokens
from store.database import Store

_SCHEME = HTTPBearer(auto_error=False, description="A token from `bible token create EMAIL`.")


def identify(request: Request) -> Desk | None:
    """Runs before the route is even chosen, so that a stranger learns nothing from any other error."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    store: Store = request.app.state.store
    models: Models = request.app.state.models
    with store.reading() as db:
        reader = tokens.bearer(db, token.strip())
    return Desk(store=store, reader=reader, load_models=lambda: models, progress=models.progress) if reader else None


def _caller(request: Request, _: Annotated[object, Depends(_SCHEME)]) -> Desk:
    caller: Desk = request.state.caller
    return caller


Caller = Annotated[Desk, Depends(_caller)]
