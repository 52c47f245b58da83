"""Every setting, read from the environment in this one place."""

import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from schema.errors import UsageError

APP = "company-bible"
Address = Annotated[str, Field(pattern=r"^https?://[^\s/]+(/\S*)?$")]
Seconds = Annotated[float, Field(gt=0, le=1e9)]


def _default_cache() -> Path:
    # Under root, Postgres runs as another user, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache" if sys.platform == "linux" else "/Library/Caches") / APP
    return platformdirs.user_cache_path(APP)


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """One model at one OpenAI-compatible server. Prices are per million tokens."""

    model: str
    url: str
    key: str | None = field(default=None, repr=False)
    timeout: float = 120
    context: int = 128_000
    max_output: int = 16_384
    temperature: float = 0
    reasoning_effort: str | None = None
    price_in: float | None = None
    price_out: float | None = None
    # The settings that an error tells the admin to check.
    url_setting: str = "OPENAI_BASE_URL (or BIBLE_JUDGE_BASE_URL for the judge)"
    key_setting: str = "OPENAI_API_KEY (or BIBLE_JUDGE_API_KEY for the judge)"

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def cost(self, sent: float, received: float) -> float | None:
        if self.price_in is None:
            return None
        return (sent * self.price_in + received * (self.price_out or 0)) / 1e6


@dataclass(frozen=True, kw_only=True)
class BucketAddress:
    name: str
    prefix: str  # empty, or ending in a slash
    url: str | None
    region: str | None
    access_key: str | None = field(repr=False)
    secret_key: str | None = field(repr=False)


