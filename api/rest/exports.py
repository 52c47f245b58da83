"""The routes that export what the caller can read, as zip files."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from answers.reader_service import ReaderService
from api import downloads
from api.auth.bearer import Caller
from schema.api import exports
from schema.errors import ForbiddenError, RateLimitedError
from services.exports import destinations, topic, vault
from services.exports.audit_entries import WithdrawnError
from services.exports.fine_tuning import write_files
from store.acl import access

# Each holds a connection and a core for as long as it takes to read a whole wiki.
MAX_AT_ONCE, RETRY_SECONDS = 2, 10
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"application/zip": {}}},
    409: {"description": "A source was deleted or restricted during the export. Try again."},
}
router = APIRouter(prefix="/exports", tags=["exports"], default_response_class=Response, responses=_RESPONSES)
_exporting: set[str | None] = set()
_lock = threading.Lock()


@router.get("/vault")
def whole(caller: Caller, options: Annotated[exports.Vault, Query()]) -> Response:
    """Downloads every page that you can read, as an Obsidian vault."""
    return _download(caller, "vault", partial(vault.export, caller, options))


@router.get("/topic")
def focused(caller: Caller, options: Annotated[exports.Topic, Query()]) -> Response:
    """Downloads the pages about one topic, as a small vault."""
    return _download(caller, "topic", partial(topic.export, caller, options))


@router.get("/tuning")
def tuning(caller: Caller, options: Annotated[exports.Tuning, Query()]) -> Response:
    """Downloads questions with cited answers in OpenAI's chat format, split by page into training and test files."""
    with caller.store.reading() as db:
        if options.include_never_send and not access.is_admin(db, caller.reader):
            raise ForbiddenError("Only an admin may include the sources that are kept from models.")
    return _download(caller, "tuning", partial(write_files.export, caller, options))


def _download(caller: ReaderService, name: str, export: Callable[[destinations.Write], object]) -> Response:
    """Writes and logs the whole export before sending it, so a slow client holds neither a slot nor a connection."""
    with _export_slot(caller.reader.email), ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        try:
            with destinations.archive(file) as write:
                export(write)
        except WithdrawnError as error:
            raise HTTPException(409, str(error)) from None
        stack.pop_all()
    return downloads.attachment(file, f"{name}.zip", "application/zip")


@contextmanager
def _export_slot(person: str | None) -> Iterator[None]:
    with _lock:
        if person in _exporting or len(_exporting) >= MAX_AT_ONCE:
            whose = "An export of yours is" if person in _exporting else "Other exports are"
            raise RateLimitedError(f"{whose} being made. Try again in {RETRY_SECONDS} s.", RETRY_SECONDS)
        _exporting.add(person)
    try:
        yield
    finally:
        _exporting.remove(person)
