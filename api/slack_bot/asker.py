"""Who is asking, and who else would see the answer."""

from dataclasses import dataclass

from api.slack_bot.slack_calls import Workspace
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
    "I cannot tell yet what you may read. Try again after the next sync. "
    "If this lasts, ask an admin whether I can see the email address of your Slack account."
)


@dataclass(frozen=True, kw_only=True)
class Asker:
    user: str
    principal: str
    reader: Reader  # always with an email: one without would count as the server's shell


def asker(store: Store, slack: Workspace, user: str) -> Asker | None:
    """None for those who are told nothing at all. Raises ForbiddenError for a colleague who cannot be matched."""
    principal = slack.principal(user)
    with store.reading() as db:
        reader = access.account_reader(db, principal)
    if reader and reader.standing == "deactivated":
        return None
    employed = reader is not None and reader.standing == "employee"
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


def aloud(store: Store, slack: Workspace, who: Asker, channel: str) -> Reader | None:
    """The reader for a reply in this channel, or None if there must be no such reply."""
    try:
        facts = record(slack.client.call("conversations.info", channel=channel).get("channel"))
        if "is_private" not in facts or any(flag(facts.get(name)) for name in _SHARED):
            return None
        members = _people(store, slack, channel)
    except (CallError, SourceError):
        return None
    if who.principal not in members:  # then the list is not the whole truth
        return None
    with store.reading() as db:
        return access.before(db, who.reader, members, public=not flag(facts["is_private"]))


def _people(store: Store, slack: Workspace, channel: str) -> list[str]:
    method = "conversations.members"
    users = {
        string(each) for page in slack.client.pages(method, channel=channel) for each in listed(page, "members", method)
    }
    members = {slack.principal(user): user for user in users - {slack.identity.user}}
    with store.reading() as db:
        known = bot_requests.account_names(db, members)
    # No sync stores a bot, so only the unknown can be one.
    return [each for each, user in members.items() if each in known or not _is_bot(slack.user(user))]


def _is_bot(profile: Record) -> bool:
    return profile.get("id") == "USLACKBOT" or flag(profile.get("is_bot")) or flag(profile.get("is_workflow_bot"))


def _is_ours(slack: Workspace, profile: Record) -> bool:
    if flag(profile.get("is_stranger")) or flag(profile.get("is_external")):
        return False
    # On Enterprise Grid, a colleague may belong to another workspace.
    organisation = slack.identity.organisation
    return profile.get("team_id") == slack.identity.tenant or organisation_of(profile) == organisation != ""
