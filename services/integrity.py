"""`bible verify`: checks the hash chains, the originals, every quote, the effects of reviews, and the repos."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from compiler.git import repository
from compiler.parse import originals
from compiler.parse.file_reader import FileReader
from compiler.verify import quote_check
from schema.api.audit import Checkpoint
from schema.errors import BibleError
from schema.progress import SILENT, Progress
from services.erasure.erasures import fingerprint
from services.review import verify_decisions
from store.audit import checkpoints, history_checks
from store.audit.history_checks import QuotedText
from store.db import Connection
from store.db.database import Store
from store.git import stored_pages
from store.llm import descriptions
from store.originals import blobs
from store.sources import sources

_SEAL_CHECKS = {
    "revisions": history_checks.check_revision_chain,
    "audit entries": history_checks.check_audit_chain,
    "audit texts": history_checks.check_audit_texts,
    "reviews": history_checks.check_reviews,
    "decisions of owners": history_checks.check_change_decisions,
}


@dataclass(kw_only=True)
class IntegrityReport:
    checked: Counter[str] = field(default_factory=Counter)
    damage: list[str] = field(default_factory=list)


def verify(store: Store, progress: Progress = SILENT, checkpoint: Checkpoint | None = None) -> IntegrityReport:
    found, reader = IntegrityReport(), FileReader(settings=store.settings, ocr=False)
    with store.reading() as db:
        decision_damage = list(verify_decisions.damage(db))
    # Under the build lock, so that the repos hold still as well.
    with store.building(progress) as db, db.transaction():
        for noun, check in _SEAL_CHECKS.items():
            result = check(db)
            found.checked += Counter({noun: result.checked})
            found.damage += result.damage
        found.damage += decision_damage
        if checkpoint:
            found.checked["checkpoints"] += 1
            found.damage += checkpoints.damage(db, store.settings, checkpoint)
        found.damage += _revision_damage(db)
        for digest in progress.track(history_checks.original_digests(db), "Checking originals"):
            found.checked["originals"] += 1
            try:
                blobs.get(db, store.settings, digest)
            except BibleError as error:
                found.damage.append(str(error))
        for quoted in progress.track(history_checks.quoted_texts(db), "Checking quotes"):
            found.checked.update({"cited items": 1, "quotes": len(quoted.quotes)})
            found.damage += _quote_damage(db, reader, quoted)
        found.damage += (
            f"a picture's description in {path} is not as it was stored; `bible rebuild` restores it"
            for path in descriptions.damaged(db)
        )
        for team in sources.teams(db).values():
            pages = {f"pages/{page.slug}.md": page.git_hash for page in stored_pages.list_pages(db, team.id)}
            found.checked["pages"] += len(pages)
            found.damage += _repo_damage(store.settings.wiki(team.name), pages)
    return found


def _revision_damage(db: Connection) -> Iterator[str]:
    for revision in history_checks.missing_heads(db):
        yield f"revision {revision} is missing"
    for revision in history_checks.misnamed_revisions(db):
        yield f"revision {revision} belongs to another item"
    for erased in history_checks.erasures(db):
        if erased.stated != fingerprint(erased.revisions):
            yield f"erasure {erased.erasure} covers other revisions than its audit entry says"
    for revision in history_checks.erased_with_content(db):
        yield f"revision {revision} was erased, but its content is there"


def _quote_damage(db: Connection, reader: FileReader, quoted: QuotedText) -> Iterator[str]:
    if (quoted.published and not quoted.live) or quoted.blob is None:
        yield f"{quoted.path} is quoted from a revision that is not its current one"
        return
    for start, quote in quoted.quotes:
        if not quote_check.is_at(quoted.text, start, quote):
            yield f"a quote from {quoted.path} does not stand at character {start}"
    # Text from OCR or another program may come out differently today, and a file's password may be gone.
    if quoted.parser == originals.VERSION and quoted.repeatable:
        try:
            document, _ = reader.read(quoted.media_type, blobs.get(db, reader.settings, quoted.blob))
        except BibleError:
            yield f"the text of {quoted.path} cannot be checked against its original"
            return
        if "\n".join(block.text for block in document.blocks) != quoted.text:
            yield f"the stored text of {quoted.path} is not what its original says"


def _repo_damage(path: Path, compiled: dict[str, str]) -> Iterator[str]:
    """`compiled` has the git hash that each page's file should have."""
    committed = {}
    if repository.exists(path):
        with repository.opened(path) as repo:
            committed = {name: blob for name, blob in repo.files().items() if name.startswith("pages/")}
    for name in sorted({name for name, _ in compiled.items() ^ committed.items()}):
        yield f"the commit of {path / name} is not what was compiled; `bible build` restores it"
