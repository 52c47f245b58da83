"""Works out who can read something after a replay. A replay only removes readers, and never adds any."""

from collections.abc import Collection

from schema.ledger import LedgerEntry
from services.backup.replay.context import Replay
from store.acl import access
from store.db import Connection
from store.ledger import replay_queries
from store.sources import sources


def named(replay: Replay, entry: LedgerEntry) -> list[str]:
    """Those of the entry's readers that the database knows."""
    return replay.hasher.among(entry.hashes, replay_queries.principals(replay.db))


def narrowed(replay: Replay, entry: LedgerEntry, old: Collection[str]) -> frozenset[str]:
    """The `old` readers who are also among the entry's."""
    return in_both(replay.db, old, named(replay, entry))


def in_both(db: Connection, old: Collection[str], new: Collection[str]) -> frozenset[str]:
    """Those who are among the old readers and the new, in their own name or through a team or group."""
    teams = {access.team_principal(name): team.members for name, team in sources.teams(db).items()}

    def is_among(principal: str, readers: Collection[str]) -> bool:
        if principal in readers:
            return True
        people = access.members_ignoring_expiry(db, teams.get(principal, [principal]))
        return bool(people) and not any(person.principals.isdisjoint(readers) for person in people)

    kept = frozenset(principal for principal in new if is_among(principal, old))
    return kept if len(kept) == len(new) else kept | {principal for principal in old if is_among(principal, new)}
