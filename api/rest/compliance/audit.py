"""The audit log, for compliance staff and admins."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from api.auth.bearer import Compliance
from schema.api import audit
from services.audit import grant, item_uses
from services.audit.read_log import Log
from store.audit import audit_log, checkpoints

router = APIRouter(prefix="/compliance", tags=["compliance"])


@router.get("/audit")
def entries(staff: Compliance, wanted: Annotated[audit.Window, Query()]) -> audit.Entries:
    """The log, newest first. Questions, and names that you cannot read, need the grant."""
    viewer = grant.viewer(staff.db, staff.reader, "audit.list")
    return Log(staff.db, viewer, wanted).window(wanted.cursor, wanted.limit)


@router.get("/audit/export", response_class=Response)
def export(staff: Compliance, wanted: Annotated[audit.Filter, Query()]) -> Response:
    """All the matching entries, as JSON Lines."""
    log = Log(staff.db, grant.viewer(staff.db, staff.reader, "audit.export"), wanted)
    audit_log.record(staff.db, staff.actor, "audit.export")
    # Whole before any is sent, so that a failure cannot pass for the log's end. It may not fit in memory.
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        file.writelines(line.encode() for line in log.lines())
        stack.pop_all()
    headers = {"Content-Disposition": 'attachment; filename="audit.jsonl"'}
    return StreamingResponse(_chunks(file), 200, headers, "application/jsonl")


@router.get("/uses")
def used(staff: Compliance, origin: Annotated[audit.Origin, Query()]) -> audit.Uses:
    """The current pages, saved answers and logged answers that used an item, or anything of a source."""
    return item_uses.find(staff.db, grant.viewer(staff.db, staff.reader, "audit.uses"), origin)


@router.post("/checkpoints")
def checkpoint(staff: Compliance) -> audit.Checkpoint:
    """Signs where both hash chains end now. Keep it elsewhere, for `bible verify --checkpoint`."""
    return checkpoints.make(staff.db, staff.store.settings, staff.actor)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 16), b"")
