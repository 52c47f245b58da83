"""Turns found files into events: first the ACLs of files that are already stored, then the downloads."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from connectors.drive import formats
from connectors.drive.account_view import AccountView
from connectors.drive.acl.directory import GoogleDirectory
from connectors.drive.acl.permissions import CLOSED, Grants, granted
from connectors.drive.acl.restrictions import among_members, inside_company
from connectors.drive.api.errors import AccountDeniedError, RefusedError, TransientError
from connectors.drive.entries import item_key, places
from connectors.drive.selection import Selection
from connectors.drive.sync.find_files import FoundFile
from schema.errors import UnreadableError
from schema.events import ConnectorEvent, Item, ItemDropped, ItemUnchanged, KnownItems, Skipped, SyncCheckpoint

ROLE_ADVICE = "make it an editor who can share, or in a shared drive a member (Manager always suffices)"

_BATCH_SIZE = 200
_DOWNLOADS_PER_CHECKPOINT = 25


@dataclass(frozen=True, kw_only=True)
class _Access:
    grants: Grants = CLOSED
    problem: str = ""
    transient: bool = False


class FileReporter:
    def __init__(self, *, known: KnownItems, directory: GoogleDirectory, selection: Selection, namespace: str) -> None:
        self._known, self._directory, self._selection, self._namespace = known, directory, selection, namespace
        self._acls: dict[Grants, str] = {}
        self.scope = f"drive:{namespace}"
        self.retry: set[str] = set()  # files that failed for a transient reason

    def stored(self, ids: Collection[str]) -> dict[str, str | None]:
        """The stamps of those files that are already stored, by file id."""
        ordered = list(ids)
        stamps: dict[str, str | None] = {}
        for start in range(0, len(ordered), _BATCH_SIZE):
            keys = {item_key(file_id): file_id for file_id in ordered[start : start + _BATCH_SIZE]}
            stamps |= {keys[key]: stamp for key, stamp in self._known.with_keys(list(keys)).items()}
        return stamps

    def close(self, ids: Collection[str]) -> Iterator[ConnectorEvent]:
        """Closes stored files to everyone, because their permissions could not be looked up."""
        for file_id in sorted(self.stored(ids)):
            yield from self._emit_acl(CLOSED)
            yield ItemUnchanged(key=item_key(file_id), acl=self._acls[CLOSED])

    def files(self, files: Collection[FoundFile]) -> Iterator[ConnectorEvent]:
        edited: list[tuple[FoundFile, _Access | None]] = []
        new: list[tuple[FoundFile, _Access | None]] = []
        # Permissions that came with the listing cost no call, so they go first.
        ordered = sorted(files, key=lambda found: found.entry.shares is None)
        for start in range(0, len(ordered), _BATCH_SIZE):
            page = ordered[start : start + _BATCH_SIZE]
            stamps = self.stored([found.entry.id for found in page])
            for found in page:
                if found.entry.id not in stamps:
                    new.append((found, None))
                    continue
                access = self._access(found)
                yield from self._emit_acl(access.grants)
                acl = self._acls[access.grants]
                outdated = not formats.is_current(found.entry, stamps[found.entry.id])
                yield ItemUnchanged(
                    key=item_key(found.entry.id), acl=acl, places=places(found.ancestors), outdated=outdated
                )
                if outdated and not access.transient:
                    edited.append((found, access))
                elif access.problem:
                    yield self._skipped(found, access, access.problem, missed=access.transient)
            if stamps:
                yield SyncCheckpoint()
        for count, (found, seen) in enumerate(edited + new, start=1):
            if not self._known.can_store_files():
                return
            yield from self._download(found, seen or self._access(found), stored=seen is not None)
            if count % _DOWNLOADS_PER_CHECKPOINT == 0:
                yield SyncCheckpoint()

    def _download(self, found: FoundFile, access: _Access, *, stored: bool) -> Iterator[ConnectorEvent]:
        entry, key = found.entry, item_key(found.entry.id)
        yield from self._emit_acl(access.grants)
        if access.transient:
            yield self._skipped(found, access, access.problem, missed=True)
            return
        try:
            content = formats.fetch(found.view, entry)
        except TransientError as error:
            yield self._skipped(found, access, f"could not be downloaded for now: {error}", missed=True)
            return
        except UnreadableError as error:
            if stored:
                yield ItemDropped(key=key)
            yield self._skipped(found, access, str(error), missed=False)
            return
        yield Item(
            key=key,
            kind="file",
            content=content.data,
            media_type=content.media_type,
            origin="Drive",
            path=content.path,
            url=entry.link if entry.link.startswith("http") else f"https://drive.google.com/file/d/{entry.id}/view",
            scope=self.scope,
            acl=self._acls[access.grants],
            stamp=content.stamp,
            author=entry.author or None,
            details={"owner": entry.owner} if entry.owner else {},
            places=places(found.ancestors),
        )
        if access.problem:
            yield self._skipped(found, access, access.problem, missed=False)

    def _access(self, found: FoundFile) -> _Access:
        """Reads a file's permissions, trying each account: one may see permissions that another may not."""
        views, access = self._selection.views, _Access()
        likely = (views.get(found.entry.owner), views.get(self._selection.main.user))
        for view in filter(None, dict.fromkeys((found.view, *found.others, *likely))):
            try:
                return _Access(grants=self._grants(view, found))
            except TransientError as error:
                return _Access(problem=f"closed to everyone until its permissions can be read: {error}", transient=True)
            except RefusedError as refusal:
                problem = f"closed to everyone, as the account may not see its permissions ({refusal}); {ROLE_ADVICE}"
                access = access if access.problem else _Access(problem=problem)
            except AccountDeniedError:
                if view is found.view:
                    raise
        return access

    def _grants(self, view: AccountView, found: FoundFile) -> Grants:
        entry = found.entry
        shares, restrictions = view.shares(entry, found.ancestors), view.restrictions(entry.drive)
        if restrictions.members_only:
            shares = tuple(among_members(shares, view.members(entry.drive), self._directory))
        if restrictions.domain_only:
            shares = tuple(inside_company(shares, self._directory))
        return granted(shares, download=max(entry.download, restrictions.download))

    def _emit_acl(self, grants: Grants) -> Iterator[ConnectorEvent]:
        if grants not in self._acls:
            yield from self._directory.groups(grants.groups)
            acl = grants.acl(self._namespace)
            self._acls[grants] = acl.key
            yield acl

    def _skipped(self, found: FoundFile, access: _Access, reason: str, *, missed: bool) -> Skipped:
        entry = found.entry
        if missed:
            self.retry.add(entry.id)
        acl = self._acls[access.grants]
        return Skipped(path=entry.name, key=item_key(entry.id), acl=acl, reason=reason, missed=missed)
