"""Extracts a batch of documents or threads while no lock is held, and then stores them together."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from compiler.chunk import document_parts, passages
from compiler.extract import (
    contributions,
    corrections,
    definitions,
    from_chat,
    from_document,
    name_uses,
    title_and_type,
)
from compiler.index import keyword_weights
from compiler.review import apply_reviews, claim_identity
from compiler.verify import quote_check
from compiler.versions import marks
from parsers.redaction import file_names
from schema.derived import Extraction, Passage, Provenance
from schema.documents import Document
from schema.parsed_texts import ParsedText, Unit
from store.db import Connection, DatabaseUnavailableError
from store.llm import links, readings
from store.llm.readings import StoredReading
from store.people.contributions import accounts_of
from store.raw import parsed
from store.raw.parsed import CurrentItem, StoredText
from store.wiki import documents, extractions, names


class PreparedUnit(NamedTuple):
    digest: bytes
    members: Sequence[CurrentItem]
    outcome: extractions.UnitRows | Exception | None  # None if the unit is stored already
    continues: int | None = None  # the unit whose reading it keeps


def digest_of(version: str, members: Sequence[CurrentItem]) -> bytes:
    """Identifies a unit by its parsed texts and the version of the rules."""
    return hashlib.sha256(repr([version, *(member.parsed_text_id for member in members)]).encode()).digest()


def prepare(db: Connection, version: str, groups: Iterable[Sequence[CurrentItem]]) -> list[PreparedUnit]:
    """Extracts each group of items as one unit. An error is kept with its unit, so that it holds back no other."""
    wanted = {digest_of(version, members): members for members in groups}
    prepared = [PreparedUnit(digest, wanted.pop(digest), None) for digest in extractions.stored_digests(db, wanted)]
    stored = parsed.stored(db, [member.parsed_text_id for member in chain(*wanted.values())])
    accounts = accounts_of(db, stored)
    grown = [member.parsed_text_id for members in wanted.values() if members[1:] for member in members]
    read = readings.read_units(db, grown) if grown else {}
    for digest, members in wanted.items():
        own = {member.parsed_text_id for member in members}
        earlier = next((unit for unit, parsed_texts in read.items() if parsed_texts < own), None)
        reading = readings.load(db, earlier) if earlier else None
        try:
            unit = _unit(members, stored, accounts)
            extraction = _continued(extract(unit), reading, read[earlier]) if reading and earlier else extract(unit)
            made = rows_of(digest, members, unit, extraction, reading.vectors if reading else {})
            prepared.append(PreparedUnit(digest, members, made, earlier))
        except Exception as error:
            prepared.append(PreparedUnit(digest, members, error))
    return prepared


def _continued(plain: Extraction, reading: StoredReading, read: Set[int]) -> Extraction:
    """A reply to a thread drops nothing: what the model found in the messages before it stands until it reads again."""
    added = [(claim, mentions) for claim, mentions in plain.claims if claim.evidence.parsed_text not in read]
    return replace(plain, claims=(*((claim, ()) for claim in reading.claims), *added), entities=tuple(reading.entities))


def store(db: Connection, prepared: Sequence[PreparedUnit]) -> int:
    """Stores the units, and returns how many items are no longer pending. Call it inside `changing_items`."""
    # Another process may have stored one meanwhile. One that was stored and is gone now stays pending.
    present = extractions.stored_digests(db, (unit.digest for unit in prepared))
    absent = [unit for unit in prepared if unit.digest not in present]
    done = sum(_fail(db, unit.members, unit.outcome) for unit in absent if isinstance(unit.outcome, Exception))
    if new := [(unit, unit.outcome) for unit in absent if isinstance(unit.outcome, extractions.UnitRows)]:
        try:
            with db.transaction():
                earlier = {unit.continues: at for at, (unit, _) in enumerate(new) if unit.continues}
                kept = links.of_units(db, earlier) if earlier else []
                added = add(db, [made for _, made in new])
                if kept:
                    links.restore(db, kept, {unit: added[at] for unit, at in earlier.items()})
            present.update(unit.digest for unit, _ in new)
        except DatabaseUnavailableError:
            raise
        except Exception as error:  # store them one by one, to find which is at fault
            done += sum(store(db, [unit]) for unit, _ in new) if new[1:] else _fail(db, new[0][0].members, error)
    items = [member.item_id for unit in prepared if unit.digest in present for member in unit.members]
    return done + extractions.clear_pending(db, items)


def extracted(db: Connection, file: CurrentItem) -> extractions.UnitRows | None:
    """Extracts one revision of a file, which need not be the current one. Returns None if that fails."""
    try:
        unit = load(db, [file])
        return rows_of(b"", [file], unit, extract(unit), {})
    except DatabaseUnavailableError:
        raise
    except Exception:
        return None


def _fail(db: Connection, members: Sequence[CurrentItem], error: Exception) -> int:
    reason = f"the compiler failed on it ({type(error).__name__}); please report this"
    return extractions.give_up(db, [member.item_id for member in members], reason)


def load(db: Connection, members: Sequence[CurrentItem]) -> Unit:
    stored = parsed.stored(db, [member.parsed_text_id for member in members])
    return _unit(members, stored, accounts_of(db, stored))


def _unit(members: Sequence[CurrentItem], stored: Mapping[int, StoredText], accounts: Mapping[int, str]) -> Unit:
    return Unit(
        origin=members[0].origin,
        parsed_texts=tuple(_parsed_text(member, stored[member.parsed_text_id].document()) for member in members),
        threaded=any(member.thread for member in members),
        automated=frozenset(member.parsed_text_id for member in members if member.automated),
        accounts=accounts,
    )


def extract(unit: Unit) -> Extraction:
    if unit.is_correction:
        return corrections.extract(unit)
    return from_chat.extract(unit) if unit.is_chat else from_document.extract(unit)


def rows_of(
    digest: bytes,
    members: Sequence[CurrentItem],
    unit: Unit,
    extraction: Extraction,
    vectors: Mapping[str, Sequence[float]],
) -> extractions.UnitRows:
    """Checks the extraction's quotes, and turns it into rows to store."""
    quote_check.check(unit, (quote for claim, _ in extraction.claims for quote in claim.quotes))
    cut = passage_rows(unit, extraction.passages)
    stated, labels = unit.parsed_texts[0].source.dated, list(claim_identity.labels(unit, extraction))
    marked = marks.read(unit)
    stated = stated or (marked.effective.first if marked and marked.effective else None)
    made = extractions.rows_of(
        digest, members, stated, extraction, marked, cut, passages.VERSION, labels, vectors, contributions.of_unit(unit)
    )
    made = names.added_to(made, name_uses.of_unit(unit))
    return replace(made, document_parts=documents.part_rows(document_parts.split(unit)))


