"""Who a reviewer is, and what they may see."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from answers.reader_service import ReaderService, visible_team_id
from answers.wiki_view import WikiView
from services.audit import grant
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log, audit_texts
from store.audit.audit_texts import ReadEvent
from store.db import Connection, session


@dataclass(frozen=True, kw_only=True)
class Reviewer:
    db: Connection
    service: ReaderService  # reads drafts too, and everything if the reviewer has the grant
    name: str

    @contextmanager
    def snapshot(self) -> Iterator[WikiView]:
        """One consistent view, whatever a build does meanwhile."""
        with self.db.transaction():
            session.read_snapshot(self.db)
            yield WikiView(db=self.db, reader=self.service.reader, team=None)

    def team_id(self, name: str) -> int:
        return visible_team_id(access.visible_teams(self.db, self.service.reader), name.lower())

    def log(self, read: ReadEvent) -> None:
        with self.db.transaction():
            audit_texts.record(self.db, self.name, read)


def for_person(service: ReaderService, db: Connection, who: Reader | None) -> Reviewer:
    """The reviewer for `who`, whose compliance role the caller has checked. None stands for the server's shell."""
    reader = grant.viewer(db, who, "review") or access.unrestricted_reader(db)
    name = str(who.email) if who else audit_log.shell_actor()
    return Reviewer(db=db, service=replace(service, reader=replace(reader, drafts=True)), name=name)
