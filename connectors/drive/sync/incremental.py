"""The read of what Drive's change logs name. Where they do not tell what is affected, it asks for a full read."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence

from connectors.drive import formats
from connectors.drive.account_view import Viewer
from connectors.drive.acl.directory import People
from connectors.drive.api.errors import DeniedError, PassingError, RefusedError
from connectors.drive.entries import FOLDER, SHORTCUT, Entry, item_key
from connectors.drive.events import Report
from connectors.drive.selection import Selection, is_trashed, lost
from connectors.drive.sync.cursor import MAX_RETRIES, Cursor, bounded, mark
from connectors.drive.sync.find_files import Found, Survey
from schema.errors import SourceError
from schema.events import Checkpoint, Dropped, Event, Skipped

_MAX_LOOKUPS = 2000  # of changed files, account by account; beyond that, listing everything is cheaper


class IncrementalSync:
    def __init__(self, last: Cursor, *, selection: Selection, people: People, report: Report) -> None:
        self._last, self._selection, self._people, self._report = last, selection, people, report
        self._survey = Survey()
        self._survey.logs = {user: dict(tokens) for user, tokens in last.logs.items()}
        self._marks, self._targets = set(last.marks or ()), set(last.targets)
        # id -> user -> what each of their logs says
        self._changed: defaultdict[str, dict[str, list[Entry | None]]] = defaultdict(dict)
        self._unread: set[str] = set()  # users of whose logs one failed
        self._dropped: list[str] = []
        self._notices: list[Skipped] = []
        self._lookups = 0
        self._needs_sweep = last.behind

    def read(self) -> Generator[Event, None, bool]:
        """Returns whether that was enough."""
        self._read_logs()
        if not self._needs_sweep:
            self._compare_choices()
        self._settle_all()
        if self._dropped:
            yield from (Dropped(key=item_key(file_id)) for file_id in self._dropped)
            yield Checkpoint()
        if self._needs_sweep:
            return False
        yield from self._report_files()
        return True

    def _read_logs(self) -> None:
        errors, count = [], 0
        for user, tokens in self._survey.logs.items():
            for drive, token in list(tokens.items()):
                count += 1
                try:
                    log = self._selection.viewers[user].changes(drive, token)
                except RefusedError:
                    self._unread.add(user)
                    self._needs_sweep = True
                    continue
                except (PassingError, DeniedError) as error:
                    # Its token stays, so the next read has these changes.
                    self._unread.add(user)
                    errors.append(error)
                    continue
                tokens[drive] = log.token
                self._needs_sweep |= any(each in tokens for each in log.drives)
                for file_id, entry in log.files.items():
                    self._changed[file_id].setdefault(user, []).append(entry)
        reasons = [
            str(error) if isinstance(error, DeniedError) else f"Drive's changes could not be read for now: {error}."
            for error in errors
        ]
        if errors and len(errors) == count and not self._needs_sweep:
            raise SourceError(reasons[0])
        self._notices += [Skipped(path="", reason=reason, missed=True) for reason in dict.fromkeys(reasons)]

    def _compare_choices(self) -> None:
        try:
            drives, unknown = self._selection.drives()
            missing = [choice for choice, folder in self._last.folders.items() if not folder]
            self._needs_sweep = drives != self._last.drives or any(map(self._selection.folder, missing))
            self._needs_sweep |= self._selection.restrictions(self._last.logs) != self._last.restrictions
        except (PassingError, DeniedError) as error:
            reason = f"the chosen drives and folders could not be looked up: {error}"
            self._notices.append(Skipped(path="", reason=reason, missed=True))
            return
        self._notices += [lost("shared drive", choice) for choice in unknown]
        self._notices += [lost("folder", choice) for choice in missing]

    def _settle_all(self) -> None:
        for file_id in self._last.retry_files:
            self._changed.setdefault(file_id, {})
        stored = self._report.stored(self._changed.keys())
        for file_id, said in self._changed.items():
            try:
                self._settle(file_id, said, stored=file_id in stored)
            except (PassingError, DeniedError) as error:
                self._survey.gaps[f"a changed file could not be looked up: {error}"] += 1
                self._survey.unplaced.add(file_id)

    def _settle(self, file_id: str, said: dict[str, list[Entry | None]], *, stored: bool) -> None:
        """Decide whether one changed file, folder or shortcut is in the selection now."""
        sightings = [found for user in said if (found := self._sighting(user, file_id, said[user]))]
        lines = [(found.viewer, (found.entry, *found.ancestors)) for found in sightings]
        trashed = any(is_trashed(line) for _, line in lines)
        is_file = stored or any(found.entry.mime_type not in (FOLDER, SHORTCUT) for found in sightings)
        if not is_file and said and (self._last.marks is None or mark(file_id) in self._marks):
            # Items depend on it, and a walk shows only what is in it now, not what was.
            chosen = any(self._is_chosen(*each) and not (each[1][0].limited or each[1][0].shut) for each in lines)
            self._needs_sweep |= trashed or not chosen
        selected = [] if trashed else [found for found in sightings if self._is_selected(found)]
        if not selected and not trashed and (stored or file_id in self._last.retry_files):
            # It may have left one account's view and still be in another's.
            others = [user for user in self._selection.viewers if user not in said]
            self._lookups += len(others)
            if self._lookups > _MAX_LOOKUPS:
                self._needs_sweep = True
                return
            looked_up = (self._sighting(user, file_id, []) for user in others)
            selected = [found for found in looked_up if found and self._is_selected(found)]
        for found in selected:
            if not self._needs_sweep:
                self._survey.take(found.viewer, found.entry)
        if stored:
            if not any(formats.is_readable(found.entry) for found in selected):
                self._dropped.append(file_id)
        elif not selected and (not sightings or (trashed and is_file)):
            # It may have been skipped, and that notice goes with it.
            self._dropped.append(file_id)
        if file_id in self._last.folders.values() and not selected:
            self._needs_sweep = True

    def _sighting(self, user: str, file_id: str, said: list[Entry | None]) -> Found | None:
        viewer = self._selection.viewers[user]
        # A move between drives is a removal in one log and a file in another, in no known order.
        unsure = not said or (None in said and (any(said) or user in self._unread))
        entry = viewer.get(file_id) if unsure else said[-1]
        return Found(viewer=viewer, entry=entry, ancestors=viewer.ancestors(entry)) if entry else None

    def _is_selected(self, found: Found) -> bool:
        line = (found.entry, *found.ancestors)
        linked = any(mark(found.viewer.user, each.id) in self._targets for each in line)
        return not is_trashed(line) and (linked or self._is_chosen(found.viewer, line))

    def _is_chosen(self, viewer: Viewer, line: Sequence[Entry]) -> bool:
        """Whether it is selected without the help of a shortcut."""
        selection, last = self._selection, self._last
        if selection.in_my_drive(viewer, line):
            return True
        inside = any(each.id in last.drives or each.id in last.folders.values() for each in line)
        return viewer is selection.main and (selection.everything or inside)

    def _report_files(self) -> Iterator[Event]:
        last, survey, report, people = self._last, self._survey, self._report, self._people
        survey.finish()
        marks = None if last.marks is None else bounded(self._marks | survey.marks)
        targets = tuple(sorted(self._targets | survey.targets))
        if (marks, targets) != (last.marks, last.targets):
            # If this read stops halfway, the next must know what the items stored so far depend on.
            yield Checkpoint(cursor=last.dump(marks=marks, targets=targets))
        yield from people.groups(last.retry_groups)
        yield from self._notices
        yield from survey.failures()
        yield from report.close(survey.unplaced - survey.files.keys())
        yield from report.files(survey.files.values())
        overflow = len(report.retry) + len(people.retry) > MAX_RETRIES
        yield Checkpoint(
            cursor=last.dump(
                behind=bool(survey.gaps) or survey.unwatched or overflow,
                logs=survey.logs,
                marks=marks,
                targets=targets,
                retry_files=() if overflow else tuple(sorted(report.retry)),
                retry_groups=() if overflow else tuple(sorted(people.retry)),
            )
        )
