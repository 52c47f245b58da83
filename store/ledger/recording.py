"""Derives the ledger's entries from the audit log, so that a crash or an earlier version leaves none out."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb

from schema.ledger import CONTENTS_BLOCKED, HELD_BACK, TERMS_UNKNOWN, TOKENS_ENDED, LedgerEntry
from store.db import Connection, session
from store.db.queries import column, first, rows, run, value
from store.ledger.hashing import Hasher
from store.people import directory
from store.raw import item_lookup
from store.sources import uploads

Fields = dict[str, Any]
# An admin need not repeat any of these actions after a restore.
_UNRECORDED = [
    *("session.create", "link.create", "token.revoke", "act.as", "grant.use", "audit.checkpoint", "audit.export"),
    *("text.expire", "review.erase", "source.sync", "rebuild", "lint"),
]


def record_terms(db: Connection, erasure: int, mentions: Iterable[str], author_ids: Iterable[str]) -> None:
    """Keeps hashes of the words or the person that an erasure named. Call it inside the erasure's transaction."""
    hasher = Hasher(db)
    terms = {"phrases": [hasher.phrase(mention).model_dump() for mention in mentions], "hashes": hasher.all(author_ids)}
    run(db, "recording.note_terms", erasure=erasure, terms=Jsonb(terms))


def record(db: Connection) -> None:
    """Adds what has happened since the last call to the ledger's table."""
    with db.transaction():
        session.lock_transaction(db, "ledger")
        through, builder = value(db, "recording.last_audit"), _EntryBuilder(db)
        decisions = rows(db, "recording.decisions", through=through, unrecorded=_UNRECORDED)
        add(db, [*map(builder.entry, decisions), *builder.unaudited()])
        run(db, "recording.advance", through=through)


def skip(db: Connection) -> None:
    """Leaves out what this transaction has done, as a replay must: the ledger has those entries already."""
    run(db, "recording.take_tokens")
    run(db, "recording.take_contents")
    run(db, "recording.advance", through=value(db, "recording.last_audit"))


def add(db: Connection, entries: list[LedgerEntry], *, replayed: bool = False) -> None:
    if entries:
        lines = [entry.model_dump_json(exclude_defaults=True) for entry in entries]
        run(db, "recording.add", ids=[entry.id for entry in entries], lines=lines, replayed=replayed)


def entries(db: Connection) -> list[LedgerEntry]:
    """All entries in the ledger's table, in order."""
    return [LedgerEntry.model_validate_json(line) for line in column(db, "recording.lines")]


def entry_ids(db: Connection) -> set[str]:
    return set(column(db, "recording.ids"))


def content_hashes(db: Connection, hasher: Hasher, item: str, at: datetime | None = None) -> list[str]:
    """The hash of the last content that the item had by that time, or has now. Empty if it had none."""
    return hasher.all(column(db, "recording.content", item=item, at=at or "infinity"))


def hold_subject(hasher: Hasher, hold: DictRow) -> str:
    """A hold is known by when it was placed, since its number may be used again after a restore."""
    return hold["ledger_subject"] or hasher(f"hold {hold['placed_at'].astimezone(UTC).isoformat()}")


