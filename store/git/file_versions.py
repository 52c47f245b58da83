"""Records which revisions each file version in a team's repo was made from, and finds those that must be removed."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from store.acl import access
from store.db import Connection
from store.db.queries import column, rows, run, table, value
from store.sources.sources import Team
from text.overlap import Wording

_ANSWER = re.compile(r"(?:^|(?<!\\)\]\()[\w./-]*--answer-(\w{8})\.md")


class FileVersion(NamedTuple):
    path: str
    blob: str


@dataclass(frozen=True, kw_only=True)
class FileInputs:
    revisions: Collection[int]
    answers: Collection[str] = ()


@dataclass(frozen=True, kw_only=True)
class HistoryCheck:
    """What is to be checked of a team's history."""

    items: list[int] | None  # None: all
    deletions: bool  # whether items that were only deleted go too
    unrecorded: bool
    state: str
    checks: list[int]


@dataclass(frozen=True, kw_only=True)
class Withdrawal:
    item: int
    revision: int
    cause: Literal["erased", "closed", "edited"]
    head: int
    pending: bool


@dataclass(frozen=True, kw_only=True)
class ExposedRevision:
    id: int
    kind: str
    erased: bool  # then the fields below are empty
    url: str
    path: str
    author: str
    day: str
    title: str


def answers_in(text: str) -> list[str]:
    """The saved answers that a page's path, or the links of an index, name."""
    return _ANSWER.findall(text)


def revisions_of(db: Connection, parsed_texts: Collection[int], units: Collection[int]) -> list[int]:
    """The revisions of these parsed texts and units."""
    return sorted(set(column(db, "file_versions.behind", renditions=list(parsed_texts), units=list(units))))


def redirects_to(db: Connection, team: int, addresses: list[str]) -> list[int]:
    """The units that redirect to these."""
    return column(db, "file_versions.stubs", team=team, addresses=addresses) if addresses else []


def parsed_text_with_name(db: Connection, team: int, key: str) -> list[int]:
    """One parsed text that uses this name. While the team can read it, the name reveals nothing."""
    return column(db, "file_versions.naming", team=team, key=key)


def answered_from(db: Connection, answer: str) -> list[int]:
    """The parsed texts that a saved answer's prompts held."""
    return column(db, "file_versions.answered_from", id=answer)


def record(db: Connection, team: int, made: Mapping[FileVersion, FileInputs]) -> None:
    """Stores what each file version was made from."""
    records = (
        {**version._asdict(), "revisions": sorted(set(inputs.revisions)), "answers": list(inputs.answers)}
        for version, inputs in made.items()
    )
    run(db, "file_versions.record", team=team, rows=table(records))


def recorded(db: Connection, team: int, *, withdrawn: bool = False) -> set[FileVersion]:
    return {FileVersion(**row) for row in rows(db, "file_versions.recorded", team=team, withdrawn=withdrawn)}


def teams_holding(db: Connection, items: list[int]) -> list[str]:
    return column(db, "file_versions.teams_holding", items=items)


def deferred(db: Connection, team: int) -> int:
    """How many items only a legal hold keeps in the team's history."""
    return int(value(db, "file_versions.deferred", team=team))


def request_full_check(db: Connection) -> None:
    """Has the next compile also take deleted items out of every history."""
    run(db, "file_versions.request_full_check")


def unrecorded_teams(db: Connection) -> list[str]:
    return column(db, "file_versions.unrecorded_teams")


def take_reparsed(db: Connection) -> None:
    """Withdraws all that has been committed of the items which a new parser reads differently."""
    run(db, "file_versions.take_reparsed")


def due(db: Connection, team: int) -> HistoryCheck:
    """What must be checked in the team's history now."""
    (row,) = rows(db, "file_versions.due", team=team)
    return HistoryCheck(**row)


def checked(db: Connection, team: int, check: HistoryCheck, waiting: Iterable[int]) -> None:
    """Records a finished check. The `waiting` items are checked again next time."""
    run(db, "file_versions.checked", team=team, checks=check.checks, state=check.state, waiting=list(waiting))


