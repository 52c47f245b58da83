"""Gives a route the desk of its token's reader, which is its only way to any source's content."""

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from jobs import queue
from schema.errors import ForbiddenError
from store.acl import access
from store.db import Connection
from store.db.database import Store
from store.people import tokens

# Jobs may keep 12 of the pool's 20 connections.
MAX_CONSOLES = 6
_SCHEME = HTTPBearer(auto_error=False, description="A token from `bible token create EMAIL`.")


def identify(request: Request) -> ReaderService | None:
    """Runs before the route is even chosen, so that a stranger learns nothing from any other error."""
    if not (token := _token(request)):
        return None
    store: Store = request.app.state.store
    with store.reading() as db:
        reader = tokens.bearer(db, token)
    return reader_service_of(request, reader) if reader else None


def refusal(request: Request) -> str:
    """What to tell someone whom `identify` did not know."""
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


@dataclass(frozen=True, kw_only=True)
class AdminContext:
    """A request of an admin, or of compliance staff."""

    store: Store
    db: Connection
    reader: access.Reader

    @property
    def actor(self) -> str:
        return str(self.reader.email)

    def recompile(self) -> None:
        queue.enqueue(self.db, "index")
        queue.enqueue(self.db, "compile")


async def _turn(request: Request) -> AsyncIterator[None]:
    """A console keeps its connection while it waits for a thread. With all kept so, no thread would ever get one."""
    async with request.app.state.consoles:
        yield


Turn = Annotated[None, Depends(_turn)]


def _console(
    may: Callable[[Connection, access.Reader], bool], refusal: str
) -> Callable[[ReaderService, None], Iterator[AdminContext]]:
    def opened(desk: Caller, _: Turn) -> Iterator[AdminContext]:
        with desk.store.pool.connection() as db:
            if not may(db, desk.reader):
                raise ForbiddenError(refusal)
            yield AdminContext(store=desk.store, db=db, reader=desk.reader)

    return opened


console = _console(access.is_admin, "This needs the admin role.")
Admin = Annotated[AdminContext, Depends(console)]

compliance_console = _console(access.is_compliance, "This needs the compliance or the admin role.")
Compliance = Annotated[AdminContext, Depends(compliance_console)]
