"""A full scan of Drive: it reads every person, file and permission, but downloads only what has changed."""

from collections.abc import Iterator
from functools import partial

from connectors.drive.account_view import AccountView
from connectors.drive.acl.directory import GoogleDirectory
from connectors.drive.api.errors import AccountDeniedError, TransientError
from connectors.drive.events import FileReporter
from connectors.drive.selection import Selection, missing_choice
from connectors.drive.sync.cursor import MAX_RETRIES, DriveCursor, bounded
from connectors.drive.sync.find_files import FileFinder
from schema.errors import SourceError
from schema.events import AllReported, ConnectorEvent, ScanFinished, Skipped, SyncCheckpoint


class FullScan:
    def __init__(self, *, selection: Selection, directory: GoogleDirectory, reporter: FileReporter) -> None:
        self._selection, self._directory, self._reporter = selection, directory, reporter
        self._finder = FileFinder()
        self._drives: dict[str, str] = {}
        self._folders: dict[str, str] = {}
        self._missing: list[Skipped] = []

    def read(self, last: DriveCursor | None) -> Iterator[ConnectorEvent]:
        finder, directory, reporter = self._finder, self._directory, self._reporter
        # Sign in before reading people: with a revoked key, every group would look unreadable and be emptied.
        views = self._sign_in()
        yield from directory.everyone()
        # If this scan stops halfway, the store holds files that the last cursor does not cover.
        yield SyncCheckpoint(cursor=last.dump(behind=True) if last else None)

        self._list(views)
        yield from self._missing
        yield from finder.failures()
        yield from reporter.close(finder.unresolved - finder.files.keys())
        yield from reporter.files(finder.files.values())
        yield from finder.notices()
        if not finder.gaps:
            yield ScanFinished(scope=reporter.scope)
            if not directory.missed:
                yield AllReported(what="groups")
            yield AllReported(what="acls")
        yield SyncCheckpoint(cursor=self._cursor(last).dump())

    def _sign_in(self) -> list[AccountView]:
        """Returns the accounts that work. One that does not is a gap, so it stops no other and deletes no file."""
        working, errors = [], []
        for view in self._selection.views.values():
            try:
                view.probe()
                working.append(view)
            except AccountDeniedError as error:
                errors.append(str(error))
            except TransientError as error:
                errors.append(f"Drive cannot be read as {view.user} for now: {error}. Sync again later.")
        if not working:
            raise SourceError(errors[0])
        self._finder.gaps.update(errors)
        return working

    def _list(self, views: list[AccountView]) -> None:
        finder, selection, main = self._finder, self._selection, self._selection.main
        for view in views:
            finder.take_log_token(view, "", needed=True)
        if main in views:
            self._list_drives()
            self._list_folders()
        for view in views:
            if view.user in selection.options.my_drives:
                finder.add_corpus(view, corpora="user", wanted=partial(selection.in_my_drive, view))
        finder.finish()

    def _list_drives(self) -> None:
        finder, selection, main = self._finder, self._selection, self._selection.main
        corpora = "user"
        try:
            self._drives, unknown = selection.drives()
            self._missing += [missing_choice("shared drive", choice) for choice in unknown]
            if selection.everything and main.drives is None:
                corpora = "allDrives"
        except TransientError as error:
            finder.gaps[f"shared drives could not be listed, so no deletion is inferred: {error}"] += 1
        for drive in self._drives:
            finder.take_log_token(main, drive, needed=True)
        for drive, name in self._drives.items():
            if not finder.add_corpus(main, corpora="drive", drive=drive):
                self._missing.append(missing_choice("shared drive", name or drive))
                finder.lacks_log_token = True
        if selection.everything:
            finder.add_corpus(main, corpora=corpora)

    def _list_folders(self) -> None:
        for choice in self._selection.options.folders:
            try:
                folder = self._selection.folder(choice)
            except TransientError as error:
                self._finder.gaps[f"a chosen folder could not be looked up, so no deletion is inferred: {error}"] += 1
                continue
            self._folders[choice] = folder.id if folder else ""
            if folder:
                self._finder.add(self._selection.main, folder)
            else:
                self._missing.append(missing_choice("folder", choice))

    def _restrictions(self) -> dict[str, str] | None:
        try:
            return self._selection.restrictions(self._finder.logs)
        except (TransientError, AccountDeniedError):
            return None

    def _cursor(self, last: DriveCursor | None) -> DriveCursor:
        finder, files, groups = self._finder, self._reporter.retry, self._directory.retry
        if finder.gaps and last:
            # Nothing was deleted, so the old logs must still be replayed, but must not drop what is newly selected.
            wider = {
                "drives": last.drives | self._drives,
                "folders": last.folders | {choice: found for choice, found in self._folders.items() if found},
                "targets": tuple(sorted(finder.targets.union(last.targets))),
            }
            return last.model_copy(update={"behind": True, **wider})
        overflow = len(files) + len(groups) > MAX_RETRIES
        return DriveCursor(
            selection=self._selection.digest,
            behind=bool(finder.gaps) or finder.lacks_log_token or self._directory.missed or overflow,
            logs=finder.logs,
            drives=self._drives,
            restrictions=self._restrictions(),
            folders=self._folders,
            targets=tuple(sorted(finder.targets)),
            marks=bounded(finder.marks),
            retry_files=() if overflow else tuple(sorted(files)),
            retry_groups=() if overflow else tuple(sorted(groups)),
        )