class Settings(BaseSettings):
    """Each field's docstring is its entry in docs/reference/settings.md."""

    model_config = SettingsConfigDict(
        env_prefix="BIBLE_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path(APP))
    """The folder for all of one installation's data. By default, `~/.local/share/company-bible`."""
    database_url: str | None = Field(default=None, repr=False)
    """An external Postgres. Without it, the embedded one is used."""
    cache: Path = Field(default_factory=_default_cache)
    """Where downloaded programs go. By default, `~/.cache/company-bible`, or `/var/cache/company-bible` for root."""
    public_url: Address | None = None
    """The address at which people reach the service, for links and single sign-on."""
    secret_key: str | None = Field(default=None, min_length=32, repr=False)
    """At least 32 random characters that encrypt credentials. By default, the home's `secret.key` is used."""
    folder_roots: str = ""
    """The folders in which the web app and the API may add sources, separated by colons."""
    api_urls: str = ""
    """Servers besides Slack's and Google's that the web app and the API may connect to, separated by commas."""
    log_format: Literal["json", "text"] | None = None
    """`json` or `text`. By default, text in a terminal and JSON elsewhere."""

    ledger: Path | None = None
    """The absolute path of the ledger. By default, `ledger.jsonl` in the home."""
    blobs: str | None = None
    """Where original files are kept: a folder, or `s3://BUCKET/PREFIX`. By default, `blobs` in the home."""
    s3_url: Address | None = None
    """The address of an S3-compatible store other than AWS."""
    s3_region: str | None = None
    """The bucket's region."""
    s3_access_key: str | None = Field(default=None, repr=False)
    """The bucket's access key. Without it, the AWS SDK finds its own credentials."""
    s3_secret_key: str | None = Field(default=None, repr=False)
    """The bucket's secret key."""

    oidc_issuer: Address | None = None
    """The OpenID Connect provider for single sign-on."""
    oidc_client_id: str | None = None
    """The client id at that provider."""
    oidc_client_secret: str | None = Field(default=None, repr=False)
    """The client secret at that provider."""
    oidc_domains: str = ""
    """The email domains that may sign in, separated by commas."""
    oidc_token_days: float = Field(default=7, gt=0, le=3650)
    """With single sign-on, how long a token from the account page works after its owner's last sign-in."""
    sign_in_hours: float = Field(default=24, gt=0, le=8760)
    """How long a sign-in lasts."""
    requests_per_minute: PositiveInt = 6000
    """The limit on one person's requests other than questions and searches, in each process."""
    questions_per_minute: PositiveInt = 600
    """The limit on one person's questions and searches, in each process."""
    approval_days: int = Field(default=365, ge=1, le=36_500)
    """How long an approval lasts, unless the reviewer chooses."""
    audit_text_days: int = Field(default=90, ge=1, le=36_500)
    """How long the audit log keeps the words of questions and the names of pages."""
    notify_owners: bool = True
    """Have the Slack bot tell a document's owner when chat has overtaken it."""

    parse_seconds: Seconds = 300
    """The time allowed for parsing one file, or one scanned page."""
    parse_megabytes: int = Field(default=4096, ge=256, le=2**24)
    """The memory allowed for parsing one file."""
    ocr_languages: str = Field(default="eng", pattern=r"^[A-Za-z_/]+(\+[A-Za-z_/]+)*$")
    """Tesseract's codes for the languages of scans, as in `eng+deu`."""
    pdf_parser: Literal["pdfium", "unstructured"] = "pdfium"
    """`pdfium`, or `unstructured` if the `pdf` extra is installed."""
    multilingual: bool = False
    """Search with multilingual models. Changing this embeds everything again."""
    onnx_embedder: str | None = None
    """Your own ONNX embedder: `OWNER/NAME` on Hugging Face, or a folder. Changing this embeds everything again."""
    onnx_reranker: str | None = None
    """Your own ONNX cross-encoder, named in the same way."""
    qa_model: bool = True
    """Use a small question-answering model to choose the quotes of extractive answers."""

    sync_seconds: Seconds = 60
    """The time between checks of folders and Drive for changes."""
    slack_poll_seconds: Seconds = 300
    """The time between checks of Slack for new channels and recent messages."""
    sweep_seconds: Seconds = 3600
    """The time between permission syncs."""
    rescan_seconds: Seconds = 86_400
    """The time between rescans of all Slack messages."""
    trust_seconds: Seconds = 86_400
    """How long restricted content stays readable without a permission sync."""
    company_trust_seconds: Seconds = 14 * 86_400
    """How long content that is open to all employees stays readable without a permission sync."""
    compile_seconds: Seconds = 30
    """The delay between a change and the compile that follows it."""

    openai_base_url: Address = Field(default="https://api.openai.com/v1", validation_alias="openai_base_url")
    """The address of the language model's server."""
    openai_api_key: str | None = Field(default=None, validation_alias="openai_api_key", repr=False)
    """The key for that server."""
    llm_model: str | None = None
    """The language model. Without one, pages and answers are extractive."""
    llm_send_restricted: bool = False
    """Send restricted content to models too."""
    llm_images: bool = False
    """The model takes images, so send it the pictures in documents to describe. A picture cannot be redacted."""
    llm_concurrency: int = Field(default=4, ge=1, le=256)
    """How many calls one build or one question makes at once."""
    llm_timeout: PositiveFloat = 120
    """The seconds allowed for one call."""
    answer_timeout: PositiveFloat = 90
    """The seconds that the model may be silent before an asker gets quotes."""
    llm_context: int = Field(default=128_000, ge=8000)
    """The tokens that the model's context holds. A smaller one gets less evidence and fewer steps."""
    llm_max_output: PositiveInt = 16_384
    """The tokens allowed in one reply, including hidden reasoning. Less is asked of a model that allows less."""
    llm_temperature: float = Field(default=0, ge=0, le=2)
    """The sampling temperature. Raise it for a model that repeats itself at 0."""
    llm_reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]+$")
    """How much a reasoning model thinks, such as `low` or `high`. By default, the server decides."""
    llm_price_in: NonNegativeFloat | None = None
    """The price of a million tokens sent, in any currency."""
    llm_price_out: NonNegativeFloat | None = None
    """The price of a million tokens received."""
    judge_model: str | None = None
    """The model that checks claims. By default, the language model."""
    judge_base_url: Address | None = None
    """The judge's server, if it is a different one."""
    judge_api_key: str | None = Field(default=None, repr=False)
    """The key for the judge's server."""
    judge_price_in: NonNegativeFloat | None = None
    """The price of a million tokens sent to the judge."""
    judge_price_out: NonNegativeFloat | None = None
    """The price of a million tokens received from the judge."""
    embedding_model: str | None = None
    """An embedding model at an endpoint, in place of the local one."""
    embedding_base_url: Address | None = None
    """The embedding model's server. By default, `OPENAI_BASE_URL`."""
    embedding_api_key: str | None = Field(default=None, repr=False)
    """The key for that server."""
    embedding_price: NonNegativeFloat | None = None
    """The price of embedding a million tokens."""
    rerank_model: str | None = None
    """A reranker at an endpoint, in place of the local one."""
    rerank_base_url: Address | None = None
    """The address under which the reranker's server has `/rerank`."""
    rerank_api_key: str | None = Field(default=None, repr=False)
    """The key for that server."""
    rerank_price: NonNegativeFloat | None = None
    """The price of reranking a million tokens."""
    daily_budget: NonNegativeFloat | None = None
    """The day's cost at which compiling pauses. It needs the prices."""
    daily_tokens: int | None = Field(default=None, ge=0)
    """The day's number of tokens at which compiling pauses."""
    llm_confirm_tokens: PositiveInt = 1_000_000
    """With more tokens of unread text than this and no daily budget, the model waits until an admin approves."""
    question_tokens: PositiveInt = 300_000
    """The tokens that one question may use."""
    person_daily_tokens: PositiveInt = 3_000_000
    """The tokens that one person's questions may use in a UTC day. After that, their answers are quotes."""

    @property
    def has_budget(self) -> bool:
        return self.daily_budget is not None or self.daily_tokens is not None

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("onnx_embedder", "onnx_reranker")
    @classmethod
    def _hub_name_or_folder(cls, name: str | None) -> str | None:
        if name and name.startswith(("/", "~", ".")):
            return str(Path(name).expanduser().resolve())
        if name and not re.fullmatch(r"[\w.-]+/[\w.-]+(@[\w.-]+)?", name):
            raise ValueError("give OWNER/NAME on Hugging Face, or a folder's absolute path")
        return name

    @model_validator(mode="after")
    def _served(self) -> Self:
        if bool(self.rerank_model) != bool(self.rerank_base_url):
            raise ValueError("BIBLE_RERANK_MODEL and BIBLE_RERANK_BASE_URL go together")
        if self.embedding_base_url and not self.embedding_model:
            raise ValueError("BIBLE_EMBEDDING_BASE_URL needs BIBLE_EMBEDDING_MODEL")
        return self

    @model_validator(mode="after")
    def _priced(self) -> Self:
        for name in ("llm", "judge"):
            if (getattr(self, f"{name}_price_in") is None) != (getattr(self, f"{name}_price_out") is None):
                raise ValueError(f"BIBLE_{name.upper()}_PRICE_IN and BIBLE_{name.upper()}_PRICE_OUT go together")
        unpriced = [endpoint.model for endpoint in self.endpoints if endpoint.price_in is None]
        if self.daily_budget is not None and unpriced:
            raise ValueError(f"BIBLE_DAILY_BUDGET needs a price for {unpriced[0]}; set one, or use BIBLE_DAILY_TOKENS")
        return self

    @model_validator(mode="after")
    def _stored(self) -> Self:
        if self.blobs and not re.fullmatch(r"/.*|s3://[\w.-]+(/.*)?", self.blobs):
            raise ValueError("BIBLE_BLOBS must be a folder's absolute path, or s3://BUCKET/PREFIX")
        if self.ledger and not self.ledger.is_absolute():
            raise ValueError("BIBLE_LEDGER must be a file's absolute path")
        if (self.s3_access_key is None) != (self.s3_secret_key is None):
            raise ValueError("BIBLE_S3_ACCESS_KEY and BIBLE_S3_SECRET_KEY go together")
        if self.s3_url and not (self.bucket and self.s3_access_key):
            raise ValueError("BIBLE_S3_URL needs BIBLE_BLOBS=s3://BUCKET/PREFIX, BIBLE_S3_ACCESS_KEY and _SECRET_KEY")
        if self.s3_url and "@" in self.s3_url:
            raise ValueError("BIBLE_S3_URL must hold no credentials")
        return self

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if self.trust_seconds <= self.sweep_seconds:
            raise ValueError("BIBLE_TRUST_SECONDS must exceed BIBLE_SWEEP_SECONDS, or content closes between sweeps")
        if not all(root.is_absolute() for root in self.roots):
            raise ValueError("BIBLE_FOLDER_ROOTS must be absolute paths, separated by colons")
        if self.oidc_issuer and not (
            self.oidc_client_id and self.oidc_client_secret and self.domains and self.public_url
        ):
            raise ValueError(
                "BIBLE_OIDC_ISSUER needs BIBLE_PUBLIC_URL, and BIBLE_OIDC_CLIENT_ID, _CLIENT_SECRET and _DOMAINS"
            )
        return self

    @property
    def domains(self) -> frozenset[str]:
        return frozenset(filter(None, (name.strip().lower().lstrip("@") for name in self.oidc_domains.split(","))))

    @property
    def roots(self) -> list[Path]:
        return [Path(root) for root in self.folder_roots.split(os.pathsep) if root]

    @property
    def blob_folder(self) -> Path:
        """Unless there is a bucket."""
        return Path(self.blobs) if self.blobs else self.home / "blobs"

    @property
    def bucket(self) -> BucketAddress | None:
        if not self.blobs or not self.blobs.startswith("s3://"):
            return None
        name, _, prefix = self.blobs.removeprefix("s3://").partition("/")
        return BucketAddress(
            name=name,
            prefix="".join(f"{part}/" for part in prefix.split("/") if part),
            url=self.s3_url,
            region=self.s3_region,
            access_key=self.s3_access_key,
            secret_key=self.s3_secret_key,
        )

    def wiki(self, team: str) -> Path:
        return self.home / "wiki" / team

    @property
    def writer(self) -> Endpoint | None:
        return self._endpoint(self.llm_model, self.llm_price_in, self.llm_price_out)

    @property
    def judge(self) -> Endpoint | None:
        if not self.llm_model or not (self.judge_model or self.judge_base_url):
            return self.writer
        server = self._server(self.judge_base_url, self.judge_api_key)
        return self._endpoint(self.judge_model or self.llm_model, self.judge_price_in, self.judge_price_out, server)

    @property
    def embedder(self) -> Endpoint | None:
        server = self._server(self.embedding_base_url, self.embedding_api_key)
        endpoint = self._endpoint(self.embedding_model, self.embedding_price, None, server)
        if endpoint and self.embedding_base_url:
            return replace(endpoint, url_setting="BIBLE_EMBEDDING_BASE_URL", key_setting="BIBLE_EMBEDDING_API_KEY")
        return endpoint

    @property
    def reranker(self) -> Endpoint | None:
        url = (self.rerank_base_url or "").rstrip("/").removesuffix("/rerank")
        endpoint = self._endpoint(self.rerank_model, self.rerank_price, None, self._server(url, self.rerank_api_key))
        return endpoint and replace(endpoint, url_setting="BIBLE_RERANK_BASE_URL", key_setting="BIBLE_RERANK_API_KEY")

    @property
    def endpoints(self) -> list[Endpoint]:
        """Everything that may get text."""
        return list(dict.fromkeys(filter(None, (self.writer, self.judge, self.embedder, self.reranker))))

    def _server(self, url: str | None, key: str | None) -> tuple[str, str | None]:
        url = url or self.openai_base_url
        # One server's key must never reach another.
        return url, key or (self.openai_api_key if url == self.openai_base_url else None)

    def _endpoint(
        self,
        model: str | None,
        price_in: float | None,
        price_out: float | None,
        server: tuple[str, str | None] | None = None,
    ) -> Endpoint | None:
        if not model:
            return None
        url, key = server or (self.openai_base_url, self.openai_api_key)
        return Endpoint(
            model=model,
            url=url,
            key=key,
            timeout=self.llm_timeout,
            context=self.llm_context,
            max_output=self.llm_max_output,
            temperature=self.llm_temperature,
            reasoning_effort=self.llm_reasoning_effort,
            price_in=price_in,
            price_out=price_out,
        )


def variable(name: str) -> str:
    return name.upper() if name.startswith("openai_") else f"BIBLE_{name.upper()}"


def load() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (
            f"{variable(str(problem['loc'][0]))}: {problem['msg']}" if problem["loc"] else str(problem["ctx"]["error"])
            for problem in error.errors()
        )
        raise UsageError("Fix this setting. " + "; ".join(problems).replace("Value error, ", "")) from None
