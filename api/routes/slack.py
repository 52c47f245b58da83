"""Slack's events, commands and clicks by HTTP. Their signature stands in for a token."""

import json
from collections.abc import Mapping
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from api.bot.bots import Bots
from connectors.slack.fields import Record
from connectors.slack.live.events import is_signed
from jobs import origins
from schema.errors import SourceError, UsageError
from store import restored, sources
from store.database import Store

router = APIRouter(tags=["slack"])


@router.post("/slack/events/{source}")
async def events(source: str, request: Request) -> Response:
    """The request URL for events, commands and interactivity, of a workspace added with its signing secret."""
    state = request.app.state
    return await run_in_threadpool(_receive, state.store, state.bots, source, await request.body(), request.headers)


def _receive(store: Store, bots: Bots, name: str, body: bytes, headers: Mapping[str, str]) -> Response:
    with store.reading() as db:
        source = next((each for each in sources.active(db) if each.name == name and each.kind == "slack"), None)
        is_paused = restored.state(db) is not None
    try:
        secret = source and origins.slack_access(store.settings, source)[1].signing_secret
    except SourceError:
        secret = None
    if not source or not secret or not is_signed(secret, body, headers):
        raise HTTPException(401, "The request is not signed with the signing secret of a Slack source of that name.")
    payload = _payload(body, headers)
    if payload.get("type") == "url_verification":
        return JSONResponse({"challenge": str(payload.get("challenge", ""))})
    if is_paused:
        raise HTTPException(503, f"{restored.NOTICE} {restored.REMEDY}")
    bots.of(source).receive(payload)
    # Slack would show any body as the reply to a command.
    return Response()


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
