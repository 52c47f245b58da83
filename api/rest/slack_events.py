"""Receives Slack's events, commands and button clicks by HTTP. Slack's signature takes the place of a token."""

import json
from collections.abc import Mapping
from typing import NoReturn
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from api.slack_bot.bots import Bots
from connectors.slack.fields import Record
from connectors.slack.live.events.payloads import is_signed
from schema.errors import SourceError, UsageError
from schema.source_options import SlackSecrets
from services.sources import connector_factory
from services.sync import slack_routing
from store.backup import restored_copy
from store.db.database import Store
from store.sources import sources
from store.sources.sources import Source

router = APIRouter(tags=["slack"])


@router.post("/slack/events/{source}")
async def events(source: str, request: Request) -> Response:
    """Receives the events, commands and button clicks of a Slack workspace that was added with its signing secret."""
    state = request.app.state
    return await run_in_threadpool(_receive, state.store, state.bots, source, await request.body(), request.headers)


def _receive(store: Store, bots: Bots, name: str, body: bytes, headers: Mapping[str, str]) -> Response:
    workspaces = slack_routing.workspaces(store)
    source = next((source for source in workspaces if source.name == name), None)
    secrets = source and _secrets(store, source)
    if not source or not secrets or not secrets.signing_secret or not is_signed(secrets.signing_secret, body, headers):
        raise HTTPException(401, "The request is not signed with the signing secret of a Slack source of that name.")
    payload = _payload(body, headers)
    if payload.get("type") == "url_verification":
        return JSONResponse({"challenge": str(payload.get("challenge", ""))})
    with store.reading() as db:
        if restored_copy.state(db):
            raise HTTPException(503, f"{restored_copy.NOTICE} {restored_copy.REMEDY}")
    # An app has one request URL for all its workspaces. Its signature is not valid for another app's workspaces.
    siblings = [other for other in workspaces if other is source or _is_same_app(secrets, _secrets(store, other))]
    intended = slack_routing.installed_in(workspaces, payload)
    if intended and not slack_routing.installed_in(siblings, payload):
        _refuse(store, intended, source)
    bots.receive(source, siblings, payload)
    # Slack would show any body as the reply to a command.
    return Response()


def _secrets(store: Store, source: Source) -> SlackSecrets | None:
    try:
        return connector_factory.slack_settings(store.settings, source)[1]
    except SourceError:
        return None


def _is_same_app(secrets: SlackSecrets, other: SlackSecrets | None) -> bool:
    if other is None:
        return False
    return secrets.signing_secret == other.signing_secret or (
        bool(secrets.app_token) and secrets.app_token == other.app_token
    )


def _refuse(store: Store, intended: Source, via: Source) -> NoReturn:
    problem = (
        f"Slack sends this workspace's events to the URL of the source {via.name}. "
        "If both use one Slack app, give this source that app's signing secret too."
    )
    with store.writing() as db:
        sources.set_listener_error(db, intended.id, problem)
    raise HTTPException(401, "The request is for a workspace whose source has another signing secret, or none.")


def _payload(body: bytes, headers: Mapping[str, str]) -> Record:
    try:
        if headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
            form = dict(parse_qsl(body.decode()))
            payload = json.loads(form["payload"]) if "payload" in form else form
        else:
            payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UsageError("The body is neither a JSON object nor a form.")
    return payload
