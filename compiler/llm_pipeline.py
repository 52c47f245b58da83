"""Has the model read documents and threads, and link their claims. Whatever it fails on stays pending."""

from collections.abc import Iterator
from dataclasses import dataclass

from compiler import batches, pipeline
from compiler.llm import extract_claims, fingerprints, link_claims
from compiler.parse import originals
from inference import embedder
from inference.llm.gateway import Gateway
from schema.conventions import Conventions
from schema.derived import Extraction
from schema.errors import ModelError, ModelUnavailableError, ReplyError
from schema.parsed_texts import Unit
from schema.progress import Progress
from schema.settings import Settings
from store.acl import access
from store.db import Connection, DatabaseUnavailableError, session
from store.db.database import changing_items
from store.llm import links, readings
from store.llm.links import NewLink
from store.raw.parsed import CurrentItem
from store.wiki import conventions, pending_work
from text.words import readable


@dataclass(frozen=True, kw_only=True)
class PendingUnit:
    id: int
    members: list[CurrentItem]
    unit: Unit


def fingerprint(gateway: Gateway, schema: Conventions) -> str:
    """Changes with the models, prompts or schema that a reading depends on."""
    return fingerprints.fingerprint(gateway, extract_claims.instructions(schema))


def unread(
    db: Connection, settings: Settings, gateway: Gateway, schema: Conventions, progress: Progress
) -> Iterator[PendingUnit]:
    """The documents and threads that may be sent to the model, and that it has not read under this schema."""
    reading = fingerprint(gateway, schema)
    outbound = access.outbound(db, settings)
    for unit in progress.track(readings.unread(db, outbound, reading), "Reading"):
        if gateway.halted:
            return
        members = pending_work.unit_members(db, unit, originals.VERSION)
        if members and readings.still_sendable(db, outbound, [unit]):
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
        (waiting, readings.previous_text(db, waiting.members[0].item_id))
        for waiting in unread(db, settings, gateway, schema, progress)
    )
    for (waiting, _), outcome in gateway.each(read, tasks):
        if isinstance(outcome, ModelError):
            _note_error(db, waiting.id, outcome)
            continue
        texts = [claim.text for claim, _ in outcome.claims if claim.portable and outcome.by_model]
        vectors = (
            embedder.load_default(settings, progress).embed_all([readable(text) for text in texts]) if texts else []
        )
        with changing_items(db):
            if not readings.still_sendable(db, access.Outbound(open_to=None), [waiting.id]):
                continue
            unit = pipeline.save(db, waiting.members, waiting.unit, outcome, dict(zip(texts, vectors, strict=True)))
            readings.mark_read(db, unit, reading, linkable=bool(texts or outcome.entities))


def link_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    """Compares each newly read unit's claims and entities with earlier ones, and stores the links."""
    outbound = access.outbound(db, settings)

    def tasks() -> Iterator[tuple[int, list[link_claims.LinkCandidate]]]:
        for unit in progress.track(links.unlinked(db, outbound, access.reader(db, None)), "Reconciling"):
            if gateway.halted:
                return
            with db.transaction():
                session.read_snapshot(db)
                pairs = link_claims.candidates(db, unit) if readings.still_sendable(db, outbound, [unit.id]) else None
            if pairs is not None:
                yield unit.id, pairs

    for (unit, _), outcome in gateway.each(lambda task: link_claims.decide(gateway, task[1]), tasks()):
        if isinstance(outcome, ModelError):
            _note_error(db, unit, outcome)
            continue
        with changing_items(db):
            if readings.still_sendable(db, outbound, {unit, *(pair.link.other[0] for pair in outcome)}):
                links.replace(db, unit, [NewLink(pair.kind, pair.link, pair.acl_group) for pair in outcome])


def _note_error(db: Connection, unit: int, error: ModelError) -> None:
    # A server that is down, or a spent budget, is no fault of this unit's.
    if not isinstance(error, ModelUnavailableError):
        readings.set_last_error(db, unit, str(error))
