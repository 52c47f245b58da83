"""Checks that workers run, and that syncs, erasures and pushes succeed."""

import os
import re
import shlex
import shutil

from services.doctor.findings import FindingStream, failure, ok, warning
from services.sources.source_status import SourceStatus, source_status
from store.acl import expiry
from store.db import Connection, session
from store.db.database import LEADER
from store.git import remotes
from store.monitoring import diagnostics
from store.sources import sources
from text.plurals import counted, span

OVERDUE_SECONDS = 3600


def worker(db: Connection) -> FindingStream:
    if session.is_locked(db, LEADER):
        yield ok("A worker runs the schedule.")
    else:
        yield warning(
            "No worker runs, so the wikis change only at `bible build`.", "Run `bible serve` or `bible worker`."
        )


def syncs(db: Connection) -> FindingStream:
    running = [source for source in sources.active(db) if not source.paused]
    faults = [fault for source in running for fault in _faults(source_status(db, source, None))]
    yield from faults or [ok(f"No fault is known in {counted(len(running), 'running source')}.")]
    for source in sources.active(db):
        if source.paused and (trusted := expiry.of_source(db, source.id)):
            resume = f"Resume it with `bible source resume {shlex.quote(source.name)}`."
            yield warning(f"The source {source.name} is paused. {trusted.warning}", resume)


def _faults(source: SourceStatus) -> FindingStream:
    name, test = f"The source {source.name}", f"`bible source test {shlex.quote(source.name)}`"
    if source.kind in ("folder", "slack-export") and not os.access(source.location, os.R_OK):
        yield failure(
            f"{name} is missing here, or cannot be read.",
            f"Mount {source.location} at that path for every worker, or drop it with `bible source remove`.",
        )
    elif source.error:
        yield failure(f"{name} failed its last sync: {source.error}", f"Check it with {test}.")
    elif source.state == "incomplete":
        yield warning(
            f"{name} was not read in full.", "`bible status` says what was missed; `bible build` tries again."
        )
    for alert in source.alerts:
        yield warning(f"{name}: {alert}", f"Check it with {test}.")
    if waiting := sum(skip.count for skip in source.skipped if "need LibreOffice" in skip.reason):
        yield warning(
            f"{name} has {counted(waiting, 'file')} in an old format.", "Install LibreOffice for the workers."
        )


def erasures(db: Connection) -> FindingStream:
    for erasure in diagnostics.unfinished_erasures(db):
        yield (failure if erasure.age_seconds >= OVERDUE_SECONDS else warning)(
            f"Erasure {erasure.id} is unfinished after {span(erasure.age_seconds)}, so its items may remain on disk.",
            "A worker or `bible build` finishes it; if one runs, see its log.",
        )


def pushes(db: Connection) -> FindingStream:
    for remote in remotes.all_remotes(db):
        name = f"The remote of {remote.team}"
        holds_erased = remotes.repo_status(db, remote.team_id).remote_holds_erased
        if re.match(r"ssh://|[^/]+:(?!//)", remote.url) and not shutil.which("ssh"):
            yield failure(
                f"{name} is reached over ssh, which is not on PATH.", "Install an ssh client for the workers."
            )
        if remote.error:
            cause = re.sub(r"://[^/\s]*@", "://", remote.error)
            erased = " It still holds what was erased." if holds_erased else ""
            yield failure(
                f"{name} failed its last push: {cause}{erased}",
                "Fix the cause, or set the remote again with `bible team remote`.",
            )
        elif holds_erased:
            yield warning(f"{name} still holds what was erased.", "A worker or `bible build` pushes the new history.")
        else:
            yield ok(f"{name} has no failed push.")
