"""Slack's events by HTTP. Their signature stands in for a token."""

import json
from collections.abc import Mapping

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from connectors.slack.live.events import is_signed
from jobs import inbox, origins
from schema.errors import SourceError, UsageError
from store import sources
from store.database import Store

router = APIRouter(tags=["slack"])


@router.post("/slack/events/{source}")
async def events(source: str, request: Request) -> dict[str, str]:
    """The Events API's request URL, for a workspace that was added with its signing secret."""
    return await run_in_threadpool(_receive, request.app.state.store, source, await request.body(), request.headers)


def _receive(store: Store, name: str, body: bytes, headers: Mapping[str, str]) -> dict[str, str]:
    with store.reading() as db:
        source = next((each for each in sources.active(db) if each.name == name and each.kind == "slack"), None)
    try:
        secret = source and origins.slack_access(store.settings, source)[1].signing_secret
    except SourceError:
        secret = None
    if not source or not secret or not is_signed(secret, body, headers):
        raise HTTPException(401, "The request is not signed with the signing secret of a Slack source of that name.")
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UsageError("The body is not a JSON object.")
    if payload.get("type") == "url_verification":
        return {"challenge": str(payload.get("challenge", ""))}
    inbox.receive(store, source.id, payload)
    return {}
