"""Syncs the files that Drive's change logs name, or asks for a full scan if the logs are not enough."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence

from connectors.drive import formats
from connectors.drive.account_view import AccountView
from connectors.drive.acl.directory import GoogleDirectory
from connectors.drive.api.errors import AccountDeniedError, RefusedError, TransientError
from connectors.drive.entries import FOLDER, SHORTCUT, DriveEntry, item_key
from connectors.drive.events import FileReporter
from connectors.drive.selection import Selection, is_trashed, missing_choice
from connectors.drive.sync.cursor import MAX_RETRIES, DriveCursor, bounded, mark
from connectors.drive.sync.find_files import FileFinder, FoundFile
from schema.errors import SourceError
from schema.events import ConnectorEvent, ItemDropped, Skipped, SyncCheckpoint

_MAX_LOOKUPS = 2000  # of changed files, account by account; beyond that, listing everything is cheaper


class IncrementalSync:
    def __init__(
        self, last: DriveCursor, *, selection: Selection, directory: GoogleDirectory, reporter: FileReporter
    ) -> None:
        self._last, self._selection, self._directory, self._reporter = last, selection, directory, reporter
        self._finder = FileFinder()
        self._finder.logs = {user: dict(tokens) for user, tokens in last.logs.items()}
        self._marks, self._targets = set(last.marks or ()), set(last.targets)
        # id -> user -> what each of their logs says
        self._changed: defaultdict[str, dict[str, list[DriveEntry | None]]] = defaultdict(dict)
        self._unread: set[str] = set()  # users with a log that could not be read
        self._dropped: list[str] = []
        self._notices: list[Skipped] = []
        self._lookups = 0
        self._needs_full_scan = last.behind

    def read(self) -> Generator[ConnectorEvent, None, bool]:
        """Yields the changes. Returns False if a full scan must follow."""
        self._read_logs()
        if not self._needs_full_scan:
            self._compare_choices()
        self._resolve_changes()
        if self._dropped:
            yield from (ItemDropped(key=item_key(file_id)) for file_id in self._dropped)
            yield SyncCheckpoint()
        if self._needs_full_scan:
            return False
        yield from self._report_files()
        return True

    def _read_logs(self) -> None:
        errors, count = [], 0
        for user, tokens in self._finder.logs.items():
            for drive, token in list(tokens.items()):
                count += 1
                try:
                    log = self._selection.views[user].changes(drive, token)
                except RefusedError:
                    self._unread.add(user)
                    self._needs_full_scan = True
                    continue
                except (TransientError, AccountDeniedError) as error:
                    # Its token stays, so the next sync gets these changes.
                    self._unread.add(user)
                    errors.append(error)
                    continue
                tokens[drive] = log.token
                self._needs_full_scan |= any(changed in tokens for changed in log.drives)
                for file_id, entry in log.files.items():
                    self._changed[file_id].setdefault(user, []).append(entry)
        reasons = [
            str(error)
            if isinstance(error, AccountDeniedError)
            else f"Drive's changes could not be read for now: {error}."
            for error in errors
        ]
        if errors and len(errors) == count and not self._needs_full_scan:
            raise SourceError(reasons[0])
        self._notices += [Skipped(path="", reason=reason, missed=True) for reason in dict.fromkeys(reasons)]

    def _compare_choices(self) -> None:
        try:
            drives, unknown = self._selection.drives()
            missing = [choice for choice, folder in self._last.folders.items() if not folder]
            self._needs_full_scan = drives != self._last.drives or any(map(self._selection.folder, missing))
            self._needs_full_scan |= self._selection.restrictions(self._last.logs) != self._last.restrictions
        except (TransientError, AccountDeniedError) as error:
            reason = f"the chosen drives and folders could not be looked up: {error}"
            self._notices.append(Skipped(path="", reason=reason, missed=True))
            return
        self._notices += [missing_choice("shared drive", choice) for choice in unknown]
        self._notices += [missing_choice("folder", choice) for choice in missing]

    def _resolve_changes(self) -> None:
        for file_id in self._last.retry_files:
            self._changed.setdefault(file_id, {})
        stored = self._reporter.stored(self._changed.keys())
        for file_id, logged in self._changed.items():
            try:
                self._resolve_change(file_id, logged, stored=file_id in stored)
            except (TransientError, AccountDeniedError) as error:
                self._finder.gaps[f"a changed file could not be looked up: {error}"] += 1
                self._finder.unresolved.add(file_id)

    def _resolve_change(self, file_id: str, logged: dict[str, list[DriveEntry | None]], *, stored: bool) -> None:
        """Decides whether one changed file, folder or shortcut is in the selection now."""
        visible = [found for user in logged if (found := self._as_seen_by(user, file_id, logged[user]))]
        lineages = [(found.view, (found.entry, *found.ancestors)) for found in visible]
        trashed = any(is_trashed(lineage) for _, lineage in lineages)
        is_file = stored or any(found.entry.mime_type not in (FOLDER, SHORTCUT) for found in visible)
        if not is_file and logged and (self._last.marks is None or mark(file_id) in self._marks):
            # Items depend on it, and a walk shows only what is in it now, not what was.
            chosen = any(
                self._is_chosen(*seen) and not (seen[1][0].limited or seen[1][0].unlistable) for seen in lineages
            )
            self._needs_full_scan |= trashed or not chosen
        selected = [] if trashed else [found for found in visible if self._is_selected(found)]
        if not selected and not trashed and (stored or file_id in self._last.retry_files):
            # It may have left one account's view and still be in another's.
            others = [user for user in self._selection.views if user not in logged]
            self._lookups += len(others)
            if self._lookups > _MAX_LOOKUPS:
                self._needs_full_scan = True
                return
            looked_up = (self._as_seen_by(user, file_id, []) for user in others)
            selected = [found for found in looked_up if found and self._is_selected(found)]
        for found in selected:
            if not self._needs_full_scan:
                self._finder.add(found.view, found.entry)
        if stored:
            if not any(formats.is_readable(found.entry) for found in selected):
                self._dropped.append(file_id)
        elif not selected and (not visible or (trashed and is_file)):
            # It may have been skipped, and that notice goes with it.
            self._dropped.append(file_id)
        if file_id in self._last.folders.values() and not selected:
            self._needs_full_scan = True

    def _as_seen_by(self, user: str, file_id: str, logged: list[DriveEntry | None]) -> FoundFile | None:
        view = self._selection.views[user]
        # A move between drives is a removal in one log and a file in another, in no known order.
        unsure = not logged or (None in logged and (any(logged) or user in self._unread))
        entry = view.get(file_id) if unsure else logged[-1]
        return FoundFile(view=view, entry=entry, ancestors=view.ancestors(entry)) if entry else None

    def _is_selected(self, found: FoundFile) -> bool:
        lineage = (found.entry, *found.ancestors)
        linked = any(mark(found.view.user, entry.id) in self._targets for entry in lineage)
        return not is_trashed(lineage) and (linked or self._is_chosen(found.view, lineage))

    def _is_chosen(self, view: AccountView, lineage: Sequence[DriveEntry]) -> bool:
        """Whether it is selected without the help of a shortcut."""
        selection, last = self._selection, self._last
        if selection.in_my_drive(view, lineage):
            return True
        inside = any(entry.id in last.drives or entry.id in last.folders.values() for entry in lineage)
        return view is selection.main and (selection.everything or inside)

    def _report_files(self) -> Iterator[ConnectorEvent]:
        last, finder, reporter, directory = self._last, self._finder, self._reporter, self._directory
        finder.finish()
        marks = None if last.marks is None else bounded(self._marks | finder.marks)
        targets = tuple(sorted(self._targets | finder.targets))
        if (marks, targets) != (last.marks, last.targets):
            # If this read stops halfway, the next must know what the items stored so far depend on.
            yield SyncCheckpoint(cursor=last.dump(marks=marks, targets=targets))
        yield from directory.groups(last.retry_groups)
        yield from self._notices
        yield from finder.failures()
        yield from reporter.close(finder.unresolved - finder.files.keys())
        yield from reporter.files(finder.files.values())
        overflow = len(reporter.retry) + len(directory.retry) > MAX_RETRIES
        yield SyncCheckpoint(
            cursor=last.dump(
                behind=bool(finder.gaps) or finder.lacks_log_token or overflow,
                logs=finder.logs,
                marks=marks,
                targets=targets,
                retry_files=() if overflow else tuple(sorted(reporter.retry)),
                retry_groups=() if overflow else tuple(sorted(directory.retry)),
            )
        )
