"""Has the model read and link the units that wait for it. Whatever it fails on stays as it was, and pending."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from compiler import batches, pipeline
from compiler.llm import extract_claims, judge, link_claims
from compiler.parse import originals
from inference import embedder
from inference.llm.gateway import Gateway
from schema.conventions import Conventions
from schema.derived import Extraction
from schema.errors import ModelError, ReplyError, UnavailableError
from schema.parsed_texts import Unit
from schema.progress import Progress
from schema.settings import Settings
from store.acl import access
from store.db import Connection, DatabaseUnavailableError, session
from store.db.database import changing_items
from store.db.queries import column, rows, run, value
from store.raw import parsed
from store.raw.parsed import CurrentItem
from store.wiki import conventions
from text.words import readable


@dataclass(frozen=True, kw_only=True)
class PendingUnit:
    id: int
    members: list[CurrentItem]
    unit: Unit


def fingerprint(gateway: Gateway, schema: Conventions) -> str:
    return gateway.fingerprint(extract_claims.instructions(schema), judge.instructions())


def unread(
    db: Connection, settings: Settings, gateway: Gateway, schema: Conventions, progress: Progress
) -> Iterator[PendingUnit]:
    reading = fingerprint(gateway, schema)
    scope = access.outbound(db, settings).parameters
    for unit in progress.track(column(db, "readings.unread", reading=reading, **scope), "Reading"):
        if gateway.halted:
            return
        members = parsed.current(db, "pending_work.members", unit=unit, parser=originals.VERSION)
        if members and _sendable(db, [unit], scope):
            yield PendingUnit(id=unit, members=members, unit=batches.load(db, members))


def read_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    schema = conventions.current(db)
    reading = fingerprint(gateway, schema)

    def read(task: tuple[PendingUnit, str | None]) -> Extraction:
        try:
            return extract_claims.read(gateway, schema, task[0].unit, batches.extract(task[0].unit), task[1])
        except (ModelError, DatabaseUnavailableError):
            raise
        except Exception as error:  # a fault on one unit must not hold back the others, or any retraction
            raise ReplyError(f"The compiler failed on it ({type(error).__name__}); please report this.") from error

    tasks = (
        (each, value(db, "readings.previous_text", item=each.members[0].item_id))
        for each in unread(db, settings, gateway, schema, progress)
    )
    for (waiting, _), outcome in gateway.each(read, tasks):
        if isinstance(outcome, ModelError):
            _set_back(db, waiting.id, outcome)
            continue
        texts = [claim.text for claim, _ in outcome.claims if claim.portable and outcome.by_model]
        vectors = embedder.load(settings, progress).embed_all([readable(text) for text in texts]) if texts else []
        with changing_items(db):
            if not _sendable(db, [waiting.id], {"open_to": None}):
                continue
            unit = pipeline.save(db, waiting.members, waiting.unit, outcome, dict(zip(texts, vectors, strict=True)))
            run(db, "readings.mark_read", unit=unit, reading=reading, linkable=bool(texts or outcome.entities))


def link_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    scope: dict[str, Any] = access.outbound(db, settings).parameters | {"all": [*access.reader(db, None).principals]}

    def tasks() -> Iterator[tuple[int, list[link_claims.Pair]]]:
        for unit in progress.track(rows(db, "readings.unlinked", **scope), "Reconciling"):
            if gateway.halted:
                return
            with db.transaction():
                session.read_snapshot(db)
                found = link_claims.candidates(db, unit, scope) if _sendable(db, [unit["unit"]], scope) else None
            if found is not None:
                yield unit["unit"], found

    for (unit, _), outcome in gateway.each(lambda task: link_claims.decide(gateway, task[1]), tasks()):
        if isinstance(outcome, ModelError):
            _set_back(db, unit, outcome)
            continue
        with changing_items(db):
            if not _sendable(db, {unit, *(each.link.other[0] for each in outcome)}, scope):
                continue
            run(db, "readings.drop_links", unit=unit)
            run(
                db,
                "readings.add_links",
                unit=unit,
                kinds=[each.kind for each in outcome],
                owns=[each.link.one[1] for each in outcome],
                units=[each.link.other[0] for each in outcome],
                positions=[each.link.other[1] for each in outcome],
                relations=[each.link.relation for each in outcome],
                pooled=[each.circle == 0 for each in outcome],
            )
            run(db, "readings.mark_linked", unit=unit)


def _sendable(db: Connection, units: Collection[int], scope: Mapping[str, Any]) -> bool:
    """Syncs go on while the model works, so a unit may have gone or closed since it was listed."""
    return bool(value(db, "readings.still_sendable", units=list(units), **scope))


def _set_back(db: Connection, unit: int, error: ModelError) -> None:
    # A server that is down, or a spent budget, is no fault of this unit's.
    if not isinstance(error, UnavailableError):
        run(db, "readings.set_back", unit=unit, reason=str(error))
