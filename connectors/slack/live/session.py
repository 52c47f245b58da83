"""What reading and following share."""

from dataclasses import dataclass

from connectors.slack.live.choice import Choice
from connectors.slack.live.client import Client
from connectors.slack.live.identity import Identity
from connectors.slack.live.roster import Roster
from schema.connections import SlackOptions


@dataclass(frozen=True, kw_only=True)
class Session:
    choice: Choice
    client: Client
    identity: Identity
    roster: Roster

    @property
    def options(self) -> SlackOptions:
        return self.choice.options
