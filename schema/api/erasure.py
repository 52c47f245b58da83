"""The public JSON of erasure and legal holds. Fields may be added, never changed or removed."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from schema.api.admin import Request

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00]*$")]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=2, max_length=320, pattern=r"^[^\x00]*$")]
ErasureKind = Literal["erasure", "retention", "purge"]
INCOMPLETE = (
    "Without the audit grant, a search by author or words covers only what its reviewer can read. Private channels, "
    "restricted files, deleted items and earlier text may hold more. To complete the erasure, have someone with the "
    "grant repeat it, or run `bible erase` on the server."
)
_COMPLETE = "False if the search by author or words covered only what a reviewer without the audit grant can read."


class Target(Request):
    """Exactly one of these."""

    items: list[Text] = Field(default=[], description="Ids, or links to the originals or to their screens.")
    source: Text | None = Field(default=None, description="All that a source ever held, even a removed one.")
    author: Text | None = Field(default=None, description="All that a person wrote, by their address or name.")
    mentions: list[Phrase] = Field(default=[], description="All that holds any of these as whole words, in any case.")

    @model_validator(mode="after")
    def _one(self) -> Self:
        if sum(map(bool, (self.items, self.source, self.author, self.mentions))) != 1:
            raise ValueError("name exactly one of: items, a source, an author, or mentions")
        return self

    def __str__(self) -> str:
        ((field, given),) = ((name, value) for name, value in self if value)
        return f"{field} {given if isinstance(given, str) else ', '.join(given)}"


class Matched(BaseModel):
    id: str
    kind: str
    path: str
    author: str | None
    url: str | None
    revisions: int
    deleted: bool = Field(description="It is gone from the wiki already, but not from the raw store.")
    holds: list[int] = Field(description="The legal holds that cover it.")
    excerpts: list[str] = Field(description="For mentions, the lines of any revision that hold one.")


class ErasurePreview(BaseModel):
    total: int
    held: int
    items: list[Matched] = Field(description="The first of them.")
    repos: list[str] = Field(description="The teams whose git history would be rewritten.")
    written: dict[str, int] = Field(description="For an author: their questions, corrections and so on, by kind.")
    complete: bool = Field(description=_COMPLETE)
    confirm: str = Field(description="Send this back to erase exactly these items.")


class Order(Request):
    target: Target
    reason: Text
    confirm: Text = Field(description="From the preview.")


class Purge(Request):
    item: Text = Field(description="An id or a link.")
    reason: Text


class Rewrite(BaseModel):
    team: str
    commits: int = Field(description="How many were rewritten.")
    refs: list[str] = Field(description="Refs that were deleted. One that names a commit is rewritten instead.")
    versions: int = Field(default=0, description="How many versions of files were removed.")
    hand_edits: list[str] = Field(
        default=[], description="Branches, tags and stashes that lost a file changed by hand."
    )


class Receipt(BaseModel):
    id: int
    kind: ErasureKind
    at: datetime
    actor: str
    reason: str
    audit_hash: str = Field(description="Of its entry in the audit chain.")
    finished_at: datetime | None = Field(description="Null while pages and repos wait for the next compile.")
    complete: bool = Field(description=_COMPLETE)
    removed: dict[str, int]
    repos: list[Rewrite]
    copies: list[str] = Field(
        description="Other items with the very same content, which stay, as far as you can read them."
    )
    not_reached: list[str]


class Receipts(BaseModel):
    erasures: list[Receipt]


class NewHold(Request):
    target: Target
    reason: Text


class Hold(NewHold):
    id: int
    placed_by: str
    placed_at: datetime


class Holds(BaseModel):
    holds: list[Hold]


class Retention(Request):
    days: int | None = Field(ge=1, le=36_500, description="Null keeps everything.")
