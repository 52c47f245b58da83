"""Drive as one account sees it, during one read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from connectors.drive.acl.permissions import Share, shares_of
from connectors.drive.acl.restrictions import NONE, UNKNOWN, Restrictions, restrictions_of
from connectors.drive.api.client import DriveClient
from connectors.drive.api.errors import AccountDeniedError, RefusedError, TransientError
from connectors.drive.api.responses import Record, pages, record, records, text
from connectors.drive.api.tokens import DRIVE
from connectors.drive.entries import BASIC_FIELDS, FIELDS, DriveEntry, parse, printable

API_DISABLED_REASONS = ("accessNotConfigured", "SERVICE_DISABLED")

_ALL_DRIVES = {"supportsAllDrives": True, "includeItemsFromAllDrives": True}
_DRIVE_FIELDS = "nextPageToken,drives(id,name,restrictions)"
_CHANGE_FIELDS = "nextPageToken,newStartPageToken,changes(changeType,fileId,driveId,removed,file({}))"
# Refusals that are known to be about one file, and so cast no doubt on the account.
_FILE_LEVEL_REASONS = ("notFound", "exportSizeLimitExceeded", "cannotExportFile", "cannotDownloadFile", "badRequest")


@dataclass(frozen=True, kw_only=True)
class ChangeLog:
    files: dict[str, DriveEntry | None]  # None: deleted, or closed to the account
    drives: set[str]  # shared drives whose own name, members or settings changed
    token: str


class AccountView:
    def __init__(self, client: DriveClient, subject: str | None) -> None:
        self._client, self._subject = client, subject
        self.user = subject or client.account.lower()
        self._folders: dict[str, DriveEntry] = {}
        self._failed: dict[str, str] = {}
        self._accepted: dict[str, str] = {}
        self._inherited: dict[tuple[str, frozenset[str]], tuple[Share, ...]] = {}
        self._members: dict[str, tuple[Share, ...]] = {}

    def probe(self) -> None:
        """Raises unless Drive works for this account. Only then does a refusal mean that a file is gone."""
        try:
            self._client.call("files.list", self._subject, pageSize=1, fields="files(id)", **_ALL_DRIVES)
        except RefusedError as refusal:
            if refusal.reason in API_DISABLED_REASONS:
                advice = "Enable the Google Drive API in the service account's Google Cloud project."
            elif refusal.status == 403:
                advice = f"Check that it has the scope {DRIVE}, and that Drive and its API are on for that user."
            else:
                advice = "Check the API's address, if you gave one."
            raise AccountDeniedError(f"Drive refuses to list files for {self.user} ({refusal}). {advice}") from None

    def check_account_after(self, refusal: RefusedError) -> None:
        """Raises if the refusal came because the account has lost access to all of Drive."""
        if refusal.reason not in _FILE_LEVEL_REASONS:
            self.probe()

    @cached_property
    def drives(self) -> dict[str, str] | None:
        """The names of the account's shared drives, by id. None if the server will not list them."""
        listed = self._listed_drives
        return None if listed is None else {key: printable(text(drive, "name")) for key, drive in listed.items()}

    def restrictions(self, drive: str) -> Restrictions:
        if not drive:
            return NONE
        if (listed := self._listed_drives) is None:
            return UNKNOWN
        if drive in listed:
            return restrictions_of(listed[drive])
        # Drive shows them only to members. A non-member that sees a file shows that the drive is not for members only,
        # and a service account, which is in no domain, that it is not for one domain only.
        return Restrictions(domain_only=self._subject is not None)

    def members(self, drive: str) -> tuple[Share, ...]:
        if drive not in self._members:
            self._members[drive] = shares_of(self._permissions(drive))
        return self._members[drive]

    def listing(self, *, corpora: str, drive: str = "", parent: str = "") -> Iterator[DriveEntry]:
        """Lists the files that are not in the trash. Raises after the last one if Drive says that some are missing."""
        query = f"'{parent}' in parents and trashed = false" if parent else "trashed = false"
        parameters = {"q": query, "corpora": corpora, "driveId": drive or None, "pageSize": 1000, **_ALL_DRIVES}
        fields, incomplete = "nextPageToken,incompleteSearch,files({})", False
        for page in pages(lambda token: self._call_with_fields("files.list", fields, pageToken=token, **parameters)):
            incomplete |= bool(page.get("incompleteSearch"))
            for file in records(page, "files"):
                if text(file, "id"):
                    yield parse(file, user=self.user, drive=drive)
        if incomplete:
            raise TransientError("Drive says that its search was incomplete")

    def children(self, folder: DriveEntry) -> Iterator[DriveEntry]:
        if folder.drive and folder.drive in (self.drives or ()):
            return self.listing(corpora="drive", drive=folder.drive, parent=folder.id)
        # Only what is in a My Drive has an owner. A drive's own corpus is closed to those who are not its members.
        return self.listing(corpora="user" if folder.owner and not folder.drive else "allDrives", parent=folder.id)

    def get(self, file_id: str) -> DriveEntry | None:
        """Looks up one file. Returns None if it is deleted or the account cannot see it."""
        try:
            file = self._call_with_fields("files.get", "{}", fileId=file_id, supportsAllDrives=True)
        except RefusedError as refusal:
            self.check_account_after(refusal)
            return None
        return parse({"id": file_id, **file}, user=self.user)

    def remember(self, folder: DriveEntry) -> None:
        self._folders[folder.id] = folder

    def ancestors(self, entry: DriveEntry) -> tuple[DriveEntry, ...]:
        """The folders above an entry, nearest first, as far as the account can see."""
        lineage: dict[str, DriveEntry] = {}
        parent = entry.parent
        while parent and parent != entry.drive and parent not in lineage:
            lineage[parent] = self._folder(parent)
            parent = lineage[parent].parent
        if entry.drive and entry.drive != entry.id:
            name = (self.drives or {}).get(entry.drive) or self._folder(entry.drive).name
            lineage[entry.drive] = DriveEntry(id=entry.drive, name=name.replace("/", "_"), drive=entry.drive)
        return tuple(lineage.values())

    def shares(self, entry: DriveEntry, ancestors: Sequence[DriveEntry]) -> tuple[Share, ...]:
        """A file's permissions as Drive lists them, before the restrictions of its shared drive are applied."""
        if entry.shares is not None:
            return entry.shares
        # Files in one folder that have no permissions of their own have the same ones.
        siblings = (entry.parent, entry.inherited_ids)
        if siblings in self._inherited:
            return self._inherited[siblings]
        permissions = self._permissions(entry.id)
        limit = next((depth for depth, node in enumerate((entry, *ancestors)) if node.limited), len(ancestors))
        shares = shares_of(permissions, cut_off={folder.id for folder in ancestors[limit:]})
        # Other ids would mean that this file was shared after it was listed.
        if all(siblings) and {text(permission, "id") for permission in permissions} == entry.inherited_ids:
            self._inherited[siblings] = shares
        return shares

    def content(self, file_id: str, *, export: str | None) -> bytes:
        if export:
            return self._client.download("files.export_media", self._subject, fileId=file_id, mimeType=export)
        return self._client.download("files.get_media", self._subject, fileId=file_id, supportsAllDrives=True)

    def start_token(self, drive: str) -> str:
        parameters = {"driveId": drive or None, "supportsAllDrives": True}
        return text(self._client.call("changes.getStartPageToken", self._subject, **parameters), "startPageToken")

    def changes(self, drive: str, start: str) -> ChangeLog:
        """Reads a shared drive's change log from the token `start`. With no `drive`, it reads the user's own log."""
        parameters = {"driveId": drive or None, "pageSize": 1000, "includeRemoved": True, **_ALL_DRIVES}
        files: dict[str, DriveEntry | None] = {}
        drives, end = set(), start
        for page in pages(
            lambda at: self._call_with_fields("changes.list", _CHANGE_FIELDS, pageToken=at or start, **parameters)
        ):
            end = text(page, "newStartPageToken") or end
            for change in records(page, "changes"):
                file = record(change, "file")
                file_id = text(change, "fileId") or text(file, "id")
                if change.get("changeType") == "drive" or not file_id:
                    drives.add(text(change, "driveId") or drive)
                elif change.get("removed"):
                    files[file_id] = None
                elif text(file, "mimeType"):
                    files[file_id] = parse({"id": file_id, **file}, user=self.user)
                else:
                    files[file_id] = self.get(file_id)
        return ChangeLog(files=files, drives=drives, token=end)

    @cached_property
    def _listed_drives(self) -> dict[str, Record] | None:
        def fetch(token: str | None) -> Record:
            return self._client.call("drives.list", self._subject, fields=_DRIVE_FIELDS, pageSize=100, pageToken=token)

        try:
            listed = [drive for page in pages(fetch) for drive in records(page, "drives")]
        except RefusedError:
            return None
        return {text(drive, "id"): drive for drive in listed if text(drive, "id")}

    def _permissions(self, file_id: str) -> list[Record]:
        def fetch(token: str | None) -> Record:
            parameters = {"fileId": file_id, "pageSize": 100, "pageToken": token, "supportsAllDrives": True}
            return self._client.call(
                "permissions.list", self._subject, fields="nextPageToken,permissions", **parameters
            )

        return [permission for page in pages(fetch) for permission in records(page, "permissions")]

    @cached_property
    def _my_drive_root(self) -> DriveEntry | None:
        root = self.get("root")
        return replace(root, is_root=True, mine=True) if root else None

    def _folder(self, folder_id: str) -> DriveEntry:
        if folder_id in self._failed:
            raise TransientError(self._failed[folder_id])
        if folder_id not in self._folders:
            try:
                found = (
                    self._my_drive_root
                    if self._my_drive_root and self._my_drive_root.id == folder_id
                    else self.get(folder_id)
                )
            except TransientError as error:
                self._failed[folder_id] = str(error)
                raise
            self._folders[folder_id] = found or DriveEntry(id=folder_id)
        return self._folders[folder_id]

    def _call_with_fields(self, method: str, template: str, **parameters: object) -> Record:
        """Calls a method with our list of fields. A server that rejects that list is asked again with simpler ones."""
        accepted = self._accepted.get(method)
        choices = [accepted] if accepted else [template.format(FIELDS), "*", template.format(BASIC_FIELDS)]
        while True:
            fields = choices.pop(0)
            try:
                reply = self._client.call(method, self._subject, fields=fields, **parameters)
            except RefusedError as refusal:
                if refusal.status != 400 or not choices:
                    raise
            else:
                self._accepted[method] = fields
                return reply
