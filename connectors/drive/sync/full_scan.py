"""The full read: every person, file and permission, but only the content that changed."""

from collections.abc import Iterator
from functools import partial

from connectors.drive.account_view import Viewer
from connectors.drive.acl.directory import People
from connectors.drive.api.errors import DeniedError, PassingError
from connectors.drive.events import Report
from connectors.drive.selection import Selection, lost
from connectors.drive.sync.cursor import MAX_RETRIES, Cursor, bounded
from connectors.drive.sync.find_files import Survey
from schema.errors import SourceError
from schema.events import Checkpoint, Complete, Event, ScanFinished, Skipped


class FullScan:
    def __init__(self, *, selection: Selection, people: People, report: Report) -> None:
        self._selection, self._people, self._report = selection, people, report
        self._survey = Survey()
        self._drives: dict[str, str] = {}
        self._folders: dict[str, str] = {}
        self._lost: list[Skipped] = []

    def read(self, last: Cursor | None) -> Iterator[Event]:
        survey, people, report = self._survey, self._people, self._report
        # Before the people: with a dead key, every group would look unreadable and be emptied.
        viewers = self._sign_in()
        yield from people.everyone()
        # Should this read stop halfway, the store will hold things that the last cursor knows nothing of.
        yield Checkpoint(cursor=last.dump(behind=True) if last else None)

        self._list(viewers)
        yield from self._lost
        yield from survey.failures()
        yield from report.close(survey.unplaced - survey.files.keys())
        yield from report.files(survey.files.values())
        yield from survey.notices()
        if not survey.gaps:
            yield ScanFinished(scope=report.scope)
            if not people.missed:
                yield Complete(what="groups")
            yield Complete(what="audiences")
        yield Checkpoint(cursor=self._cursor(last).dump())

    def _sign_in(self) -> list[Viewer]:
        """One user who has left must not stop the others' files, and must not delete their own."""
        working, errors = [], []
        for viewer in self._selection.viewers.values():
            try:
                viewer.probe()
                working.append(viewer)
            except DeniedError as error:
                errors.append(str(error))
            except PassingError as error:
                errors.append(f"Drive cannot be read as {viewer.user} for now: {error}. Sync again later.")
        if not working:
            raise SourceError(errors[0])
        self._survey.gaps.update(errors)
        return working

    def _list(self, viewers: list[Viewer]) -> None:
        survey, selection, main = self._survey, self._selection, self._selection.main
        for viewer in viewers:
            survey.watch(viewer, "", needed=True)
        if main in viewers:
            self._list_drives()
            self._list_folders()
        for viewer in viewers:
            if viewer.user in selection.options.my_drives:
                survey.corpus(viewer, corpora="user", wanted=partial(selection.in_my_drive, viewer))
        survey.finish()

    def _list_drives(self) -> None:
        survey, selection, main = self._survey, self._selection, self._selection.main
        corpora = "user"
        try:
            self._drives, unknown = selection.drives()
            self._lost += [lost("shared drive", choice) for choice in unknown]
            if selection.everything and main.drives is None:
                corpora = "allDrives"
        except PassingError as error:
            survey.gaps[f"shared drives could not be listed, so no deletion is inferred: {error}"] += 1
        for drive in self._drives:
            survey.watch(main, drive, needed=True)
        for drive, name in self._drives.items():
            if not survey.corpus(main, corpora="drive", drive=drive):
                self._lost.append(lost("shared drive", name or drive))
                survey.unwatched = True
        if selection.everything:
            survey.corpus(main, corpora=corpora)

    def _list_folders(self) -> None:
        for choice in self._selection.options.folders:
            try:
                folder = self._selection.folder(choice)
            except PassingError as error:
                self._survey.gaps[f"a chosen folder could not be looked up, so no deletion is inferred: {error}"] += 1
                continue
            self._folders[choice] = folder.id if folder else ""
            if folder:
                self._survey.take(self._selection.main, folder)
            else:
                self._lost.append(lost("folder", choice))

    def _restrictions(self) -> dict[str, str] | None:
        try:
            return self._selection.restrictions(self._survey.logs)
        except (PassingError, DeniedError):
            return None

    def _cursor(self, last: Cursor | None) -> Cursor:
        survey, files, groups = self._survey, self._report.retry, self._people.retry
        if survey.gaps and last:
            # Nothing was deleted, so the old logs must still be replayed, but must not drop what is newly selected.
            wider = {
                "drives": last.drives | self._drives,
                "folders": last.folders | {choice: found for choice, found in self._folders.items() if found},
                "targets": tuple(sorted(survey.targets.union(last.targets))),
            }
            return last.model_copy(update={"behind": True, **wider})
        overflow = len(files) + len(groups) > MAX_RETRIES
        return Cursor(
            selection=self._selection.digest,
            behind=bool(survey.gaps) or survey.unwatched or self._people.missed or overflow,
            logs=survey.logs,
            drives=self._drives,
            restrictions=self._restrictions(),
            folders=self._folders,
            targets=tuple(sorted(survey.targets)),
            marks=bounded(survey.marks),
            retry_files=() if overflow else tuple(sorted(files)),
            retry_groups=() if overflow else tuple(sorted(groups)),
        )
