"""The lines of the ledger's file. They hold only ids and salted hashes, and every later version must read them."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
ItemId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
# These actions have no entry in the audit log. All others are named as they are there.
TOKENS_ENDED, CONTENTS_BLOCKED, HELD_BACK = "tokens.end", "contents.bar", "item.hold_back"
# The value of an erasure from before there was a ledger.
TERMS_UNKNOWN = "terms unknown"


class LedgerHeader(BaseModel):
    ledger: Literal[1] = 1  # the format
    installation: Digest


class HashedPhrase(BaseModel, frozen=True):
    """Words that the ledger keeps only as a hash. Their length lets a replay find them again in a text."""

    digest: Digest
    length: int = Field(ge=1)


class LedgerEntry(BaseModel):
    id: Digest  # the hash of its audit entry, which unlike a serial number is not used again after a restore
    at: AwareDatetime
    action: str
    subject: Digest | None = None  # the setting that it changes; a later entry on the same setting overrules it
    source: Digest | None = None  # its `ledger_id`, which stays with it when it is moved
    location: Digest | None = None  # where the source or the file was then
    team: Digest | None = None
    items: list[ItemId] = []
    barred: list[ItemId] = []
    hashes: list[Digest] = []  # of addresses, readers, tokens or contents, depending on the action
    phrases: list[HashedPhrase] = []
    value: str | int | None = None  # a role, a number of days, a kind of target: never anything that was typed
