"""The weekly digest: a page about the last whole week, from Monday to Sunday in UTC. A week without news has none."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

from compiler.pages.changes import edits, files, superseded
from compiler.pages.changes.edits import Edit
from compiler.pages.changes.files import ChangedFile
from compiler.pages.changes.superseded import Supersession
from compiler.pages.generated.kind import PageKind
from compiler.pages.generated.people.activity import PageWriter, reader_of, section
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.parts import Heading, Line, PageLink, Paragraph, Part, Span, Strong
from compiler.versions.in_force import today
from store.people.contributions import StoredContribution
from store.wiki import changes
from store.wiki.changes import Period
from text.plurals import counted
from text.words import clipped, key_of

TITLE = "Weekly digest"
KEY = key_of(TITLE)
MAX_PAGES, MAX_EDITS, MAX_QUESTIONS, MAX_OPENING = 12, 3, 6, 200
# Of a week's edited files, how many of the latest are compared. The others are only counted.
MAX_COMPARED_FILES = 200


def last_week(day: date) -> Period:
    monday = date.fromordinal(max(day.toordinal() - day.weekday() - 7, 1))
    return Period(monday, monday + timedelta(days=6))


@dataclass(kw_only=True)
class _News:
    """What happened to one page. A correction of a message has no page, and goes by its title."""

    meta: PageMeta | None
    title: str
    new: ChangedFile | None = None
    edits: list[Edit] = field(default_factory=list)

    @cached_property
    def shown(self) -> list[Edit]:
        """Text that was only taken out is not repeated: it may have been a mistake."""
        return edits.most_important([edit for edit in self.edits if edit.new and edit.weight], MAX_EDITS)

    @property
    def name(self) -> list[Span]:
        if not self.meta:
            return [self.title]
        return [PageLink(self.meta), *([] if self.meta.shared else [" (restricted)"])]


class DigestPages(PageKind):
    name = "digest"

    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        return [KEY]

    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        has_news = KEY in keys and (self._files or self._superseded or self._answers)
        return [self.meta(TITLE, named_from=(), shared=True)] if has_news else []

    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        units = [int(key[1:]) for key in stale if key.startswith("#") and key[1:].isdecimal()]
        is_due = (
            changes.advance_digest(self.view, self._week.start)
            or (units and changes.any_in_period(self.view, units, self._week))
            or (pages and changes.digest_names(self.view, KEY, pages))
        )
        return [KEY] if is_due else []

    def assemble(self, meta: PageMeta) -> AssembledPage:
        news, writer = self._news(), PageWriter(self.catalog)
        new = [one for one in news if one.new]
        changed = [one for one in news if one.shown and not one.new]
        changed.sort(key=lambda one: sorted((edit.weight for edit in one.shown), reverse=True), reverse=True)
        edited = [one for one in news if not (one.shown or one.new)]
        answers = writer.used(self._answers)
        counts = {"changed page": len(changed) + len(edited), "new page": len(new), "answered question": len(answers)}
        amounts = ", ".join(counted(count, what) for what, count in counts.items() if count) or "no change of wording"
        description = f"From {self._week.start} to {self._week.end}: {amounts}."
        parts: list[Part] = [
            Paragraph([description]),
            *section(
                "Changed rules and values", [_edit(one, edit) for one in changed[:MAX_PAGES] for edit in one.shown]
            ),
            *section("New pages", [_introduced(one, one.new) for one in new[:MAX_PAGES] if one.new]),
            *_more(len(new) - MAX_PAGES),
        ]
        edited = changed[MAX_PAGES:] + edited
        parts += [*section("Also edited", [*map(_edited, edited[:MAX_PAGES])]), *_more(len(edited) - MAX_PAGES)]
        if answers:
            parts += [Heading("Answered questions"), *writer.questions(answers[:MAX_QUESTIONS])]
        units = {revision.unit for file in self._files for revision in (file.before, file.after) if revision}
        units |= {stored.at[0] for pair in self._superseded for stored in (pair.old, pair.new)}
        targets = {one.meta.key: [one.meta] for one in news if one.meta}
        page = AssembledPage(meta=meta, parts=parts, description=description, units=frozenset(units), targets=targets)
        return writer.finished(page)

    @cached_property
    def _week(self) -> Period:
        return last_week(self.view.reader.as_of or today())

    @cached_property
    def _files(self) -> list[ChangedFile]:
        """What came with a first import is no news, whichever date it states."""
        return [
            file
            for file in files.changed_files(self.view, self._week)
            if file.change != "gone"
            and (file.after.is_edit or file.history.is_correction or not file.history.is_imported)
        ]

    @cached_property
    def _superseded(self) -> list[Supersession]:
        return [pair for pair in superseded.in_period(self.catalog, self._week) if pair.pages]

    @cached_property
    def _answers(self) -> list[StoredContribution]:
        """Those with the longest answers come first."""
        found = reader_of(self.catalog).in_units(changes.conversations(self.view, self._week))
        answers = [one for one in found if one.record.answered and self._week.holds(one.record.day)]
        return sorted(answers, key=_by_substance)

    def _news(self) -> list[_News]:
        found: dict[str, _News] = {}

        def about(meta: PageMeta | None, title: str) -> _News:
            return found.setdefault(meta.slug if meta else f"/{title}", _News(meta=meta, title=title))

        compared = size = 0
        for file, meta in files.pages_of(self.catalog, self._files):
            title, some = file.opening.source.title, None
            if file.history.is_correction:
                some = [Edit(None, files.opening_entry(file))]
            elif file.change == "added" and not file.is_set_aside:
                about(meta, title).new = file
            elif file.size and not file.is_set_aside and compared < MAX_COMPARED_FILES and size < files.MAX_COMPARED:
                some, compared, size = files.edits_of(self.view, file), compared + 1, size + file.size
            if some != []:
                about(meta, title).edits += (some or [])[: 100 * MAX_EDITS]
        for pair in self._superseded:
            about(pair.pages[0], "").edits.append(pair.edit)
        return list(found.values())


def _by_substance(answer: StoredContribution) -> tuple[int, str, str]:
    replies = answer.record.answered.replies if answer.record.answered else ()
    return -sum(len(reply.text) for reply in replies), answer.record.ts or "", answer.record.path


def _edit(news: _News, edit: Edit) -> Line:
    new, old, heading = edit.entry, edit.old, edits.section(edit.entry).rpartition(" › ")[2]
    line: list[Span] = [*news.name, f", {heading}: " if heading else ": "]
    if values := "; ".join(f"{before} → {after}" for before, after in edit.values):
        line += [Strong(values), ". "]
    line += [f"{'Now' if old else 'New'}: “{_one_line(new.text)}”", *new.quotes]
    if old:
        line += [*([] if values else [f" Before: “{_one_line(old.text)}”"]), *old.quotes]
    return line


def _introduced(news: _News, file: ChangedFile) -> Line:
    return [*news.name, f": {clipped(_one_line(file.opening.quote), MAX_OPENING)}", file.opening]


def _edited(news: _News) -> Line:
    removed = sum(edit.kind == "removed" for edit in news.edits)
    return [*news.name, *([f": {counted(removed, 'statement')} removed"] if removed else [])]


def _more(count: int) -> Iterator[Part]:
    if count > 0:
        yield Paragraph([f"The list of changes has {count:,} more."])


def _one_line(text: str) -> str:
    return " ".join(text.split())
