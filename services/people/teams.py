"""Changes a team's members and owner, and routes channels and folders to teams."""

import re
from collections.abc import Iterable

from schema.api.admin import Loss, MemberChange
from schema.errors import NotFoundError, UsageError
from schema.events import EMPLOYEES, email_principal
from services.visible_names import VisibleNames
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.people import directory, teams
from store.people.tokens import email_address
from store.raw import current_revisions
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source, Team

Principals = frozenset[str]


def principals(readers: str | None, everyone: bool) -> Principals | None:
    """What `--readers` or `--everyone` asks for, if either was given."""
    if readers is None:
        return frozenset([EMPLOYEES]) if everyone else None
    if everyone:
        raise UsageError("Give either --readers or --everyone, not both.")
    addresses = [email_address(part) for part in readers.split(",") if part.strip()]
    if not addresses:
        raise UsageError("--readers names nobody. Give addresses, as in --readers ada@example.com,bo@example.com.")
    return frozenset(map(email_principal, addresses))


def selected_principals(
    db: Connection, readers: Iterable[str], groups: Iterable[str], everyone: bool
) -> Principals | None:
    """The principals for these addresses, group names or `everyone`. None if nothing was given."""
    chosen = {*(email_principal(email_address(address)) for address in readers), *(_group(db, name) for name in groups)}
    if chosen and everyone:
        raise UsageError("Name either everyone, or readers and groups; not both.")
    return frozenset([EMPLOYEES] if everyone else chosen) or None


def team_name(name: str) -> str:
    """Validates a team name and returns it in lower case."""
    # The name becomes a folder name and a part of URLs.
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,62}", name.lower()):
        raise UsageError(f"{name!r} cannot name a team. Use up to 63 letters, digits, - and _, as in people-ops.")
    return name.lower()


def existing(db: Connection, name: str) -> Team:
    if team := sources.teams(db).get(name.lower()):
        return team
    raise NotFoundError(f"There is no team {name!r}. Make it first, with `bible team set`.")


def set_members(db: Connection, actor: str, team: str, members: Principals) -> None:
    if team == DEFAULT_TEAM:
        raise UsageError(f"The members of {DEFAULT_TEAM} are always all employees. Make another team.")
    current = sources.teams(db).get(team)
    if current is None or set(current.members) != members:
        with changing_items(db):
            teams.set_members(db, team, members)
            audit_log.record(db, actor, "team.members", team=team, members=sorted(members))


def set_owner(db: Connection, actor: str, team: str, owner: str | None) -> None:
    """The owner receives the team's corrections. Owning a team gives no access."""
    owner = email_address(owner) if owner else None
    with db.transaction():
        if teams.set_owner(db, existing(db, team).id, owner):
            audit_log.record(db, actor, "team.owner", team=team, owner=owner or "")


def change_members(
    db: Connection, actor: str, viewer: Reader | None, name: str, members: Principals, *, confirmed: bool
) -> MemberChange:
    """Sets a team's members. If that would remove content from its repo, it is only described until `confirmed`."""
    name = team_name(name)
    team = sources.teams(db).get(name)
    lost = teams.items_lost_with(db, team, members) if team else []
    names = VisibleNames(db, viewer, (items.acl for items in lost))
    if applied := confirmed or not lost or name == DEFAULT_TEAM:
        set_members(db, actor, name, members)
    losses = [Loss(path=names.name(items.path, items.acl), items=items.count) for items in lost]
    return MemberChange(team=name, applied=applied, loses=sorted(losses, key=lambda loss: (-loss.items, loss.path)))


def route(
    db: Connection, actor: str, source: Source, place: str, team: str | None, viewer: Reader | None = None
) -> int:
    """Routes a channel or folder to a team. Without a team, it goes back to the source's team.

    Returns how many of its items the viewer can read. Counting the others would let patterns reveal their names.
    """
    if source.kind in ("folder", "uploads"):
        raise UsageError(
            "Only channels and Drive's folders are routed. For a path, use `bible build PATH --team NAME`."
        )
    place = place.strip().removeprefix("#" if source.kind != "drive" else "").strip("/")
    if not place or not place.isprintable():
        raise UsageError("Name a channel or folder, by its name, its id or a pattern such as eng-*.")
    with changing_items(db):
        if team is not None:
            teams.add_route(db, source.id, place, existing(db, team).id)
        elif not teams.remove_route(db, source.id, place):
            raise NotFoundError(f"{source.name} has no route for {place!r}. `bible source list` shows its routes.")
        current_revisions.resolve_source(db, source.id)
        audit_log.record(db, actor, "source.route", source=source.id, place=place, team=team or source.team)
        return teams.count_items_in(db, source.id, place, viewer)


def _group(db: Connection, name: str) -> str:
    spellings = {name.strip().lower(), f"@{name.strip().lower()}"}
    found = [
        group.principal for group in directory.groups(db) if spellings & {group.name.lower(), group.principal.lower()}
    ]
    if len(found) > 1:
        raise UsageError(f"Several groups are called {name}. Name one by its id: {', '.join(found)}.")
    if not found:
        raise UsageError(f"No synced source has a group {name!r}. `bible team groups` lists those that are known.")
    return found[0]
