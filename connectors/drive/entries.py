"""Parses Drive's metadata of one file, folder or shortcut."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from connectors.drive.acl.permissions import Role, Share, download_role, shares_of
from connectors.drive.api.responses import Record, record, records, text, texts

NATIVE = "application/vnd.google-apps."
FOLDER = NATIVE + "folder"
SHORTCUT = NATIVE + "shortcut"

# Permissions are asked for whole, so that no field which narrows one can be left out.
BASIC_FIELDS = (
    "id,name,mimeType,parents,trashed,driveId,modifiedTime,version,md5Checksum,shortcutDetails,permissions,"
    "copyRequiresWriterPermission"
)
FIELDS = (
    f"{BASIC_FIELDS},size,webViewLink,ownedByMe,owners(displayName,emailAddress),permissionIds,"
    "hasAugmentedPermissions,inheritedPermissionsDisabled,capabilities(canListChildren),downloadRestrictions"
)


@dataclass(frozen=True, kw_only=True, slots=True)
class DriveEntry:
    id: str
    name: str = ""  # empty for a folder that the account cannot see
    mime_type: str = FOLDER
    parent: str = ""
    drive: str = ""  # the shared drive's id
    trashed: bool = False
    modified: str = ""
    version: str = ""
    checksum: str = ""
    size: int | None = None
    link: str = ""
    target: str = ""
    owner: str = ""
    author: str = ""
    mine: bool | None = None
    is_root: bool = False  # the top of a My Drive
    limited: bool = False
    unlistable: bool = False  # a folder that the account can see but not open
    shares: tuple[Share, ...] | None = None  # None if the listing left them out
    download: Role = Role.READER  # the lowest role that may download it
    inherited_ids: frozenset[str] = frozenset()  # of its permissions, if Drive says that all are inherited


def parse(file: Record, *, user: str, drive: str = "") -> DriveEntry:
    """`user` is who asked, and `drive` the shared drive that they asked about, if any."""
    permissions, size = records(file, "permissions"), text(file, "size")
    owners = (
        records(file, "owners")
        or [permission for permission in permissions if permission.get("role") == "owner"]
        or [{}]
    )
    owner, mime_type = text(owners[0], "emailAddress").lower(), text(file, "mimeType")
    mine = file.get("ownedByMe", owner == user if owner else None)
    restrictions = record(file, "downloadRestrictions")
    inherits_all = file.get("hasAugmentedPermissions") is False and not file.get("inheritedPermissionsDisabled")
    return DriveEntry(
        id=text(file, "id"),
        name=printable(text(file, "name")).replace("/", "_").replace("\\", "_") or "Untitled",
        mime_type=sys.intern(mime_type),
        parent=sys.intern(next(iter(texts(file, "parents")), "")),
        drive=sys.intern(text(file, "driveId") or drive),
        trashed=bool(file.get("trashed")),
        modified=text(file, "modifiedTime"),
        version=text(file, "version"),
        checksum=text(file, "md5Checksum"),
        size=int(size) if size.isdecimal() else None,
        link=text(file, "webViewLink"),
        target=text(record(file, "shortcutDetails"), "targetId"),
        owner=sys.intern(owner),
        author=sys.intern(printable(text(owners[0], "displayName")) or owner),
        mine=None if mine is None else bool(mine),
        limited=bool(file.get("inheritedPermissionsDisabled")),
        unlistable=mime_type == FOLDER and record(file, "capabilities").get("canListChildren") is False,
        shares=shares_of(permissions) if permissions else None,
        download=download_role(
            file,
            record(restrictions, "itemDownloadRestriction"),
            record(restrictions, "effectiveDownloadRestrictionWithContext"),
        ),
        inherited_ids=frozenset(map(sys.intern, texts(file, "permissionIds")) if inherits_all else ()),
    )


def item_key(file_id: str) -> str:
    return f"drive:{file_id}"


def printable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", name).strip()


def places(ancestors: Sequence[DriveEntry]) -> tuple[str, ...]:
    """The id and path of each folder above a file, nearest first, for routing it to a team.

    Paths begin with a shared drive's name, but not with "My Drive".
    """
    found: list[str] = []
    names: list[str] = []
    for folder in reversed(ancestors):
        names = [*names, folder.name] if folder.name else []
        found += ["/".join(names), folder.id]
        if folder.is_root:
            names = []
    return tuple(filter(None, reversed(found)))
