"""Stores the accounts, groups and ACLs that one read of a source reports."""

from datetime import datetime, timedelta
from typing import Any

from parsers.redaction import credentials
from schema.events import AccessRevoked, Account, Acl, AllReported, Group, Skipped, SyncStarted, account_principal
from store.acl import acl_writer, expiry
from store.db import Connection
from store.db.queries import column, run, value
from store.people import tokens
from store.raw import skipped_items
from store.sources import workspaces
from store.sources.sources import Source

_NO_DIRECTORY = (
    "the directory's users can no longer be listed, so this source's content will close. "
    "Restore the account's access to the directory, or add the source again to sync without it"
)


class PermissionWriter:
    """A live source's reports are dated by the start of their read, so a slow scan never undoes a later event."""

    def __init__(
        self, db: Connection, source: Source, started: datetime, trust_seconds: float, company_seconds: float = 0
    ) -> None:
        self._db, self._source, self._started = db, source, started
        self._until = started + timedelta(seconds=trust_seconds)
        self._company_until = started + timedelta(seconds=company_seconds)
        self._completed: set[str] = set()
        self._as_of = [started.timestamp()] * 2
        self._changed_acls: set[int] = set()
        self._someone_left = False

    def begin(self, snapshot: SyncStarted) -> None:
        if not self._source.is_live:
            self._as_of = [float(part) for part in snapshot.as_of]
        elif self._source.trusted_until is None:
            self._renew_expiry()
        if snapshot.tenants:
            for narrowed in sorted(workspaces.record(self._db, self._source.id, snapshot.tenants)):
                acl_writer.update_grants(self._db, narrowed)

    def add(self, event: Account | Group | Acl | AccessRevoked | AllReported) -> None:
        db, reporter = self._db, self._reporter
        match event:
            case Account():
                principal = account_principal(event.provider, event.tenant, event.external_id)
                facts = {"name": event.name, "email": event.email, "standing": event.status}
                facts["title"] = credentials.masked(event.title, credentials.find(event.title))
                self._someone_left |= event.status == "deactivated"
                membership = {"aliases": sorted(event.aliases), "in_workspace": event.in_workspace}
                run(db, "record_permissions.record_account", principal=principal, **membership, **facts, **reporter)
            case Group():
                members = sorted(event.members)
                run(
                    db,
                    "record_permissions.record_group",
                    principal=event.principal,
                    name=event.name,
                    members=members,
                    until=self._until,
                    **reporter,
                )
            case Acl():
                self._changed_acls.update(acl_writer.record(db, event, **reporter))
            case AccessRevoked():
                run(
                    db, "record_permissions.leave_group", key=event.key, principals=sorted(event.principals), **reporter
                )
                self._changed_acls.update(acl_writer.revoke(db, event, source=self._source.id, as_of=self._as_of))
            case AllReported(what="acls"):
                self._complete_acls()
            case AllReported():
                self._completed.add(event.what)
                query = (
                    "record_permissions.deactivate_unreported"
                    if event.what == "accounts"
                    else "record_permissions.delete_unreported_groups"
                )
                self._someone_left |= bool(run(db, query, **reporter))

    def apply(self) -> None:
        """Turns the reports so far into grants, and revokes the tokens of people who have left."""
        if self._changed_acls:
            acl_writer.update_grants(self._db, self._source.id, self._changed_acls)
            self._changed_acls = set()
        # An export may be old, so it revokes no tokens.
        if self._someone_left and self._source.is_live:
            tokens.revoke_for_deactivated(self._db)
            self._someone_left = False

    @property
    def _reporter(self) -> dict[str, Any]:
        return {"source": self._source.id, "as_of": self._as_of, "live": self._source.is_live}

    def _complete_acls(self) -> None:
        db, source = self._db, self._source
        if source.kind == "drive":
            run(db, "record_permissions.delete_unreported_acls", source=source.id, started=self._started)
        else:
            run(db, "record_permissions.mark_unreported_acls", source=source.id, started=self._started)
            run(db, "record_permissions.forget_removed", source=source.id, location=source.location)
            self._changed_acls.update(column(db, "acl_writer.affected_by_source", source=source.id))
        # Drive can be read without its directory, but then a suspension would never be seen.
        without_directory = source.kind == "drive" and "accounts" not in self._completed
        if without_directory and value(db, "record_permissions.has_accounts", source=source.id):
            skipped_items.add(db, source.id, Skipped(path="", reason=_NO_DIRECTORY, missed=True), "full", self._started)
        elif source.is_live:
            self._renew_expiry()

    def _renew_expiry(self) -> None:
        expiry.renew(self._db, self._source.id, restricted_until=self._until, company_until=self._company_until)
