"""What each step of a replay works with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from schema.ledger import HashedPhrase, LedgerEntry
from schema.settings import Settings
from store.db import Connection
from store.ledger.hashing import Hasher


@dataclass(frozen=True, kw_only=True)
class Replay:
    db: Connection
    settings: Settings
    actor: str
    hasher: Hasher
    entries: Sequence[LedgerEntry]  # all that are being replayed, in order
    erased_words: Mapping[HashedPhrase, str]  # the erased phrases that were found in what people typed


# Returns whether the entry is now fully in effect. If not, the admin is told to repeat it.
Step = Callable[[Replay, LedgerEntry], bool]


def reason(entry: LedgerEntry) -> str:
    return f"Replayed from the ledger, which keeps no reasons. It was decided on {entry.at:%Y-%m-%d at %H:%M} UTC."
