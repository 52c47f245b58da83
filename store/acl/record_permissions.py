"""Records what one read says of people, groups and audiences."""

from datetime import datetime, timedelta
from typing import Any

from schema.events import Account, Acl, Complete, Group, Revoked, Skipped, Snapshot, account_principal
from store.acl import acl_writer, expiry
from store.db import Connection
from store.db.queries import column, run, value
from store.people import tokens
from store.raw import skipped_items
from store.sources import workspaces
from store.sources.sources import Source

_BLIND = (
    "the directory's users can no longer be listed, so this source's content will close. "
    "Give that right back, or add the source again to do without it"
)


class Permissions:
    """A live source's statements date from the start of their read, so a slow scan never undoes a later event."""

    def __init__(
        self, db: Connection, source: Source, started: datetime, trust_seconds: float, company_seconds: float = 0
    ) -> None:
        self._db, self._source, self._started = db, source, started
        self._until = started + timedelta(seconds=trust_seconds)
        self._company_until = started + timedelta(seconds=company_seconds)
        self._completed: set[str] = set()
        self._as_of = [started.timestamp()] * 2
        self._stated: set[int] = set()
        self._departed = False

    def date(self, snapshot: Snapshot) -> None:
        if not self._source.is_live:
            self._as_of = [float(part) for part in snapshot.as_of]
        elif self._source.trusted_until is None:
            self._trust_anew()
        if snapshot.tenants:
            for narrowed in sorted(workspaces.state(self._db, self._source.id, snapshot.tenants)):
                acl_writer.settle(self._db, narrowed)

    def add(self, event: Account | Group | Acl | Revoked | Complete) -> None:
        db, said = self._db, self._said
        match event:
            case Account():
                principal = account_principal(event.provider, event.tenant, event.external_id)
                facts = {"name": event.name, "email": event.email, "standing": event.standing}
                self._departed |= event.standing == "deactivated"
                ties = {"aliases": sorted(event.aliases), "in_workspace": event.in_workspace}
                run(db, "record_permissions.state", principal=principal, **ties, **facts, **said)
            case Group():
                members = sorted(event.members)
                run(
                    db,
                    "record_permissions.state_group",
                    principal=event.principal,
                    name=event.name,
                    members=members,
                    until=self._until,
                    **said,
                )
            case Acl():
                self._stated.update(acl_writer.state(db, event, **said))
            case Revoked():
                run(db, "record_permissions.leave_group", key=event.key, principals=sorted(event.principals), **said)
                self._stated.update(acl_writer.revoke(db, event, **said))
            case Complete(what="audiences"):
                self._complete_acls()
            case Complete():
                self._completed.add(event.what)
                ending = (
                    "record_permissions.end_others"
                    if event.what == "accounts"
                    else "record_permissions.end_other_groups"
                )
                self._departed |= bool(run(db, ending, **said))

    def settle(self) -> None:
        if self._stated:
            acl_writer.settle(self._db, self._source.id, self._stated)
            self._stated = set()
        # An export may be an old one, so it ends nothing for good.
        if self._departed and self._source.is_live:
            tokens.end_those_of_leavers(self._db)
            self._departed = False

    @property
    def _said(self) -> dict[str, Any]:
        return {"source": self._source.id, "as_of": self._as_of, "live": self._source.is_live}

    def _complete_acls(self) -> None:
        db, source = self._db, self._source
        if source.kind == "drive":
            run(db, "record_permissions.forget_unstated", source=source.id, started=self._started)
        else:
            run(db, "record_permissions.unlist", source=source.id, started=self._started)
            run(db, "record_permissions.forget_removed", source=source.id, location=source.location)
            self._stated.update(column(db, "acl_writer.borne_on", source=source.id))
        # Drive can be read without its directory, but then a suspension would never be seen.
        blind = source.kind == "drive" and "accounts" not in self._completed
        if blind and value(db, "record_permissions.has_accounts", source=source.id):
            skipped_items.add(db, source.id, Skipped(path="", reason=_BLIND, missed=True), "full", self._started)
        elif source.is_live:
            self._trust_anew()

    def _trust_anew(self) -> None:
        expiry.renew(self._db, self._source.id, restricted_until=self._until, company_until=self._company_until)
