"""Adds a source, or replaces its settings and credentials."""

import os
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web.admin import people_picker
from api.web.admin.forms import Fields, Sent
from api.web.admin.screens import REFUSALS, show
from api.web.admin.sources import Chosen, screen
from api.web.admin.visible_names import Places
from connectors.slack.live.manifest import manifest
from schema.errors import UsageError
from schema.events import EMPLOYEES
from schema.source_options import DriveOptions, DriveSecretChanges, Finding, SlackOptions, SlackSecretChanges
from services.people import teams
from services.sources import live_sources
from store.acl import access, acl_writer
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source

router = APIRouter()
Kind = Literal["slack", "drive", "folder"]
SECRETS = ("token", "app_token", "signing_secret", "key", "key_file")
PLACES = ("include", "exclude", "drives", "folders")


@router.get("/connect")
def new(request: Request, admin: SignedInAdmin, kind: Kind = "slack") -> Response:
    name = None if any(each.name == kind for each in sources.active(admin.db)) else kind
    return _form(request, admin, kind, None, Fields({"name": name, "team": DEFAULT_TEAM, "join": True, "paused": True}))


@router.post("/connect")
def add(request: Request, admin: SignedInAdmin, sent: Sent, kind: Kind = "slack") -> Response:
    return _save(request, admin, kind, None, sent)


@router.get("/sources/{source}/settings")
def settings(request: Request, admin: SignedInAdmin, chosen: Chosen) -> Response:
    kind = _kind(chosen)
    options = _options(chosen)
    for name, withheld in _withheld(admin, chosen).items():
        options[name] = [each for each in options[name] if each not in withheld]
    options |= {
        "team": chosen.team,
        "never_send": chosen.never_send,
        "keep": True,
        "everyone": _is_opened(admin, chosen),
    }
    return _form(request, admin, kind, chosen, Fields(options))


@router.post("/sources/{source}/settings")
def replace(request: Request, admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    return _save(request, admin, _kind(chosen), chosen, sent)


def _save(request: Request, admin: AdminContext, kind: Kind, known: Source | None, sent: Fields) -> Response:
    given = {"team": sent["team"] or None, "never_send": bool(sent["never_send"]), "paused": bool(sent["paused"])}
    try:
        source, findings = (_folder if kind == "folder" else _live)(admin, kind, known, sent, given)
    except REFUSALS as error:
        return _form(request, admin, kind, known, sent.without(SECRETS), error)
    admin.recompile()
    return screen(request, admin, sources.by_id(admin.db, source.id) or source, findings=findings, added=True)


def _folder(
    admin: AdminContext, _: Kind, known: Source | None, sent: Fields, given: dict[str, Any]
) -> tuple[Source, list[Finding]]:
    path, settings = known.location if known else sent["path"], admin.store.settings
    if not path.startswith("/"):
        raise UsageError("Give the folder's whole path on the server, starting with /.")
    # Names count even with their choice left unticked, or the folder would open to more people than were meant.
    readers = people_picker.chosen(admin, sent) if sent["who"] or sent["readers"] or sent["groups"] else None
    if not known:
        if any(source.location == os.path.realpath(path) for source in sources.active(admin.db)):
            raise UsageError("That path is a source already. Open it under Sources to change its settings.")
        # A field that was left as it came must not undo what the path has inherited.
        team = None if given["team"] == DEFAULT_TEAM else given["team"]
        given |= {"team": team, "never_send": given["never_send"] or None}
        if team and not readers:
            readers = frozenset([access.team_principal(teams.existing(admin.db, team).name)])
    source = live_sources.add_folder(admin.db, settings, admin.actor, path, readers=readers, confined=True, **given)
    return source, live_sources.test(admin.db, settings, source)


def _live(
    admin: AdminContext, kind: Kind, known: Source | None, sent: Fields, given: dict[str, Any]
) -> tuple[Source, list[Finding]]:
    name = known.name if known else sent["name"]
    if not known and any(each.name == name for each in sources.active(admin.db)):
        raise UsageError(
            f"There is a source called {name} already. Choose another name, or change that one's settings."
        )
    kept = _withheld(admin, known) if known and sent["keep"] else {}
    options: SlackOptions | DriveOptions
    secrets: SlackSecretChanges | DriveSecretChanges
    if kind == "slack":
        chosen = {field: (*sent.words(field), *kept.get(field, ())) for field in ("include", "exclude")}
        options = SlackOptions(api_url=sent["api_url"] or None, join=bool(sent["join"]), **chosen)
        secrets = SlackSecretChanges(**{field: sent[field] for field in SlackSecretChanges.model_fields})
        given |= {field: bool(sent[field]) for field in ("everyone", "allow_unmatched")}
        given["remove_secrets"] = [field for field in ("app_token", "signing_secret") if sent[f"remove_{field}"]]
    else:
        chosen = {field: (*sent.lines(field), *kept.get(field, ())) for field in ("drives", "folders")}
        optional = {field: sent[field] or None for field in ("api_url", "subject", "domain")}
        options = DriveOptions.model_validate({"my_drives": sent.words("my_drives"), **chosen, **optional})
        secrets = DriveSecretChanges(key=sent["key_file"] or sent["key"])
    settings = admin.store.settings
    return live_sources.connect(
        admin.db, settings, admin.actor, name, options, secrets, confined=True, viewer=admin.reader, **given
    )


def _form(
    request: Request,
    admin: AdminContext,
    kind: Kind,
    known: Source | None,
    typed: Fields,
    error: Exception | None = None,
) -> Response:
    settings = admin.store.settings
    return show(
        request,
        f"connect_{kind}",
        error=error,
        kind=kind,
        typed=typed,
        known=known and {"id": known.id, "name": known.name, "location": known.location},
        withheld=sum(map(len, _withheld(admin, known).values())) if known else 0,
        teams=list(sources.teams(admin.db)),
        groups=people_picker.groups(admin, typed),
        roots=settings.roots,
        other_servers=bool(settings.api_urls),
        manifest=manifest(),
    )


def _kind(source: Source) -> Kind:
    if source.kind == "uploads":
        raise UsageError(f"Documents are pushed to {source.name}, so it has no settings.")
    return "slack" if source.kind == "slack" else "drive" if source.kind == "drive" else "folder"


def _is_opened(admin: AdminContext, source: Source) -> bool:
    return source.kind == "slack" and EMPLOYEES in acl_writer.source_readers(admin.db, source.id)


def _options(source: Source) -> dict[str, Any]:
    if not source.is_live:
        return {}
    return (SlackOptions if source.kind == "slack" else DriveOptions).model_validate(source.options).model_dump()


def _withheld(admin: AdminContext, source: Source) -> dict[str, list[str]]:
    options, places = _options(source), Places(admin, source)
    return {
        field: [each for each in options[field] if not places.shows(each, unread=field == "exclude")]
        for field in PLACES
        if field in options
    }
