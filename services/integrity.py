"""Checks the hash chains, the originals, every quote, the effects of people's decisions, and the repos."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from psycopg.rows import DictRow

from compiler.git import repository
from compiler.parse import originals
from compiler.parse.file_reader import FileReader
from compiler.verify import quote_check
from schema.api.audit import Checkpoint
from schema.errors import BibleError
from schema.progress import SILENT, Progress
from services.erasure.erasures import fingerprint
from services.review import verify_decisions
from store.audit import audit_texts, checkpoints, hash_chain
from store.db import Connection
from store.db.database import Store
from store.db.queries import column, rows, sql
from store.originals import blobs
from store.review import decisions
from store.sources import sources


@dataclass(kw_only=True)
class Findings:
    checked: Counter[str] = field(default_factory=Counter)
    damage: list[str] = field(default_factory=list)


def verify(store: Store, progress: Progress = SILENT, checkpoint: Checkpoint | None = None) -> Findings:
    found, reader = Findings(), FileReader(settings=store.settings, ocr=False)
    with store.reading() as db:
        undone = list(verify_decisions.damage(db))
    # Under the build lock, so that the repos hold still as well.
    with store.building(progress) as db, db.transaction():
        found.damage += hash_chain.breaks("revision", _stream(db, "history_checks.revision_chain", found, "revisions"))
        found.damage += hash_chain.breaks(
            "audit entry", _stream(db, "history_checks.audit_chain", found, "audit entries")
        )
        found.damage += audit_texts.damage(db, _stream(db, "audit_search.texts", found, "audit texts"))
        found.damage += decisions.damage(_stream(db, "claim_queue.sealed", found, "reviews"))
        found.damage += undone
        if checkpoint:
            found.checked["checkpoints"] += 1
            found.damage += checkpoints.damage(db, store.settings, checkpoint)
        found.damage += [f"revision {head} is missing" for head in column(db, "history_checks.lost_heads")]
        found.damage += [f"revision {each} belongs to another item" for each in column(db, "history_checks.misnamed")]
        found.damage += _erasure_damage(db)
        for row in progress.track(_stream(db, "history_checks.blob_digests", found, "originals"), "Checking originals"):
            try:
                blobs.get(db, store.settings, row["digest"])
            except BibleError as error:
                found.damage.append(str(error))
        for row in progress.track(_stream(db, "history_checks.quotes", found, "cited items"), "Checking quotes"):
            found.checked["quotes"] += len(row["quotes"])
            found.damage += _quote_damage(db, reader, row)
        for team in sources.teams(db).values():
            pages = rows(db, "stored_pages.pages", team=team.id)
            found.checked["pages"] += len(pages)
            found.damage += _repo_damage(store.settings.wiki(team.name), pages)
    return found


def _stream(db: Connection, query: str, found: Findings, noun: str) -> Iterator[DictRow]:
    with db.cursor(name="verify") as cursor:
        for row in cursor.execute(sql(query)):
            found.checked[noun] += 1
            yield row


def _erasure_damage(db: Connection) -> Iterator[str]:
    for row in rows(db, "erasure.vouchers"):
        if row["stated"] != fingerprint(row["revisions"]):
            yield f"erasure {row['id']} covers other revisions than its audit entry says"
    yield from (f"revision {each} was erased, but its content is there" for each in column(db, "erasure.remnants"))


def _quote_damage(db: Connection, reader: FileReader, row: DictRow) -> Iterator[str]:
    if (row["published"] and not row["live"]) or row["blob"] is None:
        yield f"{row['path']} is quoted from a revision that is not its current one"
        return
    for start, quote in row["quotes"]:
        if not quote_check.stands(row["text"], start, quote):
            yield f"a quote from {row['path']} does not stand at character {start}"
    # OCR and other programs may read it differently today, and a password may be gone.
    if row["parser"] == originals.VERSION and row["repeatable"]:
        try:
            document, _ = reader.read(row["about"]["media_type"], blobs.get(db, reader.settings, row["blob"]))
        except BibleError:
            yield f"the text of {row['path']} cannot be checked against its original"
            return
        if "\n".join(block.text for block in document.blocks) != row["text"]:
            yield f"the stored text of {row['path']} is not what its original says"


def _repo_damage(path: Path, pages: list[DictRow]) -> Iterator[str]:
    compiled = {f"pages/{page['slug']}.md": page["git_hash"] for page in pages}
    committed = {}
    if repository.exists(path):
        with repository.opened(path) as repo:
            committed = {name: blob for name, blob in repo.files().items() if name.startswith("pages/")}
    for name in sorted({name for name, _ in compiled.items() ^ committed.items()}):
        yield f"the commit of {path / name} is not what was compiled; `bible build` restores it"