def withdrawn(db: Connection, team: Team, check: HistoryCheck) -> list[Withdrawal]:
    """The revisions that the team's history may no longer draw on."""
    if check.items == []:
        return []
    members = table({"principals": sorted(who.principals)} for who in access.members_ignoring_expiry(db, team.members))
    found = rows(
        db, "file_versions.withdrawn", team=team.id, members=members, items=check.items, deletions=check.deletions
    )
    return [Withdrawal(**row) for row in found]


def defer(db: Connection, team: int, check: HistoryCheck, revisions: list[int]) -> None:
    """Notes the revisions that only a legal hold keeps in the history."""
    if check.items != []:
        run(db, "file_versions.defer", team=team, items=check.items, revisions=revisions)


def outdate_pages(db: Connection, team: int, revisions: Collection[int]) -> None:
    """Has the pages that draw on these rendered again."""
    run(db, "file_versions.outdate_pages", team=team, revisions=list(revisions))


def drawing_on(db: Connection, team: int, revisions: Collection[int]) -> dict[FileVersion, list[int]]:
    """Each version with those of the revisions that it draws on."""
    found = rows(db, "file_versions.drawing_on", team=team, revisions=list(revisions)) if revisions else []
    return {FileVersion(row["path"], row["blob"]): row["revisions"] for row in found}


def of_removed_answers(db: Connection, team: int) -> set[FileVersion]:
    return {FileVersion(**row) for row in rows(db, "file_versions.of_removed_answers", team=team)}


def wordings(db: Connection, revisions: Iterable[int]) -> dict[int, Wording]:
    found = rows(db, "file_versions.texts", revisions=list(revisions))
    return {row["revision"]: Wording(row["text"], row["names"]) for row in found}


def withdraw(
    db: Connection,
    team: int,
    causes: Collection[Withdrawal],
    gone: Collection[FileVersion],
    kept: Collection[FileVersion],
) -> None:
    """Marks the `gone` versions for removal. Those `kept` draw on edited revisions, but hold no removed text."""
    edited = [cause for cause in causes if cause.cause == "edited"]
    pairs = {"replaced": [cause.revision for cause in edited], "heads": [cause.head for cause in edited]}
    run(db, "file_versions.withdraw", team=team, **_columns(gone))
    run(
        db,
        "file_versions.record",
        team=team,
        rows=table(rows(db, "file_versions.carry_forward", team=team, **pairs, **_columns(kept))),
    )
    run(db, "file_versions.settle_inputs", team=team, revisions=[cause.revision for cause in causes])


def order_rewrite(db: Connection, team: int, mark: str) -> None:
    """From now on, no copy of the repo is committed to or pushed until it has been rewritten."""
    run(db, "file_versions.order_rewrite", team=team, mark=mark)


def exposed(db: Connection, team: int) -> list[ExposedRevision]:
    """The revisions that the team's repo may have drawn on before versions were recorded."""
    return [
        ExposedRevision(
            id=row["id"],
            kind=row["kind"],
            erased=row["about"] is None,
            url=about.get("url", ""),
            path=about.get("path", ""),
            author=about.get("author") or "",
            day=(about.get("authored_at") or "")[:10],
            title=row["title"] or "",
        )
        for row in rows(db, "file_versions.exposed", team=team)
        for about in [row["about"] or {}]
    ]


def revisions_of_answers(db: Connection, team: int) -> dict[str, list[int]]:
    """For the short id of each saved answer, the revisions that its prompts held."""
    return {row["answer"]: row["revisions"] for row in rows(db, "file_versions.behind_answers", team=team)}


def revision_with_name(db: Connection, name: str, among: list[int]) -> int | None:
    """One of these revisions whose text, title or path contains the name."""
    revision: int | None = value(db, "file_versions.holding_name", name=name, revisions=among)
    return revision


def _columns(some: Collection[FileVersion]) -> dict[str, list[str]]:
    return {"paths": [version.path for version in some], "blobs": [version.blob for version in some]}
