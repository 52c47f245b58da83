"""Has the model read documents and threads, and link their claims. Whatever it fails on stays pending."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import NamedTuple

from compiler import batches, pipeline
from compiler.llm import instructions, link_claims, link_pairs, link_subjects, read_units
from compiler.llm.link_pairs import LinkCandidate
from compiler.llm.read_units import UnitToRead
from compiler.parse import originals
from inference import embedder
from inference.llm.gateway import Gateway
from schema.conventions import Conventions
from schema.derived import Entity, Extraction, Reference
from schema.errors import ModelError, ModelUnavailableError, ReplyError
from schema.progress import Progress, Stream
from schema.settings import Settings
from store.acl import access
from store.db import Connection, session
from store.db.database import changing_items
from store.llm import links, readings
from store.llm.links import EMPLOYEES_GROUP, NewLink, UnlinkedUnit
from store.llm.readings import UnreadUnit
from store.raw import parsed
from store.raw.parsed import CurrentItem
from store.wiki import conventions, pending_work

# Conversations wait for others of their channel while this many later units are listed.
BATCH_WINDOW = 100
# Each document has its own prompt, but this many share the judge's.
DOCUMENTS_AT_ONCE = 4
# Units are linked together until they have this many pairs for the model.
PAIRS_AT_ONCE = 100


@dataclass(frozen=True, kw_only=True)
class PendingUnit:
    id: int
    members: list[CurrentItem]
    source: UnitToRead


class _Candidates(NamedTuple):
    pairs: list[LinkCandidate]
    entities: dict[Reference, Entity]  # of the units at both ends


def fingerprint(gateway: Gateway, schema: Conventions) -> str:
    """Changes with the models, prompts or schema that a reading depends on."""
    return instructions.under(schema).fingerprint(gateway)


def loaded(
    db: Connection, settings: Settings, gateway: Gateway, waiting: Sequence[UnreadUnit], progress: Progress
) -> Iterator[list[PendingUnit]]:
    """These units in the batches in which they are read, apart from those that may no longer be sent."""
    outbound, every = access.outbound(db, settings), list(_batches(waiting))
    tracked = iter(progress.track(Stream(chain.from_iterable(every), len(waiting)), "Reading"))
    for batch in every:
        if gateway.halted:
            return
        found = []
        for unit in (next(tracked).id for _ in batch):
            members = pending_work.unit_members(db, unit, originals.VERSION)
            if members and readings.still_sendable(db, outbound, [unit]):
                source = UnitToRead(
                    batches.load(db, members), batches.extract, readings.previous_text(db, members[0].item_id)
                )
                found.append(PendingUnit(id=unit, members=members, source=source))
        yield found
    next(tracked, None)


def _batches(waiting: Sequence[UnreadUnit]) -> Iterator[list[UnreadUnit]]:
    for start in range(0, len(waiting), BATCH_WINDOW):
        alike = defaultdict(list)
        for unit in waiting[start : start + BATCH_WINDOW]:
            alike[unit.acl, unit.channel].append(unit)
        for units in alike.values():
            size = read_units.MAX_CONVERSATIONS if units[0].channel else DOCUMENTS_AT_ONCE
            yield from (units[first : first + size] for first in range(0, len(units), size))


def read_newest(db: Connection, settings: Settings, gateway: Gateway, progress: Progress, limit: int | None) -> bool:
    """Reads up to `limit` units, newest first. Returns whether others wait, and are worth going on to."""
    asked = instructions.under(conventions.current(db))
    reading, done = asked.fingerprint(gateway), 0
    waiting = readings.unread(db, access.outbound(db, settings), reading)

    def read(batch: list[PendingUnit]) -> list[Extraction | ReplyError]:
        return read_units.read(gateway, asked, [pending.source for pending in batch])

    for batch, outcomes in gateway.each(read, loaded(db, settings, gateway, waiting[:limit], progress)):
        for at, pending in enumerate(batch):
            outcome = outcomes if isinstance(outcomes, ModelError) else outcomes[at]
            if isinstance(outcome, ModelError):
                _note_error(db, pending.id, outcome)
            else:
                done += _save(db, settings, progress, pending, outcome, reading)
    return bool(done and limit and waiting[limit:] and not gateway.halted)


def _save(
    db: Connection, settings: Settings, progress: Progress, pending: PendingUnit, found: Extraction, reading: str
) -> bool:
    texts = link_claims.texts_to_embed(found)
    vectors = embedder.load_default(settings, progress).embed_all(list(texts.values())) if texts else []
    with changing_items(db):
        if not readings.still_sendable(db, access.Outbound(open_to=None), [pending.id]):
            return False
        unit = pipeline.save(db, pending.members, pending.source.unit, found, dict(zip(texts, vectors, strict=True)))
        readings.mark_read(db, unit, reading, linkable=bool(texts or found.entities))
    return True


def link_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    """Compares each newly read unit's claims and entities with earlier ones, and stores the links."""
    outbound = access.outbound(db, settings)

    def waves() -> Iterator[dict[UnlinkedUnit, _Candidates]]:
        waiting = progress.track(links.unlinked(db, outbound, access.reader(db, None)), "Linking")
        for _, of_team in groupby(waiting, lambda unit: unit.team):
            wave: dict[UnlinkedUnit, _Candidates] = {}
            for unit in of_team:
                if gateway.halted:
                    return
                with db.transaction():
                    session.read_snapshot(db)
                    if readings.still_sendable(db, outbound, [unit.id]):
                        wave[unit] = _candidates(db, unit)
                if len(wave) + sum(bool(pair.text) for own in wave.values() for pair in own.pairs) >= PAIRS_AT_ONCE:
                    yield wave
                    wave = {}
            yield wave

    for wave, outcome in gateway.each(
        lambda wave: _decide(gateway, {unit: own.pairs for unit, own in wave.items()}), waves()
    ):
        for unit in wave:
            pairs = outcome if isinstance(outcome, ModelError) else outcome[unit.id]
            if isinstance(pairs, ModelError):
                _note_error(db, unit.id, pairs)
                continue
            parts = list(link_subjects.parts_of_documents(wave[unit].entities, pairs))
            pairs = [*parts, *pairs]  # of two links between the same ends, the first is stored
            with changing_items(db):
                if readings.still_sendable(db, outbound, {unit.id, *(pair.link.other[0] for pair in pairs)}):
                    links.replace(db, unit.id, [NewLink(pair.kind, pair.link, pair.acl_group) for pair in pairs])


