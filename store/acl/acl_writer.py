"""Stores the ACLs that sources report, and turns them into grants. The module `access` reads the grants."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from parsers.redaction import credentials
from schema.events import EMPLOYEES, AccessRevoked, Acl, AclFrozen, workspace_principal
from store.acl.precedence import DatedReport, clearly_newer, deciding
from store.db import Connection
from store.db.queries import column, rows, run, table, value
from store.sources import workspaces


@dataclass(frozen=True, kw_only=True)
class _AclReport(DatedReport):
    """What one source last reported about one ACL."""

    acl: int
    source: int
    label: str
    principals: list[str]
    expiring: dict[str, str]
    listed: bool  # the source's last full scan included it
    live: bool
    open_to: list[str]  # the principals that mean all employees
    tenant: str | None  # a channel's workspace
    in_workspace: bool
    readers: list[str] | None  # those that an admin gave a Slack source

    @property
    def opened(self) -> bool:
        return EMPLOYEES in (self.readers or ())


def record(db: Connection, acl: Acl, *, source: int, as_of: list[float], live: bool = False) -> list[int]:
    """Stores an ACL as one source reports it. It takes effect when the returned ids are passed to `update_grants`."""
    expiring = Jsonb({principal: moment.isoformat() for principal, moment in acl.expiring.items()})
    fields: dict[str, Any] = {"key": acl.key, "label": acl.label, "principals": sorted(acl.principals)}
    fields["downloaders"] = None if acl.downloaders is None else sorted(acl.downloaders)
    fields["in_workspace"] = acl.in_workspace
    fields["purpose"] = credentials.masked(acl.purpose, credentials.find(acl.purpose)) if acl.purpose else ""
    return column(db, "acl_writer.record", source=source, as_of=as_of, live=live, expiring=expiring, **fields)


def revoke(db: Connection, revoked: AccessRevoked, *, source: int, as_of: list[float]) -> list[int]:
    """Removes principals from what one source has reported. Returns the ids to pass to `update_grants`."""
    fields = {"key": revoked.key, "principals": sorted(revoked.principals), "source": source}
    changed = column(db, "acl_writer.revoke", as_of=as_of, freeze=isinstance(revoked, AclFrozen), **fields)
    run(db, "acl_writer.revoke_lost", **fields)
    return changed


def frozen(db: Connection, source_id: int) -> dict[str, Acl]:
    return {
        row["key"]: Acl(key=row["key"], label=row["label"], principals=frozenset(row["principals"]))
        for row in rows(db, "acl_writer.frozen", source=source_id)
    }


def update_grants(db: Connection, source_id: int, only: Collection[int] | None = None) -> None:
    """Recomputes the grants of the ACLs in `only`, or of all ACLs that the source affects."""
    wanted = sorted(column(db, "acl_writer.affected_by_source", source=source_id) if only is None else only)
    run(db, "acl_writer.lock", ids=wanted)
    by_acl: dict[int, list[_AclReport]] = defaultdict(list)
    by_source: dict[int, dict[int, _AclReport]] = defaultdict(dict)
    for row in rows(db, "acl_writer.reports", ids=wanted, source=source_id):
        report = _AclReport(acl=row.pop("audience"), **row)
        by_acl[report.acl].append(report)
        if report.listed:
            by_source[report.source][report.acl] = report
    closed_workspaces = workspaces.members_only(db)
    for acl in wanted:
        decisive = deciding(by_acl[acl])
        newest = max(decisive, key=lambda report: report.as_of)
        granted = set.intersection(*(set(report.principals) for report in decisive))
        # A public channel that a newer export of the workspace omits was made private, or deleted.
        omitted = not newest.listed or any(
            acl not in other and _supersedes(other, by_source[newest.source]) for other in by_source.values()
        )
        if omitted:
            granted.discard(EMPLOYEES)
        disputed = len({frozenset(report.principals) for report in decisive}) > 1
        doubt = "omitted" if omitted else "disputed" if disputed else None
        members_only = EMPLOYEES in granted and newest.tenant in closed_workspaces and not _opened(by_acl[acl])
        if members_only:
            granted.remove(EMPLOYEES)
            if newest.tenant and newest.in_workspace:
                granted.add(workspace_principal("slack", newest.tenant))
        limits = _limits(by_acl[acl])
        grants = table(_grant(workspaces.limited(principal, limits), newest, decisive) for principal in sorted(granted))
        facts = {"label": newest.label, "doubt": doubt, "members_only": members_only, "limits": limits}
        run(db, "acl_writer.grant", audience=acl, rows=grants, **facts)


def set_source_readers(db: Connection, source_id: int, label: str, principals: frozenset[str]) -> None:
    """Sets the readers that an admin gave a source.

    For a folder they are its ACL. For Slack or an export they limit who can read its channels, or if they are all
    employees, open its public channels to them.
    """
    if workspaces.set_readers(db, source_id, principals):
        update_grants(db, source_id)
        return
    acl = Acl(key=source_key(source_id), label=label, principals=principals)
    update_grants(db, source_id, record(db, acl, source=source_id, as_of=[0.0, 0.0]))


def source_readers(db: Connection, source_id: int) -> frozenset[str]:
    return frozenset(
        value(db, "acl_writer.reported_principals", key=source_key(source_id)) or workspaces.readers(db, source_id)
    )


def source_key(source_id: int) -> str:
    """The key of the ACL that holds the readers which an admin gave a source."""
    return f"source:{source_id}"


def _opened(reports: list[_AclReport]) -> bool:
    """Whether an admin opened the channel to all employees. Opening an old export does not open a newer source."""
    active = deciding([report for report in reports if report.active])
    return bool(active) and all(report.opened for report in active)


def _limits(reports: list[_AclReport]) -> list[int]:
    """The sources whose readers limit a channel. A removed one counts until a remaining one is given readers."""
    chosen = [report for report in reports if report.readers]
    in_force = [report for report in chosen if report.active] or chosen
    return sorted(report.source for report in in_force if not report.opened)


def _grant(principal: str, newest: _AclReport, decisive: list[_AclReport]) -> dict[str, Any]:
    """A grant from a live source expires if that source stops syncing. A grant to all employees expires later."""
    live = next((report for report in decisive if report.live and report.active), None)
    return {
        "principal": principal,
        "expires_at": newest.expiring.get(principal),
        "source_id": live and live.source,
        "company_wide": live is not None and principal in live.open_to,
    }


def _supersedes(reports: dict[int, _AclReport], others: dict[int, _AclReport]) -> bool:
    common = next((acl for acl in others if acl in reports), None)
    return common is not None and clearly_newer(reports[common], others[common])
