"""Checks the channels that an admin names for a Slack source against those that its bot can see."""

from dataclasses import dataclass

from connectors.slack.live.channel_filter import normalize_name
from schema.errors import SourceError, UsageError
from schema.progress import Progress
from schema.source_options import Finding, SlackOptions, SlackSecrets
from store.acl.access import Reader
from store.db import Connection
from store.raw.source_items import StoredItems
from store.sources.sources import Source

_NO_SOURCE = 0


@dataclass(frozen=True)
class ChannelCheck:
    findings: list[Finding]
    cursor: str | None  # remembers the channels that matched, so that a rename before the next sync changes nothing


def check(
    db: Connection,
    known: Source | None,
    options: SlackOptions,
    secrets: SlackSecrets,
    viewer: Reader | None,
    progress: Progress,
    *,
    allow_unmatched: bool,
) -> ChannelCheck:
    """Refuses a new entry that matches no channel. Private channels that the `viewer` is not in do not count."""
    if not (options.include or options.exclude):
        return ChannelCheck([], None)
    from connectors.slack.live.connector import SlackWorkspace  # the SDK is slow to load

    addresses = None
    if viewer:
        addresses = [name.removeprefix("email:") for name in viewer.principals if name.startswith("email:")]
    stamps, cursor = (StoredItems(db, known.id), known.cursor) if known else (StoredItems(db, _NO_SOURCE), "")
    try:
        unmatched, cursor = SlackWorkspace(options, secrets, sleep=progress.sleep).match(stamps, cursor, addresses)
    except SourceError as error:
        raise UsageError(f"{error} Nothing was changed.") from None
    before = SlackOptions(**known.options) if known else SlackOptions()
    lists = ((options.exclude, before.exclude), (options.include, before.include))
    new = [
        entry
        for now, old in lists
        for entry in now
        if entry in unmatched and normalize_name(entry) not in map(normalize_name, old)
    ]
    if not new:
        return ChannelCheck([], cursor)
    who = "both you and the bot" if viewer else "the bot"
    problem = f"No channel that {who} can see matches {', '.join(map(repr, new))}."
    if not allow_unmatched:
        raise UsageError(
            f"{problem} Check the spelling, and give each channel as an entry of its own. If you mean a private "
            "channel or one that does not exist yet, allow unmatched names (--allow-unmatched). Nothing was changed."
        )
    return ChannelCheck([Finding(level="warning", text=f"{problem} Its spelling could not be checked.")], cursor)
