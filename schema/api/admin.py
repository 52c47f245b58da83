"""The public JSON of administration and uploads. Fields may be added, never changed or removed."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from schema.settings import Address
from schema.source_options import DriveOptions, DriveSecretChanges, Finding, SlackOptions, SlackSecretChanges, Word

MAX_UPLOAD_BYTES, PREVIEW_ITEMS = 50 * 2**20, 1000


class Request(BaseModel):
    # A misspelt `readers` must not pass for none.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class PeopleSelection(Request):
    """A set of people, given by address, by group or as all employees."""

    readers: list[Word] = Field(default=[], description="Email addresses.")
    groups: list[Word] = Field(default=[], description="Slack user groups as @handle, and Google groups by address.")
    everyone: bool = Field(default=False, description="All employees.")


class _NewSource(Request):
    team: Word | None = Field(default=None, description="The team whose wiki it feeds. By default, `company`.")
    never_send: bool | None = Field(default=None, description="Never send its content to a model.")
    paused: bool = Field(default=False, description="Read nothing yet, so that it can be previewed first.")


class NewSlack(_NewSource):
    kind: Literal["slack"]
    name: Word
    options: SlackOptions = SlackOptions()
    secrets: SlackSecretChanges = SlackSecretChanges()
    remove_secrets: list[Literal["app_token", "signing_secret"]] = Field(
        default=[], description="Stored secrets to delete."
    )
    everyone: bool | None = Field(
        default=None, description="Open its public channels to all employees, even those outside the workspace."
    )
    allow_unmatched: bool = Field(default=False, description="Accept names that match no channel that you can see.")


class NewDrive(_NewSource):
    kind: Literal["drive"]
    name: Word
    options: DriveOptions = DriveOptions()
    secrets: DriveSecretChanges = DriveSecretChanges()


class NewFolder(_NewSource, PeopleSelection):
    kind: Literal["folder"]
    path: Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]+$")] = Field(
        description="A folder, file or Slack export on the server, inside an approved root."
    )


NewSource = Annotated[NewSlack | NewDrive | NewFolder, Field(discriminator="kind")]


class Findings(BaseModel):
    findings: list[Finding]


class Added(Findings):
    id: int
    name: str


class Skip(BaseModel):
    path: str = Field(description="Empty where it is about the whole source.")
    reason: str
    count: int = 1
    item: str | None = None
    missed: bool = Field(default=False, description="It should have been read, and is tried again.")
    partial: bool = Field(default=False, description="It was read, but for the part that the reason names.")
    held_back: bool = Field(default=False, description="Nobody reads it until an admin unhides `item`.")


class Passwords(Request):
    passwords: list[Annotated[str, Field(min_length=1, max_length=500)]] = Field(max_length=50, repr=False)


class Route(Request):
    place: Word = Field(description="A channel or Drive folder: its name or path, its id, or a pattern with *.")
    team: Word


class Routed(BaseModel):
    items: int = Field(description="How many stored items match, counting only those that you can read.")


class Members(PeopleSelection):
    owner: str | None = Field(
        default=None, description="Who gets its corrections. Empty for nobody; left out, it stays."
    )
    confirm: bool = Field(default=False, description="Apply it even if the team's repo loses something.")


class Loss(BaseModel):
    path: str
    items: int


class MemberChange(BaseModel):
    team: str
    applied: bool
    loses: list[Loss] = Field(description="What leaves the team's repo, because a new member cannot read it.")


class Group(BaseModel):
    principal: str
    name: str
    members: int


class Groups(BaseModel):
    groups: list[Group]


class Place(BaseModel):
    name: str
    files: int
    messages: int


class Flag(BaseModel):
    id: str
    path: str
    readers: str
    signs: list[Literal["pay", "health", "identity numbers"]]
    hidden: bool


class SourcePreview(BaseModel):
    complete: bool = Field(description="False if it stopped at the limit, or missed something.")
    places: list[Place]
    flagged: list[Flag] = Field(description="Widely shared files that look sensitive.")
    skipped: list[Skip]


class Hidden(BaseModel):
    id: str
    at: datetime
    path: str | None = Field(description="Null while no source has the item.")
    held_back: str | None = Field(default=None, description="Why it is held back. Null if an admin hid it.")


class HiddenItems(BaseModel):
    items: list[Hidden]


class Upload(PeopleSelection):
    """Unless readers are given, a new document is the sender's alone, and a known one keeps those it has."""

    name: Word = Field(description="A file name. Its extension decides the format.")
    id: Word | None = Field(default=None, description="Your own id for it, by default its name. Reusing it replaces.")
    team: Word = "company"
    url: Address | None = Field(default=None, description="Where citations lead. By default, the stored copy.")


class Push(Upload):
    text: str | None = Field(default=None, description="The content, for a text format.")
    base64: str | None = Field(default=None, description="The content, for any format.")


class StoredMember(BaseModel):
    id: str = Field(description="The item's id, as in citations.")
    name: str


class Stored(BaseModel):
    id: str = Field(description="The item's id, as in citations. For a zip or mailbox, it names all its members.")
    name: str
    team: str
    revision: int
    readers: list[str]
    members: list[StoredMember] = Field(default=[], description="The documents in a zip or mailbox.")
    skipped: list[Skip] = Field(default=[], description="What was left out of a zip or mailbox.")
