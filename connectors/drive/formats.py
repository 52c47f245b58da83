"""Which files are read, in what format, and how to tell that one has changed."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from connectors.containers.members import CONTAINER_TYPES, type_from_name
from connectors.drive.account_view import AccountView
from connectors.drive.api.errors import RefusedError
from connectors.drive.api.responses import parse_time
from connectors.drive.entries import NATIVE, DriveEntry
from parsers import limits
from parsers.media_types import MEDIA_TYPES, media_type, type_from_content
from schema.errors import UnreadableError

# Best first. A spreadsheet has no second choice, because CSV would silently leave out all tabs but one.
_EXPORTS = {
    NATIVE + "document": ("md", "docx", "txt"),
    NATIVE + "spreadsheet": ("xlsx",),
    NATIVE + "presentation": ("pptx", "txt"),
}
_CAUSES = {
    "exportSizeLimitExceeded": "larger than the 10 MB that Drive exports; split it, or upload it as an Office file",
    "cannotExportFile": "Drive will not export it; let viewers download it, or make the account an editor",
    "cannotDownloadFile": "downloads are forbidden; let viewers download it, or make the account an editor",
    "cannotDownloadAbusiveFile": "Drive has marked it as malware or spam",
}
_RECENT = timedelta(seconds=30)  # a second, and room for clocks to differ


@dataclass(frozen=True, kw_only=True)
class Content:
    data: bytes
    media_type: str
    path: str
    stamp: str | None


def is_readable(entry: DriveEntry) -> bool:
    return entry.mime_type in _EXPORTS or _upload_type(entry) is not None


def kind(entry: DriveEntry) -> str:
    """The type under which an unsupported file is counted. Uploaders choose it, so an odd one is not shown."""
    if re.fullmatch(r"[a-z]+/[\w.+-]{1,80}", entry.mime_type, re.ASCII):
        return entry.mime_type.replace(NATIVE, "Google ")
    return "unknown"


def is_current(entry: DriveEntry, stamp: str | None) -> bool:
    return stamp is not None and stamp in (_stamp(entry, strict=False), _stamp(entry, strict=True))


def fetch(view: AccountView, entry: DriveEntry) -> Content:
    """Downloads or exports a file. Raises UnreadableError if trying again would not help."""
    too_large = UnreadableError(limits.TOO_LARGE)
    upload = _upload_type(entry)
    if upload and (entry.size or 0) > limits.FILE_BYTES:
        raise too_large
    may_be_stale = _may_change_unseen(entry)
    refusals = []
    for extension in _EXPORTS.get(entry.mime_type, ("",)):
        try:
            data = view.content(entry.id, export=MEDIA_TYPES.get(extension))
        except RefusedError as refusal:
            refusals.append(refusal)
            continue
        if len(data) > limits.FILE_BYTES:
            raise too_large
        if upload and entry.checksum:
            # If it was edited after it was listed, undoing the edit must not look like no change.
            may_be_stale = hashlib.md5(data, usedforsecurity=False).hexdigest() != entry.checksum
        return Content(
            data=data,
            media_type=type_from_content(data) or upload or MEDIA_TYPES[extension],
            path=entry.name if upload else f"{entry.name}.{extension}",
            stamp=_stamp(entry, strict=may_be_stale),
        )
    view.check_account_after(refusals[-1])
    causes = (_CAUSES[refusal.reason] for refusal in refusals if refusal.reason in _CAUSES)
    raise UnreadableError(next(causes, f"Drive refuses to give its content ({refusals[-1]})"))


def _upload_type(entry: DriveEntry) -> str | None:
    if entry.mime_type.startswith(NATIVE):
        return None
    declared = entry.mime_type.partition(";")[0].strip().lower()
    if named := media_type(entry.name) or type_from_name(entry.name):
        return named
    # Drive calls many formats zips, because they are zips inside.
    is_container = declared in CONTAINER_TYPES.values() and "." not in entry.name
    return declared if is_container or declared in MEDIA_TYPES.values() else None


def _may_change_unseen(entry: DriveEntry) -> bool:
    """A time in whole seconds would be the same after a second edit in that second."""
    modified = parse_time(entry.modified)
    return modified is None or (not modified.microsecond and abs(datetime.now(UTC) - modified) < _RECENT)


def _stamp(entry: DriveEntry, *, strict: bool) -> str | None:
    """`version` moves on every edit, but on sharing too, so it counts only where the rest may miss an edit."""
    inputs: list[object] = [entry.name, entry.mime_type, entry.size, entry.checksum or entry.modified]
    if strict or not (entry.checksum or entry.modified):
        if not entry.version:
            return None
        inputs.append(entry.version)
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]
