"""How far each channel has been read."""

import json
from dataclasses import dataclass, field

from connectors.slack.live.channel_filter import Matched


@dataclass(frozen=True, kw_only=True)
class ChannelProgress:
    facts: str = ""  # a digest of the channel's name and privacy
    backfilled: bool = False
    resume: str = ""  # the oldest ts that an unfinished scan has handled
    polled: int = 0  # what was posted before this time has been read, once the backfill is done
    scanned: int = 0  # when it was last read from end to end
    stored: bool = False  # whether it gave any item


@dataclass(frozen=True, kw_only=True)
class SlackCursor:
    tenant: str = ""
    marks: dict[str, ChannelProgress] = field(default_factory=dict)  # by channel id
    matched: Matched = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "SlackCursor":
        """Text that cannot be parsed gives an empty cursor, which costs only a rescan."""
        try:
            loaded = json.loads(text)
            marks = {key: ChannelProgress(**progress) for key, progress in loaded["channels"].items()}
            matched = {key: (name, entries) for key, (name, entries) in loaded.get("matched", {}).items()}
            return cls(tenant=loaded["tenant"], marks=marks, matched=matched)
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()

    def __str__(self) -> str:
        channels = {
            key: {name: value for name, value in vars(progress).items() if value}
            for key, progress in self.marks.items()
        }
        return json.dumps({"tenant": self.tenant, "channels": channels, "matched": self.matched}, separators=(",", ":"))
