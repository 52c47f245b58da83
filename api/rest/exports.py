"""Exports for the token's own reader, as zip files."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import StreamingResponse

from answers.reader_service import ReaderService
from api.auth.bearer import Caller
from schema.api import exports
from schema.errors import ForbiddenError, TooOftenError
from services.exports import destinations, topic, vault
from services.exports.audit_entries import WithdrawnError
from services.exports.fine_tuning import write_files
from store.acl import access

# Each holds a connection and a core for as long as it takes to read a whole wiki.
MAX_AT_ONCE, RETRY_SECONDS = 2, 10
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"application/zip": {}}},
    409: {"description": "A source was deleted or closed meanwhile. Ask again."},
}
router = APIRouter(prefix="/exports", tags=["exports"], default_response_class=Response, responses=_RESPONSES)
_exporting: set[str | None] = set()
_lock = threading.Lock()


@router.get("/vault")
def whole(desk: Caller, wanted: Annotated[exports.Vault, Query()]) -> Response:
    """Every page that you can read, as an Obsidian vault."""
    return _download(desk, "vault", partial(vault.export, desk, wanted))


@router.get("/topic")
def focused(desk: Caller, wanted: Annotated[exports.Topic, Query()]) -> Response:
    """The pages on one topic, as a small vault."""
    return _download(desk, "topic", partial(topic.export, desk, wanted))


@router.get("/tuning")
def tuning(desk: Caller, wanted: Annotated[exports.Tuning, Query()]) -> Response:
    """Questions with cited answers in OpenAI's chat format, split by page."""
    with desk.store.reading() as db:
        if wanted.include_never_send and not access.is_admin(db, desk.reader):
            raise ForbiddenError("Only an admin may include the sources that are kept from models.")
    return _download(desk, "tuning", partial(write_files.export, desk, wanted))


def _download(desk: ReaderService, name: str, export: Callable[[destinations.Write], object]) -> Response:
    """Whole and logged before any is sent, so a slow client holds neither a turn nor a connection."""
    with _turn(desk.reader.email), ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        try:
            with destinations.archive(file) as write:
                export(write)
        except WithdrawnError as error:
            raise HTTPException(409, str(error)) from None
        stack.pop_all()
    headers = {"Content-Disposition": f'attachment; filename="{name}.zip"', "Content-Length": str(file.tell())}
    return StreamingResponse(_sent(file), 200, headers, "application/zip")


@contextmanager
def _turn(person: str | None) -> Iterator[None]:
    with _lock:
        if person in _exporting or len(_exporting) >= MAX_AT_ONCE:
            whose = "An export of yours is" if person in _exporting else "Other exports are"
            raise TooOftenError(f"{whose} being made. Try again in {RETRY_SECONDS} s.", RETRY_SECONDS)
        _exporting.add(person)
    try:
        yield
    finally:
        _exporting.remove(person)


def _sent(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 16):
            yield chunk
