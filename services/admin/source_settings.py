"""The rules for editing a source in a form, which shows every setting and sends every setting back."""

import os
from typing import Any

from schema.errors import UsageError
from schema.events import EMPLOYEES
from schema.source_options import DriveOptions, SlackOptions
from services.admin.context import AdminContext
from services.admin.sources import add_folder
from services.admin.visible_places import VisiblePlaces
from services.people import teams
from store.acl import access, acl_writer
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source

PLACE_OPTIONS = ("include", "exclude", "drives", "folders")


def visible_settings(admin: AdminContext, source: Source) -> dict[str, Any]:
    """The source's settings by name, without the channels and folders that this admin may not know about."""
    settings = _options(source)
    for option, withheld in withheld_places(admin, source).items():
        settings[option] = [place for place in settings[option] if place not in withheld]
    everyone = source.kind == "slack" and EMPLOYEES in acl_writer.source_readers(admin.db, source.id)
    return settings | {"team": source.team, "never_send": source.never_send, "everyone": everyone}


def withheld_places(admin: AdminContext, source: Source) -> dict[str, list[str]]:
    """For each option that names channels or folders, the names that this admin may not see."""
    options, places = _options(source), VisiblePlaces(admin, source)
    return {
        option: [place for place in options[option] if not places.shows(place, excluded=option == "exclude")]
        for option in PLACE_OPTIONS
        if option in options
    }


def is_name_taken(admin: AdminContext, name: str) -> bool:
    return any(source.name == name for source in sources.active(admin.db))


def add_new_folder(
    admin: AdminContext, path: str, *, team: str | None, readers: frozenset[str] | None, never_send: bool, paused: bool
) -> Source:
    """Adds a folder that is not a source yet. A setting left at its default keeps what the path inherits."""
    if any(source.location == os.path.realpath(path) for source in sources.active(admin.db)):
        raise UsageError("That path is a source already. Open it under Sources to change its settings.")
    team = None if team == DEFAULT_TEAM else team
    if team and not readers:
        readers = frozenset([access.team_principal(teams.existing(admin.db, team).name)])
    return add_folder(admin, path, team=team, readers=readers, never_send=never_send or None, paused=paused)


def _options(source: Source) -> dict[str, Any]:
    if not source.is_live:
        return {}
    return (SlackOptions if source.kind == "slack" else DriveOptions).model_validate(source.options).model_dump()
