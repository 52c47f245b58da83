"""Runs parse, extract and gate on the items that changed. Each stored step survives a crash."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import psycopg

from compiler import extract_chat, extract_document, gate, index, parse, subjects, units
from schema.derived import Extraction, Provenance
from schema.documents import Document
from schema.errors import UnreadableError
from schema.progress import Progress
from schema.renditions import Rendition, Unit
from store import blobs, derived, renditions
from store.queries import Connection, column, rows, run
from store.renditions import Current

# Raise this with any change to what is extracted or how pages are written.
RULES = 2


def derive(db: Connection, home: Path, progress: Progress) -> None:
    run(db, "derived.adopt_version", version=_version())
    for row in progress.track(rows(db, "derived.unparsed", parser=parse.VERSION), "Parsing"):
        try:
            document, redactions = parse.parse(row["media_type"], blobs.get(db, home, row["blob"]))
        except UnreadableError as error:
            renditions.save_failure(db, row["revision"], parse.VERSION, str(error))
        else:
            renditions.save(db, row["revision"], parse.VERSION, document, redactions)
    channels = column(db, "derived.pending_channels")
    groups = [[file] for file in renditions.pending_files(db, parse.VERSION)]
    groups += [members for origin in channels for members in _conversations(db, origin)]
    wanted = {_digest(members): members for members in groups}
    present = set(column(db, "derived.present", digests=list(wanted)))
    for members in progress.track([each for digest, each in wanted.items() if digest not in present], "Extracting"):
        try:
            _extract(db, members)
        except psycopg.OperationalError:
            raise
        except Exception as error:  # a fault on one unit must not hold back the others, or any retraction
            reason = f"the compiler failed on it ({type(error).__name__}); please report this"
            run(db, "derived.fail", items=[member.item_id for member in members], reason=reason)
    with db.transaction():
        run(db, "derived.drop_outgrown", origins=channels, digests=list(wanted))
        finished = run(db, "derived.clear_pending")
    if finished > 100:
        run(db, "database.analyze")


def _version() -> str:
    return f"{parse.VERSION}.{RULES}"


def _conversations(db: Connection, origin: str) -> Iterator[list[Current]]:
    streams = defaultdict(list)
    for message in renditions.messages(db, origin, parse.VERSION):
        streams[message.team_id, message.audience_id].append(message)
    return (members for stream in streams.values() for members in units.conversations(stream))


def _digest(members: Sequence[Current]) -> bytes:
    return hashlib.sha256(repr([_version(), *(member.rendition_id for member in members)]).encode()).digest()


def _extract(db: Connection, members: Sequence[Current]) -> None:
    unit = load(db, members)
    save(db, members, unit, extract(unit))


def load(db: Connection, members: Sequence[Current]) -> Unit:
    documents = renditions.documents(db, [member.rendition_id for member in members])
    return Unit(
        origin=members[0].origin,
        renditions=tuple(_rendition(member, documents[member.rendition_id]) for member in members),
        threaded=any(member.thread for member in members),
        automated=frozenset(member.rendition_id for member in members if member.automated),
    )


def extract(unit: Unit) -> Extraction:
    return extract_chat.extract(unit) if unit.is_chat else extract_document.extract(unit)


def save(
    db: Connection,
    members: Sequence[Current],
    unit: Unit,
    extraction: Extraction,
    vectors: Mapping[str, Sequence[float]] | None = None,
) -> int:
    gate.check(unit, extraction)
    entries = [index.entry(passage) for passage in extraction.passages]
    stated = unit.renditions[0].source.dated
    # What it replaces goes in the same transaction, so that readers never find a gap.
    with db.transaction():
        return derived.add_unit(db, _digest(members), members, stated, extraction, entries, vectors)


def _rendition(current: Current, document: Document) -> Rendition:
    about, path = current.about, current.about["path"]
    authored = about["authored_at"] and datetime.fromisoformat(about["authored_at"]).date()
    source = Provenance(
        item=current.public_id,
        revision=current.number,
        kind=current.kind,
        title=subjects.title(document, path, current.origin) if current.kind == "file" else f"#{path}",
        path=path,
        url=about["url"],
        ts=current.ts,
        author=about["author"],
        dated=document.effective or authored,
        outdated=document.outdated,
    )
    return Rendition(id=current.rendition_id, source=source, document=document)
