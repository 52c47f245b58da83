"""Finds out which workspace and user a token belongs to."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from connectors.slack.fields import one_line, string
from connectors.slack.live.api.client import SlackClient
from connectors.slack.live.api.retries import CallError


@dataclass(frozen=True, kw_only=True)
class TokenIdentity:
    tenant: str
    team: str  # the workspace's name
    organisation: str  # on Enterprise Grid
    host: str  # where permalinks point
    user: str
    bot: str
    personal: bool  # a user token, which sees what its owner sees


def identify(client: SlackClient) -> TokenIdentity:
    """Asks Slack about the client's token. Raises SourceError."""
    try:
        reply = client.call("auth.test")
        if not (tenant := string(reply.get("team_id"))):
            raise CallError("auth.test", "not_a_workspace_token")
    except CallError as error:
        raise client.failure(error) from None
    return TokenIdentity(
        tenant=tenant,
        team=one_line(reply.get("team"), tenant),
        organisation=string(reply.get("enterprise_id")),
        host=urlsplit(string(reply.get("url"))).netloc or "slack.com",
        user=string(reply.get("user_id")),
        bot=string(reply.get("bot_id")),
        personal=client.token.removeprefix("xoxe.").startswith("xoxp-"),
    )
