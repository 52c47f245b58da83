"""Finds the selected files, through folders and shortcuts. It collects their metadata, never their content."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from connectors.drive import formats
from connectors.drive.account_view import AccountView
from connectors.drive.api.errors import RefusedError, TransientError
from connectors.drive.entries import FOLDER, SHORTCUT, DriveEntry
from connectors.drive.selection import is_trashed
from connectors.drive.sync.cursor import mark
from schema.events import Skipped


@dataclass(frozen=True, kw_only=True, slots=True)
class FoundFile:
    view: AccountView
    entry: DriveEntry
    ancestors: tuple[DriveEntry, ...]
    others: tuple[AccountView, ...] = ()  # other accounts that found it too

    @property
    def rank(self) -> tuple[bool, bool]:
        """Orders the accounts that found a file by how much of it they see."""
        return self.entry.shares is not None, bool(self.entry.mine)


class FileFinder:
    def __init__(self) -> None:
        self.files: dict[str, FoundFile] = {}
        self.unsupported: dict[str, str] = {}  # id -> kind
        self.unresolved: set[str] = set()  # files whose folders could not be looked up
        self.gaps: Counter[str] = Counter()  # why files may be missing
        self.logs: dict[str, dict[str, str]] = {}
        self.lacks_log_token = False  # a log that is needed has no token
        self.marks: set[str] = set()
        self.targets: set[str] = set()
        self._asked: set[tuple[str, str]] = set()
        self._entered: set[tuple[str, str]] = set()
        self._waiting: list[tuple[AccountView, DriveEntry]] = []
        self._unlistable: set[str] = set()
        self._dangling: set[str] = set()

    def take_log_token(self, view: AccountView, drive: str, *, needed: bool = False) -> None:
        """Records a change log's current token. One that is not `needed` may be refused to a non-member."""
        tokens = self.logs.setdefault(view.user, {})
        if drive in tokens or (view.user, drive) in self._asked:
            return
        self._asked.add((view.user, drive))
        try:
            if token := view.start_token(drive):
                tokens[drive] = token
        except RefusedError:
            pass
        except TransientError:
            needed = True
        self.lacks_log_token |= needed and drive not in tokens

    def add_corpus(
        self,
        view: AccountView,
        *,
        corpora: str,
        drive: str = "",
        wanted: Callable[[Sequence[DriveEntry]], bool] = lambda lineage: True,
    ) -> bool:
        """Adds a whole drive from one listing. Returns False if the drive is certainly closed to the account."""
        entries = self._list(view, lambda: view.listing(corpora=corpora, drive=drive), whole=not drive)
        for entry in entries or ():
            # A user's corpus may have a folder from a shared drive without what is in it.
            self.add(view, entry, wanted=wanted, listed=corpora != "user" or not entry.drive)
        return entries is not None

    def add(
        self,
        view: AccountView,
        entry: DriveEntry,
        *,
        wanted: Callable[[Sequence[DriveEntry]], bool] = lambda lineage: True,
        listed: bool = False,
    ) -> None:
        """Adds an entry. Shortcuts, and folders whose children are not `listed` already, are queued for `finish`."""
        try:
            ancestors = view.ancestors(entry)
        except TransientError as error:
            self.gaps[f"a folder could not be looked up: {error}"] = 1
            self.unresolved.add(entry.id)
            return
        if not wanted((entry, *ancestors)):
            return
        self.marks.update(mark(folder.id) for folder in ancestors)
        if is_trashed((entry, *ancestors)):
            return
        if entry.drive:
            self.take_log_token(view, entry.drive)
        if entry.mime_type in (FOLDER, SHORTCUT):
            self.marks.add(mark(entry.id))
            if entry.unlistable:
                self._unlistable.add(entry.id)
            if (view.user, entry.id) not in self._entered:
                self._entered.add((view.user, entry.id))
                if entry.mime_type == SHORTCUT or not listed:
                    self._waiting.append((view, entry))
        elif formats.is_readable(entry):
            found = FoundFile(view=view, entry=entry, ancestors=ancestors)
            if earlier := self.files.get(entry.id):
                best = max(earlier, found, key=lambda file: file.rank)
                everyone = dict.fromkeys((earlier.view, *earlier.others, view))
                found = replace(best, others=tuple(other for other in everyone if other is not best.view))
            self.files[entry.id] = found
        else:
            self.unsupported[entry.id] = formats.kind(entry)

    def finish(self) -> None:
        while self._waiting:
            view, entry = self._waiting.pop()
            if entry.mime_type == FOLDER:
                self._walk(view, entry)
            elif entry.target:
                self._follow(view, entry.target)

    def failures(self) -> Iterator[Skipped]:
        for reason, count in self.gaps.items():
            yield Skipped(path="", reason=reason, count=count, missed=True)

    def notices(self) -> Iterator[Skipped]:
        """Reports how many files and folders were skipped. Only a full scan knows these totals."""
        for kind, count in sorted(Counter(self.unsupported.values()).items()):
            yield Skipped(path="", reason=f"unsupported file type ({kind})", count=count)
        if self._unlistable:
            reason = "a limited-access folder that the account cannot open; add the account to it, or make it a manager"
            yield Skipped(path="", reason=reason, count=len(self._unlistable))
        if self._dangling:
            reason = "a shortcut to something that is deleted, or not shared with the account"
            yield Skipped(path="", reason=reason, count=len(self._dangling))

    def _walk(self, view: AccountView, folder: DriveEntry) -> None:
        view.remember(folder)
        children = self._list(view, lambda: view.children(folder))
        if children is None:
            self._unlistable.add(folder.id)
        for child in children or ():
            self.add(view, child)

    def _follow(self, view: AccountView, target: str) -> None:
        self.targets.add(mark(view.user, target))
        if (view.user, target) in self._entered or (target in self.files and self.files[target].view is view):
            return
        try:
            entry = view.get(target)
        except TransientError as error:
            self.gaps[f"a shortcut could not be followed: {error}"] += 1
            self.unresolved.add(target)
            return
        if entry is None:
            self._dangling.add(target)
        else:
            self.add(view, entry)

    def _list(
        self, view: AccountView, listing: Callable[[], Iterator[DriveEntry]], *, whole: bool = False
    ) -> list[DriveEntry] | None:
        """Returns what could be listed, or None if it is closed. For an account's `whole` Drive, a refusal is a gap."""
        entries: dict[str, DriveEntry] = {}
        try:
            try:
                for entry in listing():
                    entries[entry.id] = entry
                    if entry.mime_type == FOLDER:
                        view.remember(entry)
            except RefusedError as refusal:
                if whole or entries or not refusal.inaccessible:
                    raise
                view.check_account_after(refusal)
                return None
        except (TransientError, RefusedError) as error:
            self.gaps[f"files could not all be listed, so no deletion is inferred: {error}"] += 1
        return list(entries.values())
