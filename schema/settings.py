"""Every setting, read from the environment in this one place."""

import os
import re
import sys
from dataclasses import dataclass, field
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
    max_output: int = 4096
    price_in: float | None = None
    price_out: float | None = None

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
    model_config = SettingsConfigDict(env_prefix="BIBLE_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path(APP))
    database_url: str | None = Field(default=None, repr=False)
    cache: Path = Field(default_factory=_default_cache)
    public_url: Address | None = None
    secret_key: str | None = Field(default=None, min_length=32, repr=False)
    folder_roots: str = ""
    api_urls: str = ""
    log_format: Literal["json", "text"] | None = None

    ledger: Path | None = None
    blobs: str | None = None
    s3_url: Address | None = None
    s3_region: str | None = None
    s3_access_key: str | None = Field(default=None, repr=False)
    s3_secret_key: str | None = Field(default=None, repr=False)

    oidc_issuer: Address | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(default=None, repr=False)
    oidc_domains: str = ""
    oidc_token_days: float = Field(default=7, gt=0, le=3650)
    sign_in_hours: float = Field(default=24, gt=0, le=8760)
    requests_per_minute: PositiveInt = 6000
    questions_per_minute: PositiveInt = 600
    approval_days: int = Field(default=365, ge=1, le=36_500)
    audit_text_days: int = Field(default=90, ge=1, le=36_500)

    parse_seconds: Seconds = 300
    parse_megabytes: int = Field(default=4096, ge=256, le=2**24)
    ocr_languages: str = Field(default="eng", pattern=r"^[A-Za-z_/]+(\+[A-Za-z_/]+)*$")
    pdf_parser: Literal["pdfium", "unstructured"] = "pdfium"
    multilingual: bool = False
    qa_model: bool = True

    sync_seconds: Seconds = 60
    slack_poll_seconds: Seconds = 300
    sweep_seconds: Seconds = 3600
    rescan_seconds: Seconds = 86_400
    trust_seconds: Seconds = 86_400
    company_trust_seconds: Seconds = 14 * 86_400
    compile_seconds: Seconds = 30

    openai_base_url: Address = Field(default="https://api.openai.com/v1", validation_alias="openai_base_url")
    openai_api_key: str | None = Field(default=None, validation_alias="openai_api_key", repr=False)
    llm_model: str | None = None
    llm_send_restricted: bool = False
    llm_concurrency: int = Field(default=4, ge=1, le=256)
    llm_timeout: PositiveFloat = 120
    answer_timeout: PositiveFloat = 90
    llm_max_output: PositiveInt = 4096
    llm_price_in: NonNegativeFloat | None = None
    llm_price_out: NonNegativeFloat | None = None
    judge_model: str | None = None
    judge_base_url: Address | None = None
    judge_api_key: str | None = Field(default=None, repr=False)
    judge_price_in: NonNegativeFloat | None = None
    judge_price_out: NonNegativeFloat | None = None
    embedding_model: str | None = None
    embedding_price: NonNegativeFloat | None = None
    daily_budget: NonNegativeFloat | None = None
    daily_tokens: int | None = Field(default=None, ge=0)

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @model_validator(mode="after")
    def _priced(self) -> Self:
        for name in ("llm", "judge"):
            if (getattr(self, f"{name}_price_in") is None) != (getattr(self, f"{name}_price_out") is None):
                raise ValueError(f"BIBLE_{name.upper()}_PRICE_IN and BIBLE_{name.upper()}_PRICE_OUT go together")
        unpriced = [each.model for each in self.endpoints if each.price_in is None]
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
        return frozenset(filter(None, (each.strip().lower().lstrip("@") for each in self.oidc_domains.split(","))))

    @property
    def roots(self) -> list[Path]:
        return [Path(each) for each in self.folder_roots.split(os.pathsep) if each]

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
        url = self.judge_base_url or self.openai_base_url
        # One server's key must never reach another.
        key = self.judge_api_key or (self.openai_api_key if url == self.openai_base_url else None)
        return self._endpoint(self.judge_model or self.llm_model, self.judge_price_in, self.judge_price_out, (url, key))

    @property
    def embedder(self) -> Endpoint | None:
        return self._endpoint(self.embedding_model, self.embedding_price, None)

    @property
    def endpoints(self) -> list[Endpoint]:
        """Everything that may get text."""
        return list(dict.fromkeys(each for each in (self.writer, self.judge, self.embedder) if each))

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
            max_output=self.llm_max_output,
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
            f"{variable(str(each['loc'][0]))}: {each['msg']}" if each["loc"] else str(each["ctx"]["error"])
            for each in error.errors()
        )
        raise UsageError("Fix this setting. " + "; ".join(problems)) from None
