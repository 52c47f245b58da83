"""Identifies the caller by their API token. A route reaches content only through that caller's `ReaderService`."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from schema.errors import ForbiddenError
from services.admin.context import AdminContext
from store.acl import access
from store.db import Connection
from store.db.database import Store
from store.people import tokens

# Each admin or compliance request keeps a connection, and jobs may keep 12 of the pool's 20.
MAX_ADMIN_REQUESTS = 6
_SCHEME = HTTPBearer(auto_error=False, description="A token from `bible token create EMAIL`.")


def identify(request: Request) -> ReaderService | None:
    """Runs before the route is chosen, so that a stranger learns nothing from any other error."""
    if not (token := _token(request)):
        return None
    store: Store = request.app.state.store
    with store.reading() as db:
        reader = tokens.authenticate(db, token)
    return reader_service_of(request, reader) if reader else None


def why_refused(request: Request) -> str:
    """What to tell a caller whom `identify` did not recognize."""
    store: Store = request.app.state.store
    if token := _token(request):
        with store.reading() as db:
            if reason := tokens.why_paused(db, store.settings, token):
                return reason
    return "Send `Authorization: Bearer TOKEN`, with a current token from `bible token create EMAIL`."


def _token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def reader_service_of(request: Request, reader: access.Reader) -> ReaderService:
    models: SearchModels = request.app.state.models
    return ReaderService(
        store=request.app.state.store, reader=reader, load_models=lambda: models, progress=models.progress
    )


def _caller(request: Request, _: Annotated[object, Depends(_SCHEME)]) -> ReaderService:
    caller: ReaderService = request.state.caller
    return caller


Caller = Annotated[ReaderService, Depends(_caller)]


async def _admin_slot(request: Request) -> AsyncIterator[None]:
    """An admin request keeps its connection while it waits for a thread, so too many at once would deadlock."""
    async with request.app.state.admin_slots:
        yield


AdminSlot = Annotated[None, Depends(_admin_slot)]


@contextmanager
def _with_role(
    caller: ReaderService, has_role: Callable[[Connection, access.Reader], bool], role: str
) -> Iterator[AdminContext]:
    with caller.store.pool.connection() as db:
        if not has_role(db, caller.reader):
            raise ForbiddenError(f"This needs the {role} role.")
        yield AdminContext(store=caller.store, db=db, reader=caller.reader)


def admin_context(caller: Caller, _: AdminSlot) -> Iterator[AdminContext]:
    with _with_role(caller, access.is_admin, "admin") as admin:
        yield admin


def compliance_context(caller: Caller, _: AdminSlot) -> Iterator[AdminContext]:
    with _with_role(caller, access.is_compliance, "compliance or the admin") as staff:
        yield staff


Admin = Annotated[AdminContext, Depends(admin_context)]
Compliance = Annotated[AdminContext, Depends(compliance_context)]
