"""What reading and following share."""

from dataclasses import dataclass

from connectors.slack.live.api.client import Client
from connectors.slack.live.api.identity import Identity
from connectors.slack.live.channel_filter import ChannelFilter
from connectors.slack.live.directory_cache import DirectoryCache
from schema.source_options import SlackOptions


@dataclass(frozen=True, kw_only=True)
class Session:
    choice: ChannelFilter
    client: Client
    identity: Identity
    roster: DirectoryCache

    @property
    def options(self) -> SlackOptions:
        return self.choice.options
