"""Finds the selected files, through folders and shortcuts. It holds what Drive says of them, never their content."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from connectors.drive import formats
from connectors.drive.account_view import Viewer
from connectors.drive.api.errors import PassingError, RefusedError
from connectors.drive.entries import FOLDER, SHORTCUT, Entry
from connectors.drive.selection import is_trashed
from connectors.drive.sync.cursor import mark
from schema.events import Skipped


@dataclass(frozen=True, kw_only=True, slots=True)
class Found:
    viewer: Viewer
    entry: Entry
    ancestors: tuple[Entry, ...]
    others: tuple[Viewer, ...] = ()  # who came upon it too

    @property
    def rank(self) -> tuple[bool, bool]:
        """Of two accounts that see a file, the one that sees more of it."""
        return self.entry.shares is not None, bool(self.entry.mine)


class Survey:
    def __init__(self) -> None:
        self.files: dict[str, Found] = {}
        self.unsupported: dict[str, str] = {}  # id -> kind
        self.unplaced: set[str] = set()  # files whose folders could not be looked up
        self.gaps: Counter[str] = Counter()  # why files may be missing
        self.logs: dict[str, dict[str, str]] = {}
        self.unwatched = False  # a log that is needed has no token
        self.marks: set[str] = set()
        self.targets: set[str] = set()
        self._asked: set[tuple[str, str]] = set()
        self._entered: set[tuple[str, str]] = set()
        self._waiting: list[tuple[Viewer, Entry]] = []
        self._shut: set[str] = set()
        self._dangling: set[str] = set()

    def watch(self, viewer: Viewer, drive: str, *, needed: bool = False) -> None:
        """Note where a log stands. One that is not `needed` may be refused, as the account need not be a member."""
        tokens = self.logs.setdefault(viewer.user, {})
        if drive in tokens or (viewer.user, drive) in self._asked:
            return
        self._asked.add((viewer.user, drive))
        try:
            if token := viewer.start_token(drive):
                tokens[drive] = token
        except RefusedError:
            pass
        except PassingError:
            needed = True
        self.unwatched |= needed and drive not in tokens

    def corpus(
        self,
        viewer: Viewer,
        *,
        corpora: str,
        drive: str = "",
        wanted: Callable[[Sequence[Entry]], bool] = lambda line: True,
    ) -> bool:
        """List a whole drive at once. False if it is definitely closed to the account."""
        entries = self._list(viewer, lambda: viewer.listing(corpora=corpora, drive=drive), whole=not drive)
        for entry in entries or ():
            # A user's corpus may have a folder from a shared drive without what is in it.
            self.take(viewer, entry, wanted=wanted, listed=corpora != "user" or not entry.drive)
        return entries is not None

    def take(
        self,
        viewer: Viewer,
        entry: Entry,
        *,
        wanted: Callable[[Sequence[Entry]], bool] = lambda line: True,
        listed: bool = False,
    ) -> None:
        """Add an entry, and queue what it leads to for `finish`, unless it is a folder that is `listed` already."""
        try:
            ancestors = viewer.ancestors(entry)
        except PassingError as error:
            self.gaps[f"a folder could not be looked up: {error}"] = 1
            self.unplaced.add(entry.id)
            return
        if not wanted((entry, *ancestors)):
            return
        self.marks.update(mark(folder.id) for folder in ancestors)
        if is_trashed((entry, *ancestors)):
            return
        if entry.drive:
            self.watch(viewer, entry.drive)
        if entry.mime_type in (FOLDER, SHORTCUT):
            self.marks.add(mark(entry.id))
            if entry.shut:
                self._shut.add(entry.id)
            if (viewer.user, entry.id) not in self._entered:
                self._entered.add((viewer.user, entry.id))
                if entry.mime_type == SHORTCUT or not listed:
                    self._waiting.append((viewer, entry))
        elif formats.is_readable(entry):
            found = Found(viewer=viewer, entry=entry, ancestors=ancestors)
            if earlier := self.files.get(entry.id):
                best = max(earlier, found, key=lambda each: each.rank)
                everyone = dict.fromkeys((earlier.viewer, *earlier.others, viewer))
                found = replace(best, others=tuple(each for each in everyone if each is not best.viewer))
            self.files[entry.id] = found
        else:
            self.unsupported[entry.id] = formats.kind(entry)

    def finish(self) -> None:
        while self._waiting:
            viewer, entry = self._waiting.pop()
            if entry.mime_type == FOLDER:
                self._walk(viewer, entry)
            elif entry.target:
                self._follow(viewer, entry.target)

    def failures(self) -> Iterator[Skipped]:
        for reason, count in self.gaps.items():
            yield Skipped(path="", reason=reason, count=count, missed=True)

    def notices(self) -> Iterator[Skipped]:
        """Counts, which only a full read can give."""
        for kind, count in sorted(Counter(self.unsupported.values()).items()):
            yield Skipped(path="", reason=f"unsupported file type ({kind})", count=count)
        if self._shut:
            reason = "a limited-access folder that the account cannot open; add the account to it, or make it a manager"
            yield Skipped(path="", reason=reason, count=len(self._shut))
        if self._dangling:
            reason = "a shortcut to something that is deleted, or not shared with the account"
            yield Skipped(path="", reason=reason, count=len(self._dangling))

    def _walk(self, viewer: Viewer, folder: Entry) -> None:
        viewer.remember(folder)
        children = self._list(viewer, lambda: viewer.children(folder))
        if children is None:
            self._shut.add(folder.id)
        for child in children or ():
            self.take(viewer, child)

    def _follow(self, viewer: Viewer, target: str) -> None:
        self.targets.add(mark(viewer.user, target))
        if (viewer.user, target) in self._entered or (target in self.files and self.files[target].viewer is viewer):
            return
        try:
            entry = viewer.get(target)
        except PassingError as error:
            self.gaps[f"a shortcut could not be followed: {error}"] += 1
            self.unplaced.add(target)
            return
        if entry is None:
            self._dangling.add(target)
        else:
            self.take(viewer, entry)

    def _list(
        self, viewer: Viewer, listing: Callable[[], Iterator[Entry]], *, whole: bool = False
    ) -> list[Entry] | None:
        """As much as could be listed, or None if it is closed, which the `whole` of an account's Drive cannot be."""
        entries: dict[str, Entry] = {}
        try:
            try:
                for entry in listing():
                    entries[entry.id] = entry
                    if entry.mime_type == FOLDER:
                        viewer.remember(entry)
            except RefusedError as refusal:
                if whole or entries or not refusal.hidden:
                    raise
                viewer.confirm(refusal)
                return None
        except (PassingError, RefusedError) as error:
            self.gaps[f"files could not all be listed, so no deletion is inferred: {error}"] += 1
        return list(entries.values())
