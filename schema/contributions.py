"""What a person or bot contributed to a document or conversation, for the pages of people and channels."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from schema.derived import Claim, Evidence

# In chat: all of one author's messages, their answer to a question, or the channel's purpose. The others are of files.
ContributionKind = Literal["messages", "answer", "purpose", "owner", "author", "sender"]
VERBS = {"owner": "Owns", "author": "Wrote", "sender": "Sent"}


@dataclass(frozen=True, kw_only=True)
class AnsweredQuestion:
    question: Evidence
    replies: tuple[Claim, ...]  # by one person
    opening: Evidence | None = None  # of the thread, if the question was asked within it


@dataclass(frozen=True, kw_only=True)
class Contribution:
    kind: ContributionKind
    # A Slack account's principal, `email:ADDRESS`, or `name:KEY` if a source gives only a name. None for a bot.
    account: str | None
    name: str
    weight: int = 0  # how much of their work it shows
    parsed_texts: tuple[int, ...]
    item: str  # the first of those
    path: str  # of the file, or the channel's name
    origin: str | None = None  # the channel's id
    ts: str | None = None
    day: date | None = None
    evidence: Evidence | None = None
    answered: AnsweredQuestion | None = None


def name_account(key: str) -> str:
    return f"name:{key}"


def stale_key(identifier: str) -> str:
    """The key that marks pages as stale when something of an account or a channel changes."""
    return f"@{identifier}"


def identifiers(stale: Iterable[str]) -> set[str]:
    """The accounts and channels that these keys name."""
    return {key[1:] for key in stale if key.startswith("@")}
