"""What reading and following share."""

from dataclasses import dataclass

from connectors.slack.live.client import Client
from connectors.slack.live.identity import Identity
from connectors.slack.live.roster import Roster
from schema.connections import SlackOptions


@dataclass(frozen=True, kw_only=True)
class Session:
    options: SlackOptions
    client: Client
    identity: Identity
    roster: Roster
