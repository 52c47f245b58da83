"""The audit log as it is shown, and checkpoints of the two hash chains."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

from schema.api.admin import Request
from schema.api.erasure import Text
from schema.api.responses import Blank

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
TextState = Literal["none", "shown", "restricted", "deleted"]


class ItemQuery(BaseModel):
    source: Annotated[Text | None, Blank] = Field(default=None, description="A name or an id, even if removed.")
    item: Annotated[Text | None, Blank] = Field(default=None, description="An item's id, even if erased.")


class AuditQuery(ItemQuery):
    person: Annotated[Text | None, Blank] = Field(default=None, description="Who acted, or whose account it was.")
    action: Annotated[Text | None, Blank] = Field(default=None, description="As `page.read`, or `page` for all such.")
    since: Annotated[date | None, Blank] = Field(default=None, description="The first day, in UTC.")
    until: Annotated[date | None, Blank] = Field(default=None, description="The last day.")


class PagedAuditQuery(AuditQuery):
    cursor: int | None = Field(default=None, ge=1, lt=2**63, description="The last reply's `next_cursor`.")
    limit: int = Field(default=100, ge=1, le=1000)


class Shown(BaseModel):
    item: str
    revision: int
    name: str = Field(description="Or `[restricted]`, or `[erased]`.")


class Entry(BaseModel):
    id: int
    at: datetime
    actor: str
    action: str
    text: str | None = Field(description="The question, the query or the page's title.")
    text_state: TextState
    shown: list[Shown]
    details: dict[str, str | int | list[str] | list[int]]
    hash: str


class Entries(BaseModel):
    entries: list[Entry] = Field(description="The newest first.")
    next_cursor: int | None


class Use(BaseModel):
    team: str
    slug: str | None = Field(description="Null if it is restricted.")
    title: str


class Uses(BaseModel):
    pages: list[Use]
    saved_answers: list[Use]
    answers: Entries = Field(description="The log has the rest, for the action `question` and this cursor.")
    exports: Entries = Field(description="The same, for the action `export`.")


class Tip(Request):
    position: int = Field(ge=0, lt=2**63)
    hash: Hash


class Checkpoint(Request):
    at: AwareDatetime
    revisions: Tip
    audit: Tip
    public_key: Hash = Field(description="Ed25519, in hex.")
    signature: str = Field(pattern=r"^[0-9a-f]{128}$")
