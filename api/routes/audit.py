"""The audit log, for compliance staff and admins."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from api.bearer import Compliance
from jobs.audit import grant, uses
from jobs.audit.log import Log
from schema import audit as shapes
from store import audit, checkpoints

router = APIRouter(prefix="/compliance", tags=["compliance"])


@router.get("/audit")
def entries(staff: Compliance, wanted: Annotated[shapes.Window, Query()]) -> shapes.Entries:
    """The log, newest first. Questions, and names that you cannot read, need the grant."""
    viewer = grant.viewer(staff.db, staff.reader, "audit.list")
    return Log(staff.db, viewer, wanted).window(wanted.cursor, wanted.limit)


@router.get("/audit/export", response_class=Response)
def export(staff: Compliance, wanted: Annotated[shapes.Filter, Query()]) -> Response:
    """All the matching entries, as JSON Lines."""
    log = Log(staff.db, grant.viewer(staff.db, staff.reader, "audit.export"), wanted)
    audit.record(staff.db, staff.actor, "audit.export")
    # Whole before any is sent, so that a failure cannot pass for the log's end. It may not fit in memory.
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        file.writelines(line.encode() for line in log.lines())
        stack.pop_all()
    headers = {"Content-Disposition": 'attachment; filename="audit.jsonl"'}
    return StreamingResponse(_chunks(file), 200, headers, "application/jsonl")


@router.get("/uses")
def used(staff: Compliance, origin: Annotated[shapes.Origin, Query()]) -> shapes.Uses:
    """The current pages, saved answers and logged answers that used an item, or anything of a source."""
    return uses.find(staff.db, grant.viewer(staff.db, staff.reader, "audit.uses"), origin)


@router.post("/checkpoints")
def checkpoint(staff: Compliance) -> shapes.Checkpoint:
    """Signs where both hash chains end now. Keep it elsewhere, for `bible verify --checkpoint`."""
    return checkpoints.make(staff.db, staff.store.settings, staff.actor)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 16), b"")
