"""The Slack app's manifest: the connector's, plus the scopes, events and command that the bot needs."""

import yaml

from connectors.slack.live import manifest as connector_manifest

SCOPES = ("app_mentions:read", "chat:write", "commands", "im:history")
EVENTS = ("app_mention", "message.im")
_COMMAND = {
    "command": "/bible",
    "description": "Ask a question. Only you see the answer.",
    "usage_hint": "How do I claim expenses?",
    "should_escape": True,
}


def manifest() -> str:
    text = connector_manifest.manifest()
    app = yaml.safe_load(text)
    app["display_information"]["description"] = "Answers questions from your company's own sources, and cites them."
    app["features"]["app_home"] = {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False}
    app["features"]["slash_commands"] = [_COMMAND]
    app["settings"]["interactivity"] = {"is_enabled": True}
    scopes, events = app["oauth_config"]["scopes"], app["settings"]["event_subscriptions"]
    scopes["bot"] = sorted({*scopes["bot"], *SCOPES})
    events["bot_events"] = sorted({*events["bot_events"], *EVENTS})
    comments = [line for line in text.splitlines() if line.startswith("#")]
    return "\n".join([*comments, yaml.safe_dump(app, sort_keys=False)])
