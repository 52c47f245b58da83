"""The drives and folders that the admin chose to read, and the accounts that read them."""

import hashlib
import re
from collections.abc import Mapping, Sequence

from connectors.drive.account_view import AccountView
from connectors.drive.api.client import DriveClient
from connectors.drive.entries import DriveEntry
from connectors.drive.sync.cursor import mark
from schema.events import Skipped
from schema.source_options import DriveOptions

_ID = r"([\w-]+)"
_LINKS = (rf"^{_ID}$", rf"/folders/{_ID}", rf"[?&]id={_ID}", rf"/d/{_ID}")


class Selection:
    def __init__(self, client: DriveClient, options: DriveOptions) -> None:
        self.options = options
        self.everything = not (options.my_drives or options.drives or options.folders)
        self.views = {user: AccountView(client, user) for user in options.my_drives}
        main = AccountView(client, options.subject)
        self.main = self.views.get(main.user, main)
        if options.drives or options.folders or self.everything:
            self.views[main.user] = self.main
        self.digest = hashlib.sha256(f"{client.account} {options.model_dump_json()}".encode()).hexdigest()[:16]

    def drives(self) -> tuple[dict[str, str], list[str]]:
        """The selected shared drives' names by id, and the choices that match none."""
        if not (self.everything or self.options.drives):
            return {}, []
        visible = self.main.drives
        if self.everything:
            return visible or {}, []
        if visible is None:
            # Listing each will show whether it is an id.
            return {_id(choice) or choice: "" for choice in self.options.drives}, []
        found: dict[str, str] = {}
        unknown = []
        for choice in self.options.drives:
            ids = [drive for drive in visible if drive == _id(choice)]
            ids = ids or [drive for drive, name in visible.items() if name == choice]
            ids = ids or [drive for drive, name in visible.items() if name.casefold() == choice.casefold()]
            found |= {drive: visible[drive] for drive in ids}
            unknown += [] if ids else [choice]
        return found, unknown

    def restrictions(self, logs: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
        """A hash of the restrictions of each shared drive in a cursor's logs. Raises TransientError."""
        return {
            mark(user, drive): mark(repr(self.views[user].restrictions(drive)))
            for user, tokens in logs.items()
            for drive in tokens
            if drive
        }

    def folder(self, choice: str) -> DriveEntry | None:
        """Looks up a chosen folder. Returns None if it is deleted, in the trash, or closed to the account."""
        entry = self.main.get(folder_id) if (folder_id := _id(choice)) else None
        if entry is None or entry.unlistable or is_trashed((entry, *self.main.ancestors(entry))):
            return None
        return entry

    def in_my_drive(self, view: AccountView, lineage: Sequence[DriveEntry]) -> bool:
        """Whether a chosen user owns the entry or a folder above it. `lineage` is the entry and its ancestors."""
        if view.user not in self.options.my_drives or lineage[0].drive:
            return False
        return lineage[0].mine is None or any(entry.mine for entry in lineage)


def is_trashed(lineage: Sequence[DriveEntry]) -> bool:
    return any(entry.trashed for entry in lineage)


def missing_choice(what: str, choice: str) -> Skipped:
    """The notice for a chosen drive or folder that has gone. Its files are dropped, as their ACLs are unknown."""
    return Skipped(
        path=choice,
        reason=f"a chosen {what} is gone, renamed or not shared with the account, so none of its files is kept; "
        "share it again, or take it out of the source (`bible source test` says which it is)",
        missed=True,
    )


def _id(choice: str) -> str | None:
    matches = (re.search(pattern, choice.strip(), re.ASCII) for pattern in _LINKS)
    return next((match[1] for match in matches if match), None)
