"""The state that syncs and event handling share for one workspace."""

from dataclasses import dataclass

from connectors.slack.live.api.client import SlackClient
from connectors.slack.live.api.identity import TokenIdentity
from connectors.slack.live.channel_filter import ChannelFilter
from connectors.slack.live.directory_cache import DirectoryCache
from schema.source_options import SlackOptions


@dataclass(frozen=True, kw_only=True)
class Session:
    channel_filter: ChannelFilter
    client: SlackClient
    identity: TokenIdentity
    directory: DirectoryCache

    @property
    def options(self) -> SlackOptions:
        return self.channel_filter.options
