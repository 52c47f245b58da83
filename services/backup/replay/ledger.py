"""Finds the entries of a ledger that the database lacks, and replays them in order."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from schema.errors import UsageError
from schema.ledger import TERMS_UNKNOWN, LedgerEntry
from schema.settings import Settings
from services.backup.replay import access, content, sources
from services.backup.replay.context import Replay
from store.audit import audit_log
from store.backup import restored_copy
from store.db import Connection, session
from store.db.database import changing_items
from store.ledger import file, recording, replay_queries
from store.ledger.hashing import Hasher

STEPS = content.STEPS | access.STEPS | sources.STEPS
# These entries need no replay. They only show how recent a ledger is.
_MARKERS = ("backup", "restore", "restore.activate", "ledger.replay")


@dataclass(kw_only=True)
class ReplayResult:
    path: Path
    ends_at: datetime | None
    is_current: bool = False  # whether it reaches at least to the backup that the database came from
    replayed: Counter[str] = field(default_factory=Counter)  # by action
    not_replayed: Counter[str] = field(default_factory=Counter)
    unread: list[str] = field(default_factory=list)  # the paths of sources that are left with no readers
    without_terms: int = 0  # erasures whose items are known, but not the words that were searched for


def replay(db: Connection, settings: Settings, actor: str, path: Path) -> ReplayResult:
    """Replays the ledger at `path` in one transaction. Repos and originals are updated at the next compile."""
    header, entries = file.read(path)
    outcome = ReplayResult(path=path, ends_at=max((entry.at for entry in entries), default=None))
    with changing_items(db):
        hasher = Hasher(db)
        if header.installation != hasher.installation:
            raise UsageError(f"{path} is the ledger of another installation. Nothing was changed.")
        # No other decision may come in between, since the ledger skips all that this transaction does.
        session.lock_transaction(db, "people")
        audit_log.lock(db)
        recording.record(db)
        known = recording.entries(db)
        missing = _missing(entries, known)
        backups = [entry.id for entry in known if entry.action == "backup"]
        outcome.is_current = not backups or any(entry.id == backups[-1] for entry in entries)
        phrases = {phrase for entry in missing if entry.action == "erasure" for phrase in entry.phrases}
        words = hasher.search(phrases, replay_queries.typed_texts(db))
        context = Replay(db=db, settings=settings, actor=actor, hasher=hasher, entries=missing, erased_words=words)
        decided = {entry.subject: entry.at for entry in sorted(known, key=lambda entry: entry.at) if entry.subject}
        for entry in missing:
            is_overruled = entry.subject in decided and decided[str(entry.subject)] > entry.at
            if entry.action not in _MARKERS and not is_overruled:
                step = STEPS.get(entry.action)
                (outcome.replayed if step and step(context, entry) else outcome.not_replayed)[entry.action] += 1
                outcome.without_terms += entry.value == TERMS_UNKNOWN
        outcome.unread = sources.without_readers(db)
        recording.skip(db)
        recording.add(db, missing, replayed=True)
        restored_copy.record_ledger(db, path)
        audit_log.record(db, actor, "ledger.replay", entries=len(missing))
    return outcome


def count_missing(db: Connection, path: Path) -> int:
    """How many of the ledger's entries a replay would repeat."""
    known = recording.entry_ids(db)
    return sum(entry.id not in known and entry.action in STEPS for entry in file.read(path)[1])


def _missing(entries: list[LedgerEntry], known: list[LedgerEntry]) -> list[LedgerEntry]:
    """The entries that the database lacks, in file order, which unlike their times depends on no clock."""
    ids = {entry.id for entry in known}
    return list({entry.id: entry for entry in entries if entry.id not in ids}.values())
