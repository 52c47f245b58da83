"""Accounts and user groups."""

from collections.abc import Collection, Generator
from dataclasses import replace

from connectors.slack.directory import PROVIDER, Directory, organisation_of
from connectors.slack.fields import Record, array, flag, one_line, records, string
from connectors.slack.live.api.client import listed
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.api.scopes import missing_scope
from connectors.slack.live.session import Session
from schema.events import Account, ConnectorEvent, Group, Skipped, account_principal, group_principal


def account(user: Record, tenant: str, organisation: str = "") -> Account | None:
    """A Slack user as an account. None for a bot."""
    return next(Directory(users=[user], channels=(), tenant=tenant, organisation=organisation).accounts(), None)


def accounts(session: Session) -> Generator[ConnectorEvent, None, frozenset[str] | None]:
    """Reports everyone in the workspace, and returns their ids if that was all of them."""
    users: dict[str, Record] = {}
    complete = True
    try:
        session.directory.list_users(users)
    except CallError as error:
        complete = False
        reason = (
            missing_scope("users:read") if error.code == "missing_scope" else f"not everyone could be listed: {error}"
        )
        yield Skipped(path="", reason=reason, missed=True)
    tenant, organisation = session.identity.tenant, session.identity.organisation
    everyone = list(users.values())
    directory = Directory(users=everyone, channels=(), tenant=tenant, organisation=organisation, listed=users.keys())
    found = list(directory.accounts())
    yield from found
    if found and not any(person.email for person in found):
        yield Skipped(path="", reason=missing_scope("users:read.email"))
    return frozenset(users) if complete else None


def outsiders(
    session: Session, members: frozenset[str], former: frozenset[str], known: Collection[str]
) -> Generator[ConnectorEvent, None, bool]:
    """Reports people who are not in the workspace, and returns whether all that are `known` could be looked up.

    Channels have `members` from Slack Connect and from other workspaces on Enterprise Grid. Those who are in no
    channel any more, the `former`, are reported only if they belong to the organisation.
    """
    identity, complete = session.identity, True
    for key in sorted((members | former) - {identity.user}):
        try:
            user = session.directory.fetch_user(key)
        except CallError as error:
            yield Skipped(path="", reason=f"someone outside the workspace could not be looked up: {error}", missed=True)
            if key in known:
                complete = False
                continue
            user = {}
        colleague = identity.organisation != "" and identity.organisation in (
            organisation_of(user),
            user.get("team_id"),
        )
        found = account({**user, "id": key}, identity.tenant, identity.organisation)
        if found and (colleague or key in members):
            status = "guest" if found.status == "employee" and not colleague else found.status
            yield replace(found, status=status, in_workspace=False)
    return complete


def groups(session: Session) -> Generator[ConnectorEvent, None, bool]:
    """Reports the enabled user groups, and returns whether that was all of them."""
    tenant = session.identity.tenant
    try:
        for page in session.client.pages("usergroups.list", include_users="true"):
            for entry in records(listed(page, "usergroups", "usergroups.list")):
                if (key := string(entry.get("id"))) and not flag(entry.get("date_delete")):
                    yield Group(
                        principal=group_key(tenant, key),
                        name="@" + one_line(entry.get("handle"), entry.get("name"), key),
                        members=principals(tenant, _group_members(session, key, entry)),
                    )
    except CallError as error:
        if error.code == "missing_scope":
            yield Skipped(path="", reason=missing_scope("usergroups:read"))
        elif not error.is_unsupported:
            yield Skipped(path="", reason=f"user groups could not be listed: {error}", missed=True)
        return False
    return True


def group_key(tenant: str, group_id: str) -> str:
    return group_principal(PROVIDER, f"{tenant}:{group_id}")


def principals(tenant: str, users: list[object]) -> frozenset[str]:
    return frozenset(account_principal(PROVIDER, tenant, key) for key in map(string, users) if key)


def _group_members(session: Session, key: str, entry: Record) -> list[object]:
    if "users" not in entry and flag(entry.get("user_count", True)):
        entry = session.client.call("usergroups.users.list", usergroup=key)
    return array(entry.get("users"))
