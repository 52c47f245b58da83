"""Explains why a person can or cannot read an item. The verdict comes from the same SQL as every other access check."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from psycopg.rows import DictRow

from schema.errors import NotFoundError
from schema.events import EMPLOYEES
from store.acl import access
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import first, rows
from store.people import directory, disabled
from store.sources import sources, workspaces

_STATUS_NAMES = {"employee": "an employee", "guest": "a guest", "deactivated": "deactivated"}
_IN_CHANNEL = {
    EMPLOYEES: "Its channel is public, so all employees can read it.",
    "workspace": "Its channel is public, and they are a member of its Slack workspace.",
}
_DOUBTS = {
    "omitted": "The newest sync or export lacks this channel, so it is no longer open to all employees.",
    "disputed": "Two sources differ about who is in this channel, so only those whom both name can read it.",
}


@dataclass(frozen=True)
class Step:
    effect: Literal["allows", "denies", "fact"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Explanation:
    allowed: bool
    kind: str
    is_live: bool  # neither hidden nor deleted
    name: str | None  # withheld, as are `readers`, unless the viewer can read the item
    readers: list[str]
    source: str | None
    team: str | None
    steps: list[Step]


def explain(db: Connection, viewer: Reader, item: str, email: str) -> Explanation:
    """Explains whether the person with `email` can read the item, to an admin who is the `viewer`."""
    reader = access.reader(db, email)
    found = first(db, "explanation.item", item=item, **reader.parameters)
    if found is None:
        raise NotFoundError("No stored item has that id. One that only a preview has shown is not stored yet.")
    present = found["live"] or found["hidden"]
    grants = rows(db, "explanation.grants", audience=found["audience_id"]) if present else []
    shown = present and bool(found["path"] and access.readable_keys(db, viewer, [found["audience"]]))
    steps = status_steps(db, email, reader)
    if present and reader.status != "deactivated":
        steps += _sharing_steps(_Memberships(db, email, reader), found, grants)
    names = describe_principals(db, [grant["principal"] for grant in grants if grant["in_force"]]) if shown else {}
    prefix = "#" if found["kind"] == "message" else ""
    return Explanation(
        allowed=found["live"] and found["open"],
        kind=found["kind"],
        is_live=found["live"],
        name=prefix + found["path"] if shown else None,
        readers=sorted(set(names.values())),
        source=found["source"],
        team=found["team"],
        steps=[*steps, *_item_state(found)],
    )


def status_steps(db: Connection, email: str, reader: Reader) -> list[Step]:
    """Says whether the person is an employee, a guest or deactivated, and according to which sources."""
    if disabled.includes(db, email):
        return [Step("denies", f"An admin has disabled {email}. Disabled people read nothing.")]
    reports = rows(db, "explanation.statuses", addresses=directory.addresses(db, email))
    agreeing = " and ".join(_reporter(row) for row in reports if row["standing"] == reader.status)
    if not agreeing:
        return [Step("fact", f"{email} counts as {_STATUS_NAMES[reader.status]}, as no source says otherwise.")]
    text = f"{email} is {_STATUS_NAMES[reader.status]}, according to {agreeing}."
    if reader.status == "deactivated":
        steps = [Step("denies", f"{text} Deactivated people read nothing.")]
    else:
        steps = [Step("fact", text)]
    others = (f"{_reporter(row)} says {row['standing']}" for row in reports if row["standing"] != reader.status)
    return steps + [Step("fact", f"{disagreement}, but that does not decide it.") for disagreement in others]


def describe_principals(db: Connection, principals: Collection[str]) -> dict[str, str]:
    """Maps each principal to a description in plain words."""
    plain = [*map(workspaces.unlimited, principals)]
    known = {row["principal"]: row["name"] for row in rows(db, "explanation.names", principals=plain)}

    def words(principal: str) -> str:
        if (inner := workspaces.unlimited(principal)) != principal:
            return f"{words(inner)} (if among the export's readers)"
        kind, _, name = principal.partition(":")
        return {
            "workspace": "the members of its Slack workspace",
            EMPLOYEES: "all employees",
            workspaces.NOBODY: "nobody",
            "email": name,
            "domain": f"everyone at {name}",
            "team": f"the team {name}",
            "group": f"the group {known.get(principal, name.partition(':')[2])}",
        }.get(kind) or known.get(principal, f"the {kind.capitalize()} account {name}")

    return {principal: words(principal) for principal in principals}


class _Memberships:
    """How one person has each of their principals, including those they would have if no permissions had expired."""

    def __init__(self, db: Connection, email: str, reader: Reader) -> None:
        self.db, self.email, self.reader = db, email, reader
        self._groups = {
            row["principal"]: row for row in rows(db, "explanation.memberships", principals=[*reader.principals])
        }
        self._teams = {access.team_principal(name): team.members for name, team in sources.teams(db).items()}
        own = {*reader.principals, *self._groups}
        self.principals = own | {team for team, members in self._teams.items() if own.intersection(members)}

    def chain(self, principal: str) -> Iterator[str]:
        kind, _, name = principal.partition(":")
        if kind == "team":
            yield f"They are in the team {name}."
            yield from self._through(self._teams[principal])
        elif kind == "group":
            group = self._groups[principal]
            yield f"The source {group['source']} lists them in {describe_principals(self.db, [principal])[principal]}."
            if not group["trusted"]:
                yield "That source's permissions are out of date, so its groups do not count."
            yield from self._through(group["members"])
        elif kind == "email" and name != self.email:
            yield f"{name} is another address of theirs."
        elif kind == "domain":
            yield f"They have an address at {name}."
        elif kind == "within":
            yield from self.chain(workspaces.unlimited(principal))
            yield "They are also among the readers that an admin gave its export."
        elif kind not in (EMPLOYEES, "email", "workspace"):
            yield f"Their {kind.capitalize()} account is matched to them by its address."

    def _through(self, members: list[str]) -> Iterator[str]:
        own_members = self.reader.principals.intersection(members) or self.principals.intersection(members)
        # The shortest way: by their own address, before an alias or a group.
        yield from min((list(self.chain(member)) for member in sorted(own_members)), key=len, default=[])


def _sharing_steps(memberships: _Memberships, item: DictRow, grants: list[DictRow]) -> Iterator[Step]:
    in_channel = (item["audience"] or "").startswith("slack")
    theirs = [grant for grant in grants if grant["principal"] in memberships.principals]
    names = describe_principals(memberships.db, [grant["principal"] for grant in theirs])
    for grant in theirs:
        principal = grant["principal"]
        opening = f"It is shared with {names[principal]}."
        if in_channel:
            kind = workspaces.unlimited(principal).partition(":")[0]
            opening = _IN_CHANNEL.get(kind, "They are a member of its channel.")
        effective = grant["in_force"] and principal in memberships.reader.principals
        yield Step(
            "allows" if effective else "denies",
            " ".join([opening, *memberships.chain(principal), *_expiry_notes(grant)]),
        )
    if not theirs:
        granted = {workspaces.unlimited(grant["principal"]) for grant in grants}
        if item["limited_by"] and granted & memberships.principals:
            yield Step(
                "denies", "Slack lets them read it, but they are not among the readers that an admin gave its export."
            )
        elif item["members_only"] and memberships.reader.status == "employee":
            yield Step(
                "denies", "Its channel is public only in its own Slack workspace, of which they are not a member."
            )
        else:
            yield Step("denies", _why_not_shared(memberships.reader, granted, in_channel=in_channel))
    if item["doubt"]:
        yield Step("fact", _DOUBTS[item["doubt"]])


def _expiry_notes(grant: DictRow) -> Iterator[str]:
    if grant["expired"]:
        yield f"But that share expired on {_format_time(grant['expires_at'])}."
    elif not grant["in_force"]:
        since = f" since {_format_time(grant['trusted_until'])}" if grant["trusted_until"] else ""
        closed = "all of its content" if grant["company_wide"] else "its restricted content"
        yield (
            f"But the permissions of the source {grant['source']} have been out of date{since}, "
            f"so {closed} is closed until a sync reads them all."
        )
    elif grant["expires_at"]:
        yield f"That share expires on {_format_time(grant['expires_at'])}."


def _why_not_shared(reader: Reader, granted: set[str], *, in_channel: bool) -> str:
    if not granted:
        return "Nobody is known to have access to it, and unknown access means closed."
    if reader.status == "guest" and granted & {EMPLOYEES, access.team_principal(sources.DEFAULT_TEAM)}:
        return "It is open to all employees, but guests read only their own channels and what is shared with them."
    if in_channel:
        return "They are not a member of its channel."
    return "It is not shared with any address, group, team or domain of theirs."


def _item_state(item: DictRow) -> Iterator[Step]:
    if item["hidden"]:
        yield Step("denies", "An admin has hidden it from everyone.")
    elif not item["live"]:
        cause = "Its source was removed" if item["removed"] else "It was deleted at its source"
        yield Step("denies", f"{cause}, so nobody can read it.")
    elif not item["indexed"]:
        cause = "It waits to be indexed" if item["pending"] else "No text was taken from it"
        yield Step("fact", f"{cause}, so it is in no page, search or answer.")


def _reporter(row: DictRow) -> str:
    return f"{row['provider'].capitalize()} (the source {row['source']})"


def _format_time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
