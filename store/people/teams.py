"""Stores teams' members and owners, and the routes that send channels and folders to a team."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from schema.api.admin import Route
from store.acl import access
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, run, value
from store.sources.sources import Team


@dataclass(frozen=True, kw_only=True)
class TeamCounts:
    pages: int
    withheld: int  # items kept out of git, because not every member can read them


@dataclass(frozen=True, kw_only=True)
class LostItems:
    """The items of one file or channel that would leave a team's repo."""

    path: str
    acl: str
    count: int


def set_members(db: Connection, name: str, members: Collection[str]) -> None:
    """Creates the team if it is new."""
    run(db, "teams.set_members", name=name, members=sorted(members))


def set_owner(db: Connection, team_id: int, owner: str | None) -> bool:
    """Returns whether the owner changed."""
    return run(db, "teams.set_owner", id=team_id, owner=owner) > 0


def counts(db: Connection, team: Team) -> TeamCounts:
    (row,) = rows(db, "teams.counts", team=team.id, shared=access.shared_acls(db, team.id, team.members))
    return TeamCounts(**row)


def items_lost_with(db: Connection, team: Team, members: Collection[str]) -> list[LostItems]:
    """What would leave the team's repo if it had these members. Nothing is changed."""
    before = access.shared_acls(db, team.id, team.members)
    with db.transaction(force_rollback=True):
        set_members(db, team.name, members)
        after = access.shared_acls(db, team.id, sorted(members))
    return [
        LostItems(path=row["path"], acl=row["audience"], count=row["count"])
        for row in rows(db, "teams.items_lost", team=team.id, before=before, after=after)
    ]


def routes(db: Connection, source_id: int) -> list[Route]:
    return [Route(**row) for row in rows(db, "teams.routes", id=source_id)]


def routed_names(db: Connection) -> set[str]:
    """The names of the teams to which an active source has a route."""
    return set(column(db, "teams.routed_teams"))


def add_route(db: Connection, source_id: int, place: str, team_id: int) -> None:
    """`place` is a channel or folder, and may hold `*`. An earlier route for it is replaced."""
    run(db, "teams.route", id=source_id, place=place, pattern=_like_pattern(place), team=team_id)


def remove_route(db: Connection, source_id: int, place: str) -> bool:
    """Returns whether there was such a route."""
    return run(db, "teams.unroute", id=source_id, pattern=_like_pattern(place)) > 0


def count_items_in(db: Connection, source_id: int, place: str, viewer: Reader | None) -> int:
    """How many of a source's items match a route's place. With a viewer, only those that they can read."""
    reader = (viewer or Reader()).parameters
    return int(value(db, "teams.matching", id=source_id, pattern=_like_pattern(place), all=viewer is None, **reader))


def _like_pattern(place: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", place.lower()).replace("*", "%")