class _EntryBuilder:
    """Turns audit entries into ledger entries. Other actions are recorded by name, so a restore can report them."""

    def __init__(self, db: Connection) -> None:
        self._db, self._hash = db, Hasher(db)
        self._methods: dict[str, Callable[[DictRow], Fields]] = {
            **dict.fromkeys(("erasure", "retention"), self._erasure),
            **dict.fromkeys(("item.hide", "item.show"), self._hiding),
            **dict.fromkeys(("document.put", "document.remove"), self._upload),
            **dict.fromkeys(("hold.place", "hold.release"), self._hold),
            **dict.fromkeys(("person.disable", "person.enable"), lambda row: self._person(row, "disabled")),
            **dict.fromkeys(("grant.give", "grant.take"), lambda row: self._person(row, "grant")),
            **dict.fromkeys(("person.role", "token.create", "link.create"), lambda row: self._person(row, "role")),
            **dict.fromkeys(("review.reject", "review.supersede", "review.reopen", "review.approve"), self._review),
            **dict.fromkeys(("source.add", "source.remove"), lambda row: self._source(row, "exists")),
            **dict.fromkeys(("source.never_send", "source.allow_send"), lambda row: self._source(row, "sending")),
            "purge": self._purge,
            "source.readers": lambda row: self._source(row, "readers"),
            "source.relocate": lambda row: self._source(row, "location"),
            "source.retention": lambda row: self._source(row, "retention"),
            "team.members": self._team,
            "team.remote": self._team,
            "text.erase": self._texts,
        }

    def entry(self, row: DictRow) -> LedgerEntry:
        method = self._methods.get(row["action"])
        return LedgerEntry(id=row["hash"].hex(), at=row["at"], action=row["action"], **(method(row) if method else {}))

    def unaudited(self) -> Iterator[LedgerEntry]:
        """Entries for what the audit log does not record: ended tokens, blocked contents and files held back."""
        tokens = self._hash.all(column(self._db, "recording.take_tokens"))
        contents = [digest.hex() for digest in column(self._db, "recording.take_contents")]
        for action, hashes in ((TOKENS_ENDED, tokens), (CONTENTS_BLOCKED, contents)):
            if hashes:
                yield self._now(action, hashes=hashes)
        for mark in rows(self._db, "recording.take_marks"):
            yield self._now(HELD_BACK, source=mark["source"], location=mark["location"], hashes=[mark["content"]])

    def _now(self, action: str, **fields: Any) -> LedgerEntry:
        return LedgerEntry(id=secrets.token_hex(32), at=session.now(self._db), action=action, **fields)

    def _erasure(self, row: DictRow) -> Fields:
        found = first(self._db, "recording.erasure", audit=row["id"])
        if found is None:
            return {}
        terms = found.pop("terms")
        return {**found, **(terms or {}), "value": TERMS_UNKNOWN if terms is None else None}

    def _purge(self, row: DictRow) -> Fields:
        items = self._erasure(row).get("items", [])
        hashes = {digest for item in items for digest in content_hashes(self._db, self._hash, item, row["at"])}
        return {"items": items, "hashes": sorted(hashes)}

    def _texts(self, row: DictRow) -> Fields:
        return {
            "hashes": [link.hex() for link in column(self._db, "recording.audit_hashes", ids=row["about"]["entries"])]
        }

    def _hiding(self, row: DictRow) -> Fields:
        item = row["about"]["item"]
        content = content_hashes(self._db, self._hash, item, row["at"])
        return {"subject": self._hash(f"hidden {item}"), "items": [item], "hashes": content}

    def _upload(self, row: DictRow) -> Fields:
        item = row["about"]["item"]
        upload = uploads.find(self._db, item)
        readers = self._hash.all(upload.principals if upload else ())
        return {"subject": self._hash(f"upload {item}"), "items": [item], "hashes": readers}

    def _hold(self, row: DictRow) -> Fields:
        hold = first(self._db, "recording.hold", id=row["about"]["hold"])
        if hold is None:
            return {}
        # A released hold no longer has its target.
        target = self._target(hold["target"]) if hold["target"] and row["action"] == "hold.place" else {}
        return {"subject": hold_subject(self._hash, hold), **target}

    def _target(self, target: Fields) -> Fields:
        db = self._db
        if names := target.get("items"):
            items = [item for name in names for item in item_lookup.with_members(db, name)]
            return {"value": "items", "items": column(db, "recording.public_ids", items=items)}
        if source := target.get("source"):
            found = rows(db, "recording.sources_called", name=source)
            names = self._hash.all(name for row in found for name in (row["name"], row["location"]))
            return {"value": "source", "hashes": [*names, *(row["ledger_id"] for row in found)]}
        if author := target.get("author", "").lower():
            addresses = column(db, "recording.author_emails", name=author, email=author)
            return {"value": "author", "hashes": self._hash.all([author, *addresses])}
        return {"value": "mentions", "phrases": [self._hash.phrase(mention) for mention in target["mentions"]]}

    def _person(self, row: DictRow, setting: str) -> Fields:
        email, role = row["about"]["email"], row["about"].get("role")
        if role == "unchanged":
            return {}
        addresses = self._hash.all(directory.addresses(self._db, email))
        return {"subject": self._hash(f"{setting} {email}"), "hashes": addresses, "value": role}

    def _review(self, row: DictRow) -> Fields:
        review = first(self._db, "recording.review", id=row["id"])
        if review is None:  # its item has been erased
            return {}
        return {
            "subject": self._hash(f"review {review['item']} {review['quote']}"),
            "items": [review["item"]],
            "phrases": [self._hash.phrase(review["quote"])],
            "hashes": [self._hash(review["claim"])],
        }

    def _source(self, row: DictRow, setting: str) -> Fields:
        about = row["about"]
        (source,) = rows(self._db, "recording.source", source=about["source"])
        # A new folder's place on disk, by which a replay finds it under another name.
        identity = [source["identity"]] if row["action"] == "source.add" and source["identity"] else []
        return {
            "subject": self._hash(f"{setting} {source['ledger_id']}"),
            "source": source["ledger_id"],
            "location": self._hash(about.get("location", source["location"])),
            "hashes": self._hash.all(about.get("readers", identity)),
            "value": about.get("days"),
        }

    def _team(self, row: DictRow) -> Fields:
        about = row["about"]
        return {
            "subject": self._hash(f"{row['action']} {about['team']}"),
            "team": self._hash(about["team"]),
            "hashes": self._hash.all(about["members"] if "members" in about else [about["url"]]),
        }
