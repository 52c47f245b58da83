"""The workspaces of an export: one, or on Enterprise Grid the organisation's own channels and one for each team."""

from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from connectors.slack.directory import Directory, tenant_of
from connectors.slack.export.archive import USER_FILES, Archive
from connectors.slack.fields import Record, array, flag, records, string
from schema.errors import SourceError, UnreadableError
from schema.events import Account, Acl

_GUESTS = ("is_restricted", "is_ultra_restricted")


@dataclass(frozen=True, kw_only=True)
class ExportedWorkspace:
    prefix: str  # of its files' names
    folders: dict[str, list[str]]
    directory: Directory
    listed: Set[str] | None  # its own users, where the directory has the whole organisation's
    organisation_wide: bool  # its channels are shared between workspaces, and the export does not say which

    def acls(self) -> Iterator[Acl]:
        for channel in self.directory.channels.values():
            yield replace(self.directory.acl(channel), in_workspace=not self.organisation_wide)

    def accounts(self, authors: Set[str]) -> Iterator[Account]:
        members = (member for channel in self.directory.channels.values() for member in channel.members)
        own = None if self.listed is None else {*self.listed, *authors, *members}
        return (account for account in self.directory.accounts() if own is None or account.external_id in own)


def workspaces(archive: Archive, path: Path) -> list[ExportedWorkspace]:
    def listing(name: str) -> list[Record]:
        try:
            return records(archive.load(name)) if name in archive.names else []
        except UnreadableError as error:
            raise SourceError(
                f"{name} in the Slack export {path} cannot be read: {error}. "
                "Repair that file, or download the export again."
            ) from error

    parts = archive.parts()
    for choices in (USER_FILES, ("groups.json", "channels.json")):
        if archive.names.isdisjoint(prefix + name for prefix in parts for name in choices):
            raise SourceError(
                f"The Slack export {path} has no {choices[-1]}, so who may read it is unknown. "
                "Download it again, or stop reading it with `bible source remove`."
            )
    users = {prefix: [user for name in USER_FILES for user in listing(prefix + name)] for prefix in parts}
    channels = {prefix: listing(f"{prefix}channels.json") for prefix in parts}
    groups = {prefix: [group | {"is_private": True} for group in listing(f"{prefix}groups.json")] for prefix in parts}
    entries = defaultdict(list)
    for prefix in parts:
        left = {string(user.get("id")) for user in users[prefix] if prefix and flag(user.get("deleted"))}
        for entry in (*channels[prefix], *groups[prefix]):
            members = [member for member in map(string, array(entry.get("members"))) if member not in left]
            entries[string(entry.get("id"))].append(entry | {"members": members})

    def listed_anywhere(prefix: str) -> list[Record]:
        """Every entry for its channels, from all workspaces, so that the most restrictive one counts."""
        own = dict.fromkeys(string(entry.get("id")) for entry in (*channels[prefix], *groups[prefix]))
        return [entry for key in own for entry in entries[key]]

    def own_users(prefix: str) -> set[str] | None:
        name = f"{prefix}users.json"
        if name not in archive.names:
            return None
        return {string(user.get("id")) for user in listing(name) if not flag(user.get("deleted"))}

    everyone = _merge_users(users) if len(parts) > 1 else users[""]
    tenants = {prefix: tenant_of(users[prefix] or everyone, channels[prefix]) for prefix in parts}
    siblings = set(tenants.values())
    if "org_users.json" in archive.names:
        siblings.add(tenant_of(everyone, ()))
    return [
        ExportedWorkspace(
            prefix=prefix,
            folders=folders,
            listed={string(user.get("id")) for user in users[prefix]} if prefix else None,
            organisation_wide=not prefix and len(parts) > 1,
            directory=Directory(
                users=everyone,
                channels=listed_anywhere(prefix),
                direct=_direct(archive, prefix),
                tenant=tenants[prefix],
                siblings=siblings,
                listed=own_users(prefix),
            ),
        )
        for prefix, folders in parts.items()
    ]


def _merge_users(users: dict[str, list[Record]]) -> list[Record]:
    """Merges the workspaces' users. Leaving one workspace deactivates nobody, but a guest in one is a guest in all."""
    found: dict[str, Record] = {}
    stated = {string(user.get("id")) for user in users[""]}
    for workspace_users in users.values():  # the organisation's come first
        for user in workspace_users:
            known = found.get(key := string(user.get("id")), user)
            narrower = {name: flag(user.get(name)) or flag(known.get(name)) for name in _GUESTS}
            deleted = flag(known.get("deleted")) and (key in stated or flag(user.get("deleted")))
            found[key] = {**user, **known, **narrower, "deleted": deleted}
    return list(found.values())


def _direct(archive: Archive, prefix: str) -> list[Record]:
    found = []
    for name in archive.names & {f"{prefix}dms.json", f"{prefix}mpims.json"}:
        # Without these files, direct messages are in no listing, and so stay closed.
        with suppress(UnreadableError):
            found += records(archive.load(name))
    return found
