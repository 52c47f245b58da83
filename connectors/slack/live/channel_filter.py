"""Which channels the admin chose to read."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from connectors.slack.directory import Channel
from schema.source_options import SlackOptions

# By channel id: its last name, and the entries of `include` and `exclude` that have matched it.
Matched = Mapping[str, tuple[str, list[str]]]


@dataclass(frozen=True)
class ChannelFilter:
    """An entry that has matched a channel still matches after a rename, for as long as it stays in the options."""

    options: SlackOptions
    matched: Matched = field(default_factory=dict)

    def includes(self, channel: Channel) -> bool:
        include, exclude = self.options.include, self.options.exclude
        return (not include or self.matches(channel, include)) and not self.matches(channel, exclude)

    def matches(self, channel: Channel, entries: Iterable[str]) -> bool:
        earlier = self.matched.get(channel.id, ("", []))[1]
        # An id is never matched as a pattern, or c* would take every channel.
        return any(
            entry in earlier or entry == channel.id.casefold() or fnmatchcase(normalize_name(channel.name), entry)
            for entry in map(normalize_name, entries)
        )

    def remembering(self, channels: Collection[Channel]) -> "ChannelFilter":
        """A copy of the filter that remembers which entries match these channels now."""
        # A channel that is renamed out of an included pattern is meant to be left.
        exact = (entry for entry in self.options.include if not re.search(r"[*?\[]", entry))
        lasting = {*map(normalize_name, self.options.exclude), *map(normalize_name, exact)}
        matched = {key: (name, sorted(lasting.intersection(entries))) for key, (name, entries) in self.matched.items()}
        # Slack gives a channel a new id when it is shared with another organisation.
        present = {channel.id for channel in channels}
        vanished = {name: entries for key, (name, entries) in matched.items() if key not in present}
        for channel in channels:
            entries = {entry for entry in lasting if self.matches(channel, [entry])}
            matched[channel.id] = (channel.name, sorted(entries.union(vanished.get(channel.name, ()))))
        return replace(self, matched={key: found for key, found in matched.items() if found[1]})

    def unmatched(self, entries: Iterable[str], channels: Collection[Channel]) -> list[str]:
        return [entry for entry in entries if not any(self.matches(channel, [entry]) for channel in channels)]


def normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().removeprefix("#").strip()).casefold()
