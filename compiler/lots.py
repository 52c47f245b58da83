"""Extracts a lot of units while no lock is held, and then stores them together."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

import psycopg

from compiler import binding, corrections, extract_chat, extract_document, gate, index, screening, subjects
from schema.derived import Extraction, Provenance
from schema.documents import Document
from schema.renditions import Rendition, Unit
from store import derived, renditions
from store.queries import Connection, column, run
from store.redaction import file_names
from store.renditions import Current, Stored


class Prepared(NamedTuple):
    digest: bytes
    members: Sequence[Current]
    outcome: derived.Rows | Exception | None  # None if the unit stood already


def digest_of(version: str, members: Sequence[Current]) -> bytes:
    return hashlib.sha256(repr([version, *(member.rendition_id for member in members)]).encode()).digest()


def prepare(db: Connection, version: str, groups: Iterable[Sequence[Current]]) -> list[Prepared]:
    """A fault on one unit must not hold back the others, or any retraction."""
    wanted = {digest_of(version, members): members for members in groups}
    prepared = [Prepared(digest, wanted.pop(digest), None) for digest in _standing(db, wanted)]
    stored = renditions.stored(db, [member.rendition_id for member in chain(*wanted.values())])
    for digest, members in wanted.items():
        try:
            unit = _unit(members, stored)
            prepared.append(Prepared(digest, members, rows_of(digest, members, unit, extract(unit), {})))
        except Exception as error:
            prepared.append(Prepared(digest, members, error))
    return prepared


def store(db: Connection, prepared: Sequence[Prepared]) -> int:
    """Call it inside `changing_items`. Returns how many of their members no longer wait."""
    # Another process may have stored one meanwhile. One that stood and has gone since stays pending.
    standing = _standing(db, (each.digest for each in prepared))
    absent = [each for each in prepared if each.digest not in standing]
    done = sum(_fail(db, each.members, each.outcome) for each in absent if isinstance(each.outcome, Exception))
    if new := [(each, each.outcome) for each in absent if isinstance(each.outcome, derived.Rows)]:
        try:
            add(db, [made for _, made in new])
            standing.update(each.digest for each, _ in new)
        except psycopg.OperationalError:
            raise
        except Exception as error:  # singly, to find which is at fault
            done += sum(store(db, [each]) for each, _ in new) if new[1:] else _fail(db, new[0][0].members, error)
    items = [member.item_id for each in prepared if each.digest in standing for member in each.members]
    return done + run(db, "derived.clear_pending", items=items)


def extracted(db: Connection, file: Current) -> derived.Rows | None:
    """The unit of one revision of a file, which need not be its current one. None if the compiler fails on it."""
    try:
        unit = load(db, [file])
        return rows_of(b"", [file], unit, extract(unit), {})
    except psycopg.OperationalError:
        raise
    except Exception:
        return None


def give_up(db: Connection, items: list[int]) -> int:
    run(db, "intake.drop_units", items=items)
    return run(db, "derived.clear_pending", items=items)


def _fail(db: Connection, members: Sequence[Current], error: Exception) -> int:
    items = [member.item_id for member in members]
    reason = f"the compiler failed on it ({type(error).__name__}); please report this"
    run(db, "derived.fail", items=items, reason=reason)
    return give_up(db, items)


def _standing(db: Connection, digests: Iterable[bytes]) -> set[bytes]:
    return set(column(db, "derived.present", digests=list(digests)))


def load(db: Connection, members: Sequence[Current]) -> Unit:
    return _unit(members, renditions.stored(db, [member.rendition_id for member in members]))


def _unit(members: Sequence[Current], stored: Mapping[int, Stored]) -> Unit:
    return Unit(
        origin=members[0].origin,
        renditions=tuple(_rendition(member, stored[member.rendition_id].document()) for member in members),
        threaded=any(member.thread for member in members),
        automated=frozenset(member.rendition_id for member in members if member.automated),
    )


def extract(unit: Unit) -> Extraction:
    if unit.is_correction:
        return corrections.extract(unit)
    return extract_chat.extract(unit) if unit.is_chat else extract_document.extract(unit)


def rows_of(
    digest: bytes,
    members: Sequence[Current],
    unit: Unit,
    extraction: Extraction,
    vectors: Mapping[str, Sequence[float]],
) -> derived.Rows:
    gate.check(unit, extraction)
    entries = [index.entry(passage) for passage in extraction.passages]
    stated, labels = unit.renditions[0].source.dated, list(binding.labels(unit, extraction))
    return derived.rows_of(digest, members, stated, extraction, entries, labels, vectors)


def add(db: Connection, made: Sequence[derived.Rows]) -> list[int]:
    # What they replace goes in the same transaction, so that readers never find a gap.
    with db.transaction():
        stored = derived.add_units(db, made)
        for unit in column(db, "derived.to_screen", units=stored):
            screening.screen(db, unit)
    return stored


def _rendition(current: Current, document: Document) -> Rendition:
    about, path, url = current.about, current.about["path"], current.about["url"]
    title = f"#{path}"
    if current.kind == "file":  # an earlier revision may have been stored under other rules for names
        path, url = file_names.redact(path), file_names.address(url, path, current.public_id)
        title = subjects.title(document, path, file_names.redact(current.origin))
    authored = about["authored_at"] and datetime.fromisoformat(about["authored_at"]).date()
    source = Provenance(
        item=current.public_id,
        revision=current.number,
        kind=current.kind,
        title=title,
        path=path,
        url=url,
        ts=current.ts,
        author=about["author"],
        dated=document.effective or authored,
        outdated=document.outdated,
    )
    return Rendition(id=current.rendition_id, source=source, document=document)
