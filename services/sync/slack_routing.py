"""Decides which sources a payload from Slack is for. An app gets all its workspaces' payloads on any connection."""

from collections.abc import Sequence

from slack_bolt.request.internals import extract_team_id

from connectors.slack.directory import PROVIDER
from connectors.slack.fields import Record, array, record, records, string
from connectors.slack.live.events.payloads import Payload, channels_of, event_of, is_for, kind_of, user_of
from connectors.slack.live.sync.cursor import SlackCursor
from schema.events import account_principal
from services.sync import slack_events
from store.db import Connection
from store.db.database import Store
from store.people import directory
from store.sources import sources
from store.sources.sources import Source


def workspaces(store: Store) -> list[Source]:
    """The Slack sources, including paused ones, whose revocations still count."""
    with store.reading() as db:
        return [source for source in sources.active(db) if source.kind == "slack"]


def deliver(store: Store, candidates: Sequence[Source], payload: Payload) -> None:
    """Hands an event to each candidate that it concerns. Once this returns, the event may be acknowledged."""
    if not event_of(payload):
        return
    with store.reading() as db:
        addressed = [(source, own) for source in candidates if (own := _addressed(db, source, payload))]
    for source, own in addressed:
        slack_events.receive(store, source.id, own)


def installed_in(candidates: Sequence[Source], payload: Payload) -> Source | None:
    """The first candidate that reads the workspace which the payload is addressed to."""
    try:
        # Not simply `team_id`, which in a shared channel may be another organisation's.
        team = string(extract_team_id(dict(payload)))
    except (AttributeError, LookupError, TypeError):
        return None
    return next((source for source in candidates if team and _tenant(source) == team), None)


def answering_source(store: Store, via: Source, candidates: Sequence[Source], payload: Payload) -> Source:
    """The source whose bot answers a question, command or click that arrived on the connection or URL of `via`."""
    installed, event = installed_in([via, *candidates], payload) or via, event_of(payload)
    on_grid = any(authorization.get("enterprise_id") for authorization in records(payload.get("authorizations")))
    if not on_grid or not candidates[1:] or not (user := user_of(event)):
        return installed
    # On Grid, Slack may list the installation of a workspace that the asker is not in.
    with store.reading() as db:
        return next((source for source in (installed, *candidates) if _knows(db, _tenant(source), user)), installed)


def _addressed(db: Connection, source: Source, payload: Payload) -> Payload | None:
    """The payload as this source should get it, or None if it does not concern the source."""
    cursor = SlackCursor.parse(source.cursor)
    # Until its first sync has begun, only the connector can tell which workspace a source reads.
    if not cursor.tenant or is_for(payload, cursor.tenant):
        return payload
    event = event_of(payload)
    if cursor.marks.keys().isdisjoint(channels_of(event)) and not _is_colleague(db, cursor.tenant, event):
        return None
    # Slack sends an event once and lists one installation, however many can see its channel or its person.
    return {**payload, "authorizations": [*records(payload.get("authorizations")), {"team_id": cursor.tenant}]}


def _is_colleague(db: Connection, tenant: str, event: Record) -> bool:
    """Whether the event changes an account that this workspace shares with others on Grid."""
    user = record(event.get("user"))
    shared = record(user.get("enterprise_user"))
    # Someone who is removed from one workspace is reported as deleted there, and stays in their others.
    if kind_of(event) != "user_change" or not shared or (user.get("deleted") and tenant in array(shared.get("teams"))):
        return False
    return _knows(db, tenant, user_of(event))


def _knows(db: Connection, tenant: str, user: str) -> bool:
    return directory.account(db, account_principal(PROVIDER, tenant, user)) is not None


def _tenant(source: Source) -> str:
    return SlackCursor.parse(source.cursor).tenant
