"""Works out the targets of replayed holds, since the ledger has only hashes of their words, author or source."""

from collections.abc import Iterator

from schema.api.erasure import Hold, Target
from schema.ledger import LedgerEntry
from store.db import Connection
from store.erasure import holds
from store.ledger import replay_queries
from store.ledger.hashing import Hasher

UNKNOWN = "(known only by its hash)"


def targets_of(db: Connection, hold: Hold, items: list[int]) -> list[Target]:
    """The hold's target, and whatever has come to match its hashes since the restore. Words are sought in `items`."""
    hashed = holds.hashed_target(db, hold.id)
    return [hold.target, *(_matching(db, hashed, items) if hashed else ())]


def recover(db: Connection, entry: LedgerEntry) -> tuple[Target, LedgerEntry | None]:
    """The target as far as the stored data reveals it, and the hashes that `targets_of` must go on looking for."""
    if entry.value == "items":
        return Target(items=entry.items or [UNKNOWN]), None
    if entry.value == "mentions":
        found = Hasher(db).search(entry.phrases, replay_queries.item_texts(db, None))
        rest = [phrase for phrase in entry.phrases if phrase not in found]
        target = Target(mentions=[found.get(phrase, UNKNOWN) for phrase in entry.phrases])
        return target, entry.model_copy(update={"phrases": rest}) if rest else None
    return next(_matching(db, entry, []), Target.model_validate({str(entry.value): UNKNOWN})), entry


def _matching(db: Connection, entry: LedgerEntry, items: list[int]) -> Iterator[Target]:
    hasher, wanted = Hasher(db), set(entry.hashes)
    if entry.value == "mentions":
        if found := hasher.search(entry.phrases, replay_queries.item_texts(db, items)):
            yield Target(mentions=list(found.values()))
    elif entry.value == "author":
        names = sorted(name for name in replay_queries.people(db) if hasher(name.lower()) in wanted)
        yield from (Target(author=name) for name in names)
    else:
        for source in replay_queries.source_names(db):
            if source.ledger_id in wanted or hasher.among(wanted, (source.name, source.location)):
                yield Target(source=source.name if hasher(source.name) in wanted else source.location)