def passage_rows(unit: Unit, cut: Iterable[Passage]) -> extractions.PassageRows:
    """Checks and indexes the passages one at a time, so that they are never all in memory."""
    checked = definitions.by_passage(unit, quote_check.checked_passages(unit, cut))
    return extractions.passage_rows((passage, keyword_weights.entry(passage), defined) for passage, defined in checked)


def add(db: Connection, made: Sequence[extractions.UnitRows]) -> list[int]:
    """Stores the units, applies their reviews, and returns their ids."""
    # What they replace goes in the same transaction, so that readers never find a gap.
    with db.transaction():
        stored = extractions.add_units(db, made)
        for unit in extractions.needing_review(db, stored):
            apply_reviews.apply_to_unit(db, unit)
    return stored


def _parsed_text(current: CurrentItem, document: Document) -> ParsedText:
    path, url = current.path, current.url
    title = f"#{path}"
    if current.kind == "file":  # an earlier revision may have been stored under other rules for names
        path, url = file_names.redact(path), file_names.safe_url(url, path, current.public_id)
        title = title_and_type.title(document, path, file_names.redact(current.origin))
    source = Provenance(
        item=current.public_id,
        revision=current.number,
        kind=current.kind,
        title=title,
        path=path,
        url=url,
        ts=current.ts,
        author=current.author,
        dated=document.effective or current.authored_on,
        outdated=document.outdated,
    )
    return ParsedText(id=current.parsed_text_id, source=source, document=document)
