"""The forms that add a source, and that change its settings and credentials."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin import people_picker
from api.web.admin.screens import FORM_ERRORS, show
from api.web.admin.sources import ChosenSource, source_screen
from api.web.forms import FormFields, SubmittedForm
from connectors.slack.live.manifest import manifest
from schema.errors import UsageError
from schema.source_options import DriveOptions, DriveSecretChanges, Finding, SlackOptions, SlackSecretChanges
from services.admin import source_settings
from services.admin.context import AdminContext
from services.admin.sources import add_folder, connect
from services.sources import live_sources
from store.sources import sources
from store.sources.sources import DEFAULT_TEAM, Source

router = APIRouter()
Kind = Literal["slack", "drive", "folder"]
SECRET_FIELDS = ("token", "app_token", "signing_secret", "key", "key_file")


@router.get("/connect")
def new(request: Request, admin: SignedInAdmin, kind: Kind = "slack") -> Response:
    name = None if source_settings.is_name_taken(admin, kind) else kind
    defaults = FormFields({"name": name, "team": DEFAULT_TEAM, "join": True, "paused": True})
    return _show_form(request, admin, kind, None, defaults)


@router.post("/connect")
def add(request: Request, admin: SignedInAdmin, form: SubmittedForm, kind: Kind = "slack") -> Response:
    return _save(request, admin, kind, None, form)


@router.get("/sources/{source}/settings")
def settings(request: Request, admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    kind = _kind(chosen)
    return _show_form(
        request, admin, kind, chosen, FormFields(source_settings.visible_settings(admin, chosen) | {"keep": True})
    )


@router.post("/sources/{source}/settings")
def save_settings(request: Request, admin: SignedInAdmin, chosen: ChosenSource, form: SubmittedForm) -> Response:
    return _save(request, admin, _kind(chosen), chosen, form)


def _save(request: Request, admin: AdminContext, kind: Kind, known: Source | None, form: FormFields) -> Response:
    choices = {"team": form["team"] or None, "never_send": bool(form["never_send"]), "paused": bool(form["paused"])}
    try:
        if kind == "folder":
            source, findings = _save_folder(admin, known, form, choices)
        else:
            source, findings = _save_connection(admin, kind, known, form, choices)
    except FORM_ERRORS as error:
        return _show_form(request, admin, kind, known, form.without(SECRET_FIELDS), error)
    return source_screen(request, admin, sources.by_id(admin.db, source.id) or source, findings=findings, added=True)


def _save_folder(
    admin: AdminContext, known: Source | None, form: FormFields, choices: dict[str, Any]
) -> tuple[Source, list[Finding]]:
    path = known.location if known else form["path"]
    if not path.startswith("/"):
        raise UsageError("Give the folder's whole path on the server, starting with /.")
    # Typed names count even if their radio button is not chosen, or the folder would open to more people than meant.
    readers = people_picker.chosen(admin, form) if form["who"] or form["readers"] or form["groups"] else None
    source = (add_folder if known else source_settings.add_new_folder)(admin, path, readers=readers, **choices)
    return source, live_sources.test(admin.db, admin.settings, source)


def _save_connection(
    admin: AdminContext, kind: Kind, known: Source | None, form: FormFields, choices: dict[str, Any]
) -> tuple[Source, list[Finding]]:
    name = known.name if known else form["name"]
    if not known and source_settings.is_name_taken(admin, name):
        raise UsageError(
            f"There is a source called {name} already. Choose another name, or change that one's settings."
        )
    kept = source_settings.withheld_places(admin, known) if known and form["keep"] else {}
    options: SlackOptions | DriveOptions
    secrets: SlackSecretChanges | DriveSecretChanges
    if kind == "slack":
        places = {field: (*form.words(field), *kept.get(field, ())) for field in ("include", "exclude")}
        options = SlackOptions(api_url=form["api_url"] or None, join=bool(form["join"]), **places)
        secrets = SlackSecretChanges(**{field: form[field] for field in SlackSecretChanges.model_fields})
        choices |= {field: bool(form[field]) for field in ("everyone", "allow_unmatched")}
        choices["remove_secrets"] = [field for field in ("app_token", "signing_secret") if form[f"remove_{field}"]]
    else:
        places = {field: (*form.lines(field), *kept.get(field, ())) for field in ("drives", "folders")}
        optional = {field: form[field] or None for field in ("api_url", "subject", "domain")}
        options = DriveOptions.model_validate({"my_drives": form.words("my_drives"), **places, **optional})
        secrets = DriveSecretChanges(key=form["key_file"] or form["key"])
    return connect(admin, name, options, secrets, **choices)


def _show_form(
    request: Request,
    admin: AdminContext,
    kind: Kind,
    known: Source | None,
    form: FormFields,
    error: Exception | None = None,
) -> Response:
    return show(
        request,
        f"connect_{kind}",
        error=error,
        kind=kind,
        form=form,
        known=known and {"id": known.id, "name": known.name, "location": known.location},
        withheld=sum(map(len, source_settings.withheld_places(admin, known).values())) if known else 0,
        teams=list(sources.teams(admin.db)),
        groups=people_picker.groups(admin, form),
        roots=admin.settings.roots,
        other_servers=bool(admin.settings.api_urls),
        manifest=manifest(),
    )


def _kind(source: Source) -> Kind:
    if source.kind == "uploads":
        raise UsageError(f"Documents are pushed to {source.name}, so it has no settings.")
    return "slack" if source.kind == "slack" else "drive" if source.kind == "drive" else "folder"
