"""Keeps new readers from a file's stored text when the source has a newer version that is not stored yet."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from schema.events import EMPLOYEES, Acl, ItemUnchanged, domain_principal
from store.db import Connection
from store.db.queries import first, rows, run
from store.raw.revisions import public_id


@dataclass(frozen=True, kw_only=True)
class _Directory:
    groups: Mapping[str, Sequence[str]]
    domain: str | None  # the company's

    def people(self, principal: str) -> Sequence[str]:
        return self.groups.get(principal, ()) if principal.startswith("group:") else [principal]

    def includes(self, readers: Collection[str], principal: str) -> bool:
        """Whether everyone that the principal stands for is among `readers`, which contains no groups."""
        return all(person in readers or self._in_domain(readers, person) for person in self.people(principal))

    def _in_domain(self, readers: Collection[str], person: str) -> bool:
        kind, _, name = person.partition(":")
        domain = name.rpartition("@")[2] if kind in ("email", "domain") else ""
        return domain_principal(domain) in readers or (EMPLOYEES in readers and domain == self.domain)


def acl_of_earlier_readers(db: Connection, source_id: int, event: ItemUnchanged, started: datetime) -> Acl | None:
    """An ACL of only those current readers who could already read the stored text. None if all of them could."""
    item = public_id(event.key)
    run(db, "outdated_files.record_readers", source=source_id, id=item, started=started)
    found = first(db, "outdated_files.readers", source=source_id, id=item, audience=event.acl)
    if found is None:
        return None
    groups = rows(db, "outdated_files.members", groups=[*found["principals"], *found["old_principals"]])
    directory = _Directory(groups={row["principal"]: row["members"] for row in groups}, domain=found["domain"])
    before = set(found["before"])
    if all(directory.includes(before, principal) for principal in found["principals"]):
        return None

    expiry_by_reader: dict[str, str | None] = {}
    downloaders = set[str]()
    for principal in found["principals"]:
        end, people = found["expiring"].get(principal), set(directory.people(principal))
        candidates = {principal}
        if not directory.includes(before, principal):
            # A group that keeps access stays a group in the ACL, because a team may be defined by it.
            candidates = {*people, *before, *filter(directory.people, found["old_principals"])}
        for reader in candidates:
            if directory.includes(before, reader) and directory.includes(people, reader):
                other = expiry_by_reader.get(reader, end)
                expiry_by_reader[reader] = max(end, other, key=datetime.fromisoformat) if end and other else None
                if found["downloaders"] is None or (principal in found["downloaders"] and not end):
                    downloaders.add(reader)
    acl = Acl(
        key="",
        label="Earlier readers of files whose latest edit is not stored yet",
        principals=frozenset(expiry_by_reader),
        expiring={reader: datetime.fromisoformat(end) for reader, end in expiry_by_reader.items() if end},
        downloaders=None if found["downloaders"] is None else frozenset(downloaders),
    )
    digest = hashlib.sha256(json.dumps([sorted(expiry_by_reader.items()), sorted(downloaders)]).encode()).hexdigest()[
        :32
    ]
    return replace(acl, key=f"{event.acl}:{digest}")


def clear(db: Connection, source_id: int, keys: Collection[str]) -> None:
    """Marks the stored text of these files as current again, as when an edit was undone."""
    if keys:
        run(db, "outdated_files.clear", source=source_id, ids=[*map(public_id, keys)])