def _candidates(db: Connection, unit: UnlinkedUnit) -> _Candidates:
    own = links.entities(db, unit.id)
    subjects, claims = list(link_subjects.candidates(db, unit, own)), list(link_claims.candidates(db, unit, own))
    entities = links.entities_of(db, {unit.id, *(pair.link.other[0] for pair in claims)})
    found = [*subjects, *link_subjects.by_claims(unit.id, entities, claims, {pair.link for pair in subjects}), *claims]
    made = parsed.of_units(db, {end[0] for pair in found for end in (pair.link.one, pair.link.other)})
    pairs = [replace(pair, parsed_texts=made[pair.link.one[0]] | made[pair.link.other[0]]) for pair in found]
    return _Candidates(pairs, entities)


def _decide(
    gateway: Gateway, wave: dict[UnlinkedUnit, list[LinkCandidate]]
) -> dict[int, list[LinkCandidate] | ReplyError]:
    # Whoever sees a link can read all that it was decided with. Only employees see those of their group.
    prompts = defaultdict(list)
    for unit, pairs in wave.items():
        for pair in (pair for pair in pairs if pair.text):
            prompts[None if unit.is_open and pair.acl_group == EMPLOYEES_GROUP else unit.acl, pair.acl_group].append(
                pair
            )
    found = {unit.id: [pair for pair in pairs if not pair.text] for unit, pairs in wave.items()}
    try:
        for pair in chain.from_iterable(link_pairs.decide(gateway, pairs) for pairs in prompts.values()):
            found[pair.link.one[0]].append(pair)
    except ReplyError as error:  # one unit's pairs must not hold back the others
        alone = (_decide(gateway, {unit: pairs}) if len(wave) > 1 else {unit.id: error} for unit, pairs in wave.items())
        return {unit: outcome for one in alone for unit, outcome in one.items()}
    return dict(found)


def _note_error(db: Connection, unit: int, error: ModelError) -> None:
    # A server that is down, or a spent budget, is no fault of this unit's.
    if not isinstance(error, ModelUnavailableError):
        readings.set_last_error(db, unit, str(error))
