"""What the admin chose to read, and as whom."""

import hashlib
import re
from collections.abc import Mapping, Sequence

from connectors.drive.account_view import Viewer
from connectors.drive.api.client import Client
from connectors.drive.entries import Entry
from connectors.drive.sync.cursor import mark
from schema.events import Skipped
from schema.source_options import DriveOptions

_ID = r"([\w-]+)"
_LINKS = (rf"^{_ID}$", rf"/folders/{_ID}", rf"[?&]id={_ID}", rf"/d/{_ID}")


class Selection:
    def __init__(self, client: Client, options: DriveOptions) -> None:
        self.options = options
        self.everything = not (options.my_drives or options.drives or options.folders)
        self.viewers = {user: Viewer(client, user) for user in options.my_drives}
        main = Viewer(client, options.subject)
        self.main = self.viewers.get(main.user, main)
        if options.drives or options.folders or self.everything:
            self.viewers[main.user] = self.main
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
            ids = [each for each in visible if each == _id(choice)]
            ids = ids or [each for each, name in visible.items() if name == choice]
            ids = ids or [each for each, name in visible.items() if name.casefold() == choice.casefold()]
            found |= {each: visible[each] for each in ids}
            unknown += [] if ids else [choice]
        return found, unknown

    def restrictions(self, logs: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
        """A mark of the restrictions of each shared drive in a cursor's logs. Raises PassingError."""
        return {
            mark(user, drive): mark(repr(self.viewers[user].restrictions(drive)))
            for user, tokens in logs.items()
            for drive in tokens
            if drive
        }

    def folder(self, choice: str) -> Entry | None:
        """None if it is deleted, in the trash, or closed to the account."""
        entry = self.main.get(folder_id) if (folder_id := _id(choice)) else None
        if entry is None or entry.shut or is_trashed((entry, *self.main.ancestors(entry))):
            return None
        return entry

    def in_my_drive(self, viewer: Viewer, line: Sequence[Entry]) -> bool:
        """What a chosen user owns, and what lies in their folders. `line` is an entry and its ancestors."""
        if viewer.user not in self.options.my_drives or line[0].drive:
            return False
        return line[0].mine is None or any(each.mine for each in line)


def is_trashed(line: Sequence[Entry]) -> bool:
    return any(each.trashed for each in line)


def lost(what: str, choice: str) -> Skipped:
    """Its files are dropped, since nobody can tell any more who may read them, and no sync succeeds."""
    return Skipped(
        path=choice,
        reason=f"a chosen {what} is gone, renamed or not shared with the account, so none of its files is kept; "
        "share it again, or take it out of the source (`bible source test` says which it is)",
        missed=True,
    )


def _id(choice: str) -> str | None:
    matches = (re.search(pattern, choice.strip(), re.ASCII) for pattern in _LINKS)
    return next((match[1] for match in matches if match), None)
