"""Tests a Drive connection, and says what to grant where something does not work."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from connectors.drive import formats
from connectors.drive.account_view import API_DISABLED_REASONS, AccountView
from connectors.drive.acl.directory import GoogleDirectory
from connectors.drive.api.errors import AccountDeniedError, RefusedError, TransientError
from connectors.drive.api.tokens import GROUPS, USERS
from connectors.drive.entries import FOLDER, DriveEntry
from connectors.drive.events import ROLE_ADVICE
from connectors.drive.selection import Selection
from schema.errors import SourceError
from schema.source_options import Finding
from text.plurals import counted

_MAX_ENTRIES = 1000  # entries in each place
_MAX_PERMISSION_CALLS = 20  # permission calls in each place
_MAX_FOLDERS = 10  # opened in a chosen folder
_DIRECTORY = (
    ("users", USERS, "aliases and suspended users are not known"),
    ("groups", GROUPS, "a share to a group whose members cannot be read grants nothing"),
)


class ConnectionTest:
    def __init__(self, *, selection: Selection, directory: GoogleDirectory) -> None:
        self._selection, self._directory = selection, directory
        self._findings: list[Finding] = []
        self._readable = False

    def run(self) -> list[Finding]:
        selection = self._selection
        views = [view for view in selection.views.values() if self._try("Drive", partial(self._sign_in, view))]
        if selection.main in views:
            self._try("The shared drives", self._drives)
            for choice in selection.options.folders:
                self._try(f"The folder {choice}", partial(self._folder, choice))
        for view in views:
            if selection.everything or view.user in selection.options.my_drives:
                place = f"The Drive of {view.user}"
                self._try(place, partial(self._sample, place, view, view.listing(corpora="user")))
        if not self._readable:
            return [
                finding if finding.level == "ok" else Finding(level="failure", text=finding.text)
                for finding in self._findings
            ]
        for what, scope, loss in _DIRECTORY:
            self._try(f"Google's {what}", partial(self._check_directory, what, scope, loss))
        if not selection.options.home_domain:
            self._warn("The company's domain is not known, so no share to a domain counts as open. Give --domain.")
        return self._findings

    def _try(self, what: str, step: Callable[[], None]) -> bool:
        try:
            step()
        except SourceError as error:
            self._warn(str(error))
        except TransientError as error:
            self._warn(f"{what} cannot be read for now: {error}. Check the network, and try again.")
        except RefusedError as error:
            self._warn(f"{what} cannot be read ({error}). Check that it is shared with the account.")
        else:
            return True
        return False

    def _sign_in(self, view: AccountView) -> None:
        view.probe()
        self._findings.append(Finding(level="ok", text=f"Signed in to Drive as {view.user}."))

    def _drives(self) -> None:
        main = self._selection.main
        drives, unknown = self._selection.drives()
        for choice in unknown:
            self._warn(f"No shared drive {choice} is known to {main.user}. Check its name or id, and add that member.")
        for drive, name in drives.items():
            place = f"The shared drive {name or drive}"
            self._try(place, partial(self._sample, place, main, main.listing(corpora="drive", drive=drive)))

    def _folder(self, choice: str) -> None:
        main = self._selection.main
        if folder := self._selection.folder(choice):
            self._sample(f"The folder {choice}", main, _below(main, folder))
        else:
            self._warn(f"No folder {choice} is open to {main.user}. Check its id or link, and share it with them.")

    def _sample(self, place: str, view: AccountView, entries: Iterator[DriveEntry]) -> None:
        files = [entry for entry in islice(entries, _MAX_ENTRIES) if formats.is_readable(entry)]
        self._readable = True
        unsure = [entry for entry in files if entry.shares is None]
        inaccessible = []
        for entry in unsure[:_MAX_PERMISSION_CALLS]:
            try:
                view.shares(entry, ())
            except RefusedError:
                inaccessible.append(entry.id)
        tried = len(files) - len(unsure[_MAX_PERMISSION_CALLS:])
        if inaccessible:
            self._warn(
                f"{place}: the account may not see the permissions of "
                f"{len(inaccessible)} of the {counted(tried, 'file')} tried "
                f"(ids {', '.join(inaccessible[:3])}), so they will be closed to everyone. To open them, {ROLE_ADVICE}."
            )
        else:
            result = (
                f"so can the permissions of the {counted(tried, 'file')} tried"
                if files
                else "no readable file was seen in it"
            )
            self._findings.append(Finding(level="ok", text=f"{place} can be read, and {result}."))

    def _check_directory(self, what: str, scope: str, loss: str) -> None:
        subject = self._selection.options.subject
        try:
            next(self._directory.listing(what, size=1), None)
        except (AccountDeniedError, RefusedError) as error:
            if isinstance(error, RefusedError) and error.reason in API_DISABLED_REASONS:
                advice = "Enable the Admin SDK API in the service account's Google Cloud project."
            elif not subject:
                advice = f"Set up domain-wide delegation with the scope {scope}, and give an admin as --subject."
            elif isinstance(error, AccountDeniedError):
                advice = str(error)
            else:
                advice = f"Give {subject} an admin role that reads {what}, and delegate the scope {scope} ({error})."
            self._warn(f"Google's {what} cannot be listed, so {loss}. {advice}")
        else:
            self._findings.append(Finding(level="ok", text=f"Google's {what} can be listed."))

    def _warn(self, text: str) -> None:
        self._findings.append(Finding(level="warning", text=text))


def _below(view: AccountView, top: DriveEntry) -> Iterator[DriveEntry]:
    yield top
    waiting = [top] if top.mime_type == FOLDER else []
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            return
        for child in view.children(waiting.pop(0)):
            yield child
            if child.mime_type == FOLDER and not child.unlistable:
                waiting.append(child)
