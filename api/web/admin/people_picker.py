"""The part of a form that chooses people: a team's members, or a folder's readers."""

from api.web.forms import FormFields
from schema.api.admin import Group
from schema.errors import UsageError
from schema.events import EMPLOYEES
from services.admin.context import AdminContext
from services.people import teams
from store.people import directory


def chosen(admin: AdminContext, form: FormFields) -> frozenset[str]:
    """The principals that the submitted form names."""
    principals = teams.selected_principals(
        admin.db, form.words("readers"), form.every("groups"), form["who"] == "everyone"
    )
    if principals is None:
        raise UsageError("Name at least one person or group, or choose all employees.")
    return principals


def prefilled(principals: list[str]) -> FormFields:
    return FormFields(
        {
            "who": "everyone" if EMPLOYEES in principals else "some",
            "readers": [principal.removeprefix("email:") for principal in principals if principal.startswith("email:")],
            "groups": [principal for principal in principals if principal.startswith("group:")],
        }
    )


def groups(admin: AdminContext, form: FormFields) -> list[Group]:
    """The groups to offer, selected ones first. One that no source knows any more is kept, so it is not lost unseen."""
    known = {group.principal: group for group in directory.groups(admin.db)}
    selected = [known.pop(name, Group(principal=name, name=name, members=0)) for name in form.every("groups")]
    return [*selected, *known.values()]
