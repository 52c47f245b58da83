"""Tells the asker when an answer rests on a version that is not plainly the one in force, or when another is coming."""

from collections.abc import Iterator

from answers.drafts import Draft
from answers.wiki_view import WikiView
from compiler.versions.in_force import History, Version
from schema.api.responses import Notice
from schema.versions import STATUS_LABELS
from store.raw import parsed


def add(wiki: WikiView, draft: Draft) -> None:
    cited = {unit for unit, _ in wiki.units(quote.parsed_text for quote in draft.citations).values()}
    found: dict[str, list[Version]] = {}
    for unit, history in sorted(wiki.versions.histories(cited).items()):
        for version in (version for version in history if version.unit == unit):
            found.update(_notes(version, history))
    draft.notices += [Notice(kind="version", text=text) for text in found]
    if named := {version.unit for versions in found.values() for version in versions}:
        draft.parsed_texts.update(*parsed.of_units(wiki.db, named).values())


def _notes(cited: Version, history: History) -> Iterator[tuple[str, list[Version]]]:
    """Each with the versions that it names."""
    originals = [version for version in history if version.copy_of is None]
    leaders, path = [version for version in originals if version.leads], cited.marks.source.path
    paths = " or ".join(version.marks.source.path for version in leaders)
    if cited.status == "unclear":
        yield f"It cannot be told which version is in force: {paths}.", leaders
    elif cited.status not in (None, "current") and not (cited.leads and cited.marks.source.outdated):
        instead = f" The version in force is {paths}." if leaders[0].status in ("current", "unclear") else ""
        yield f"{path} is {STATUS_LABELS[cited.status]}.{instead}", leaders
    for coming in (
        version for version in originals if cited.leads and version.status == "coming" and not version.leads
    ):
        effective = coming.marks.effective
        when = f"on {effective.first}" if effective and effective.first == effective.last else "later"
        yield f"A new version, {coming.marks.source.path}, takes effect {when}.", [coming]
