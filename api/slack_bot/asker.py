"""Works out who is asking, and who else would see the answer."""

from dataclasses import dataclass

from api.slack_bot.slack_calls import BotClient
from connectors.slack.directory import organisation_of
from connectors.slack.fields import Record, flag, record, string
from connectors.slack.live.api.client import listed
from connectors.slack.live.api.retries import CallError
from schema.errors import ForbiddenError, SourceError
from store.acl import access
from store.acl.access import Reader
from store.answers import bot_requests
from store.db.database import Store

_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared", "pending_shared")
_UNMATCHED = (
    "I cannot tell yet which sources you may read. Please try again after my next sync with Slack. "
    "If this keeps happening, ask an admin to check that I can see the email address of your Slack account."
)


@dataclass(frozen=True, kw_only=True)
class Asker:
    user: str
    principal: str
    reader: Reader  # always with an email: one without would count as the server's shell


def identify(store: Store, slack: BotClient, user: str) -> Asker | None:
    """Identifies a Slack user. Returns None for bots, outsiders and deactivated people, who get no reply at all.

    Raises ForbiddenError for a colleague whose account cannot be matched to a person.
    """
    principal = slack.principal(user)
    with store.reading() as db:
        reader = access.account_reader(db, principal)
    if reader and reader.status == "deactivated":
        return None
    employed = reader is not None and reader.status == "employee"
    try:
        profile = slack.user(user)
    except CallError as error:
        # Outsiders are stored as guests, so only Slack can tell the two apart.
        if not (employed and error.transient):
            raise
    else:
        if _is_bot(profile) or flag(profile.get("deleted")) or not _is_ours(slack, profile):
            return None
        if employed and (flag(profile.get("is_restricted")) or flag(profile.get("is_ultra_restricted"))):
            raise ForbiddenError(_UNMATCHED)
    if reader is None or not reader.email:
        raise ForbiddenError(_UNMATCHED)
    return Asker(user=user, principal=principal, reader=reader)


def channel_reader(store: Store, slack: BotClient, who: Asker, channel: str) -> Reader | None:
    """A reader who sees only what everyone in the channel may see, or None if the bot must not reply there."""
    try:
        facts = record(slack.client.call("conversations.info", channel=channel).get("channel"))
        if "is_private" not in facts or any(flag(facts.get(name)) for name in _SHARED):
            return None
        members = _people(store, slack, channel)
    except (CallError, SourceError):
        return None
    if who.principal not in members:  # so the list of members must be incomplete
        return None
    with store.reading() as db:
        return access.reader_for_listeners(db, who.reader, members, public=not flag(facts["is_private"]))


def _people(store: Store, slack: BotClient, channel: str) -> list[str]:
    method = "conversations.members"
    users = {
        string(member)
        for page in slack.client.pages(method, channel=channel)
        for member in listed(page, "members", method)
    }
    members = {slack.principal(user): user for user in users - {slack.identity.user}}
    with store.reading() as db:
        known = bot_requests.account_names(db, members)
    # Syncs never store bots, so only an unknown account can be one.
    return [principal for principal, user in members.items() if principal in known or not _is_bot(slack.user(user))]


def _is_bot(profile: Record) -> bool:
    return profile.get("id") == "USLACKBOT" or flag(profile.get("is_bot")) or flag(profile.get("is_workflow_bot"))


def _is_ours(slack: BotClient, profile: Record) -> bool:
    if flag(profile.get("is_stranger")) or flag(profile.get("is_external")):
        return False
    # On Enterprise Grid, a colleague may belong to another workspace.
    organisation = slack.identity.organisation
    return profile.get("team_id") == slack.identity.tenant or organisation_of(profile) == organisation != ""
