"""Says at the top of a page which version it shows, and which others there are."""

from collections.abc import Iterator, Sequence

from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.parts import Line, Notice, Span
from compiler.versions.in_force import History, Version
from schema.derived import Evidence
from schema.versions import VersionStatus

_ALONE: dict[VersionStatus | None, tuple[str, str]] = {
    "archived": ("Outdated", "This document is archived, or marked as out of date."),
    "draft": ("Draft", "This document is marked as a draft."),
    "coming": ("Not yet in force", "This document takes effect later."),
}
_OTHERS: dict[VersionStatus | None, tuple[str, str]] = {
    "coming": ("Coming", "Not yet in force:"),
    "draft": ("Drafts", "Not in force:"),
    "outranked": ("Not in force", "A source of lower rank does not replace this document:"),
    "replaced": ("Earlier versions", "No longer in force:"),
}


def histories(catalog: Catalog, meta: PageMeta) -> list[History]:
    """Those of the documents that the page is about."""
    found = {history[0].unit: history for history in catalog.versions.histories(meta.units).values() if history}
    return sorted(found.values(), key=lambda history: (history[0].marks.source.path, history[0].marks.source.url))


def notices(catalog: Catalog, meta: PageMeta, shown: Sequence[History]) -> Iterator[Notice]:
    for history in shown:
        if not history[1:] and not history[0].status:
            continue
        quotes = _quotes(catalog, history)
        lines = {one.unit: _line(one, history, quotes, meta) for one in history if one.copy_of is None}
        leaders = [lines[one.unit] for one in history if one.leads and one.unit in lines]
        if leaders[1:]:
            yield Notice("Version unclear", ["Nothing in these files tells which of them is in force:"], leaders)
        if alone := _ALONE.get(history[0].status):
            label, text = alone
            is_named = history[1:] or shown[1:] or history[0].status == "coming"
            yield Notice(label, [text, " ", *leaders[0]] if is_named and not leaders[1:] else [text])
        elif not leaders[1:]:
            yield Notice("Version in force" if history[0].status else "Copies", leaders[0])
        for status, (label, text) in _OTHERS.items():
            if items := [
                lines[one.unit] for one in history if one.status == status and not one.leads and one.unit in lines
            ]:
                yield Notice(label, [text], items)


def stated_status(page: AssembledPage) -> Iterator[Notice]:
    """That the page's document is a draft or no longer applies, where only a model has noticed it."""
    claims = {statement.at: statement.claim for statement in page.outline.statements()} if page.outline else {}
    shown = {document.main.unit for document in page.documents()}
    for stored in page.meta.entities:
        if stored.entity.status and (claim := claims.get((stored.at[0], stored.entity.status[1]))):
            label = "Draft" if stored.entity.status[0] == "draft" else "No longer in force"
            yield Notice(label, [f"{stored.entity.source.path} says: " if len(shown) > 1 else "It says: ", claim])


def _quotes(catalog: Catalog, history: History) -> dict[int, Evidence]:
    """For each file, the statement of its effective date or else its first, by which a reader can open it."""
    claims, found = catalog.view.claims([one.unit for one in history]), {}
    for one in history:
        quotes = [claim.evidence for claim in claims[one.unit]]
        at = one.marks.effective_at
        dating = [quote for quote in quotes if at is not None and 0 <= at - quote.start < len(quote.quote)]
        if quotes:
            found[one.unit] = (dating or quotes)[0]
    return found


def _line(version: Version, history: History, quotes: dict[int, Evidence], meta: PageMeta) -> Line:
    def file(one: Version) -> list[Span]:
        notes = [
            *(["upload"] if one.marks.is_upload else []),
            *(["restricted"] if meta.shared and not one.shared else []),
        ]
        if (effective := one.marks.effective) and one.copy_of is None and effective.first == effective.last:
            notes.insert(0, f"effective {effective.first}")
        name = one.marks.source.path + (f" ({', '.join(notes)})" if notes else "")
        return [name, quotes[one.unit]] if one.unit in quotes else [name]

    copies = [file(one) for one in history if one.copy_of == version.unit]
    return [*file(version), *(span for at, copy in enumerate(copies) for span in (", " if at else ", also as ", *copy))]
