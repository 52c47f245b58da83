"""Decides which files are news in a period, and which two revisions of each the reader may compare."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Literal

from compiler.pages.changes import edits
from compiler.pages.changes.edits import Edit
from compiler.pages.page_structure import PageMeta
from compiler.review import uncut_text
from compiler.verify.evidence import EvidenceEntry
from compiler.versions.in_force import Versions
from schema.derived import Evidence, is_address
from store.search.filters import NO_FILTER, SearchFilter
from store.search.source_texts import SourceReader
from store.wiki import changes
from store.wiki.changes import FileHistory, FileRevision, Period
from store.wiki.wiki_reader import WikiReader

if TYPE_CHECKING:
    from compiler.pages.catalog import Catalog

# Bytes of text in the two revisions of a file. Beyond this they are not compared.
MAX_COMPARED = 4_000_000


@dataclass(frozen=True, kw_only=True)
class ChangedFile:
    history: FileHistory
    change: Literal["added", "changed", "gone"]  # a file that now only redirects is gone
    day: date
    opening: Evidence  # of the later revision, or of the earlier one if it is gone
    before: FileRevision | None  # its earlier revision, or the version that it replaced, if the reader may have that
    after: FileRevision
    is_set_aside: bool = False  # it is a copy, or another version is in force

    @property
    def unit(self) -> int:
        """Its unit today."""
        return self.history.revisions[-1].unit

    @property
    def size(self) -> int:
        """How much text is compared. It is 0 if its edits cannot be listed."""
        size = self.before.size + self.after.size if self.before and self.change != "gone" else 0
        return size if size <= MAX_COMPARED else 0

    @property
    def former_title(self) -> str | None:
        title = self.before.opening.source.title if self.before and self.before.opening else None
        return title if title != self.opening.source.title else None


def changed_files(view: WikiReader, period: Period, place: SearchFilter = NO_FILTER) -> list[ChangedFile]:
    """Latest first."""
    histories = changes.file_histories(view, period, place)
    found = filter(None, (_changed(history, period, view.reader.as_of or date.max) for history in histories))
    return sorted(
        _among_versions(view, list(found)),
        key=lambda file: (-file.day.toordinal(), file.opening.source.path, file.opening.source.item),
    )


def _among_versions(view: WikiReader, found: Sequence[ChangedFile]) -> Iterator[ChangedFile]:
    """A new file that takes the place of another version is an edit of that one."""
    histories = Versions(view).histories(file.unit for file in found)
    added = {file.unit for file in found if file.change == "added"}
    for file in found:
        history = histories[file.unit]
        is_set_aside = any(one.unit == file.unit and (one.copy_of or not one.leads) for one in history)
        replaced = next((one.unit for one in history if one.status == "replaced" and not one.copy_of), None)
        if replaced and file.change == "added" and not is_set_aside:
            before = replace(file.after, unit=replaced, size=changes.text_size(view, replaced), opening=None)
            yield replace(file, before=before, change="added" if replaced in added else "changed")
        else:
            yield replace(file, is_set_aside=is_set_aside)


def _changed(file: FileHistory, period: Period, horizon: date) -> ChangedFile | None:
    """A revision is news on the day from which it counts, and on the day when it was seen, which may be another."""
    is_new = period.holds(file.first_seen) and (file.is_correction or not file.is_imported)
    revisions, days = [revision for revision in file.revisions if revision.since <= horizon], {}
    for at, revision in enumerate(revisions):
        first = [revision.stated, file.first_seen if is_new else None]
        own = [revision.since, revision.seen] if at or revision.is_edit else first
        if day := next(filter(period.holds, own), None):
            days[at] = day
    last = max((at for at in days if revisions[at].is_open), default=None)
    if last is None:
        return None
    after, earlier = revisions[last], revisions[max(min(days) - 1, 0) : last]
    before = next((revision for revision in earlier if revision.opening), None)
    change: Literal["added", "changed", "gone"] = "changed"
    if file.is_redirect and after is file.revisions[-1]:
        change = "gone"
    elif is_new or (0 in days and not revisions[0].is_edit and not before):
        change = "added"
    elif not (before or after.is_edit):  # it was only moved
        return None
    opening = before and before.opening if change == "gone" else after.opening
    if not opening:
        return None
    return ChangedFile(history=file, change=change, day=days[last], opening=opening, before=before, after=after)


def sources_of(view: WikiReader) -> SourceReader:
    """Loads any revision that the reader may have, whichever day it is of."""
    return SourceReader(db=view.db, reader=replace(view.reader, as_of=None), team=view.team, with_earlier=True)


def edits_of(view: WikiReader, file: ChangedFile) -> list[Edit] | None:
    """None if its revisions cannot be compared. Quotes of a replaced revision are marked as outdated."""
    if not (file.before and file.size):
        return None
    units = file.before.unit, file.after.unit
    contents = sources_of(view).contents(units)
    if len(contents) < len(units):
        return None
    old, new = (list(uncut_text.entries(contents[unit])) for unit in units)
    found = [Edit(edit.old and uncut_text.outdated(edit.old), edit.new) for edit in edits.between(old, new)]
    if contents[file.after.unit].is_replaced:
        return [Edit(edit.old, edit.new and uncut_text.outdated(edit.new)) for edit in found]
    return found


def pages_of(catalog: "Catalog", files: Iterable[ChangedFile]) -> list[tuple[ChangedFile, PageMeta | None]]:
    """The page that shows each file today. A correction of a message has none."""
    addressed = [(file, [*filter(is_address, file.history.keys)]) for file in files]
    catalog.resolve(key for _, keys in addressed for key in keys)
    found = []
    for file, keys in addressed:
        metas = catalog.reached(keys)
        found.append((file, next((meta for meta in metas if file.unit in meta.units), metas[0] if metas else None)))
    return found


def opening_entry(file: ChangedFile) -> EvidenceEntry:
    """Its first statement, which is all that a correction has."""
    return EvidenceEntry(text=file.opening.quote, quotes=(file.opening,), place=file.opening.source.title)
