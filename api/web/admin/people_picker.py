"""The part of a form that chooses people: a team's members, or a folder's readers."""

from api.auth.bearer import AdminContext
from api.web.admin.forms import Fields
from schema.api.admin import Group
from schema.errors import UsageError
from schema.events import EMPLOYEES
from services.people import teams
from store.db.queries import rows


def chosen(admin: AdminContext, sent: Fields) -> teams.Principals:
    found = teams.circle(admin.db, sent.words("readers"), sent.every("groups"), sent["who"] == "everyone")
    if found is None:
        raise UsageError("Name at least one person or group, or choose all employees.")
    return found


def fields(principals: list[str]) -> Fields:
    return Fields(
        {
            "who": "everyone" if EMPLOYEES in principals else "some",
            "readers": [each.removeprefix("email:") for each in principals if each.startswith("email:")],
            "groups": [each for each in principals if each.startswith("group:")],
        }
    )


def groups(admin: AdminContext, typed: Fields) -> list[Group]:
    """The ticked ones first, with any that no source knows now, so that they are not dropped unseen."""
    known = {row["principal"]: Group(**row) for row in rows(admin.db, "directory.groups")}
    ticked = [known.pop(each, Group(principal=each, name=each, members=0)) for each in typed.every("groups")]
    return [*ticked, *known.values()]
