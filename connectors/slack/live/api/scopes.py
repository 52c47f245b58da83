"""The scopes that the connector needs, each with what is lost without it."""

SCOPES = {
    "channels:read": "no channel can be listed, so nothing is read",
    "channels:history": "no public channel's messages can be read, so every sync fails",
    "channels:join": "the bot cannot join public channels, and must be invited to each",
    "groups:read": "private channels are not seen",
    "groups:history": "private channels' messages are not read",
    "users:read": "nobody is known, so nobody may read anything from this workspace",
    "users:read.email": "people cannot be matched to their sign-in, so they may read nothing from this workspace",
    "usergroups:read": "user groups cannot supply a team's members",
    "files:read": "attached files are not read",
}


def missing_scope(scope: str) -> str:
    return (
        f"the token lacks the scope {scope}: {SCOPES[scope]}. Add it under OAuth & Permissions, and reinstall the app"
    )
