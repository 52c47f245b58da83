"""The options and credentials of Slack and Drive sources. Options are stored as they are, credentials encrypted."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from schema.settings import Address

Word = Annotated[str, Field(min_length=1, max_length=320, pattern=r"^[^\x00-\x1f\x7f]+$")]
Lowered = Annotated[Word, AfterValidator(str.lower)]
Secret = Annotated[str, Field(min_length=1, max_length=20_000)]
SecretOrBlank = Annotated[str, Field(max_length=20_000)] | None


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class SlackOptions(_Strict):
    api_url: Address | None = Field(default=None, description="For GovSlack, proxies and tests.")
    include: tuple[Word, ...] = Field(default=(), description="Channel names, ids or patterns like eng-*. None: all.")
    exclude: tuple[Word, ...] = Field(default=(), description="The same. It wins over `include`.")
    join: bool = Field(default=True, description="Whether the bot joins the public channels that it is to read.")


class SlackSecretChanges(_Strict):
    """One that is blank or left out keeps what is stored."""

    token: SecretOrBlank = Field(default=None, repr=False, description="The bot token. A new source needs it.")
    app_token: SecretOrBlank = Field(default=None, repr=False, description="An app-level token, for Socket Mode.")
    signing_secret: SecretOrBlank = Field(default=None, repr=False, description="For events by signed HTTP.")


class SlackSecrets(SlackSecretChanges):
    token: Secret = Field(repr=False)


class DriveOptions(_Strict):
    """With none of `my_drives`, `drives` and `folders`, all that the account can see is read."""

    api_url: Address | None = Field(default=None, description="For proxies and tests.")
    subject: Lowered | None = Field(default=None, description="The user to act as, under domain-wide delegation.")
    domain: Lowered | None = Field(default=None, description="The company's domain. By default, the subject's.")
    my_drives: tuple[Lowered, ...] = Field(default=(), description="Users whose My Drive is read. Needs delegation.")
    drives: tuple[Word, ...] = Field(default=(), description="Shared drives, by id or name.")
    folders: tuple[Word, ...] = Field(default=(), description="Folders, by id or link.")

    @property
    def home_domain(self) -> str | None:
        return self.domain or (self.subject.rpartition("@")[2] if self.subject else None)


class DriveSecretChanges(_Strict):
    """A key that is blank or left out keeps what is stored."""

    key: SecretOrBlank = Field(default=None, repr=False, description="The text of the service account's JSON key.")


class DriveSecrets(DriveSecretChanges):
    key: Secret = Field(repr=False)


class Finding(BaseModel):
    """One result of testing a connection. With a `failure` nothing can be read; with a `warning`, not everything."""

    level: Literal["ok", "warning", "failure"]
    text: str
