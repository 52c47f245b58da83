"""One Slack app that is installed in two workspaces, each with a stand-in and a token of its own."""

import itertools

from tests.fakes.slack.bot_server import BotServer


class OtherWorkspace(BotServer):
    def __init__(self):
        super().__init__()
        self.team = self.users["UBOT"]["team_id"] = "T0LABS"
        self._numbers = itertools.count(500_000)  # Slack's ids differ between workspaces


def kind_of(payload):
    return "events_api" if "event" in payload else "slash_commands" if "command" in payload else "interactive"


def share_channel(host, guest, channel):
    """Both workspaces then see one channel, under one id."""
    guest.rooms[channel] = host.rooms[channel]
    for member in host.rooms[channel].members:
        guest.users.setdefault(member, host.users[member])
