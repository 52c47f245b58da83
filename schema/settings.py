"""Every setting, read from the environment in this one place."""

import os
import sys
from pathlib import Path

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from schema.errors import UsageError

APP = "company-bible"


def _default_cache() -> Path:
    # Under root, Postgres runs as another user, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache" if sys.platform == "linux" else "/Library/Caches") / APP
    return platformdirs.user_cache_path(APP)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BIBLE_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path(APP))
    database_url: str | None = Field(default=None, repr=False)
    cache: Path = Field(default_factory=_default_cache)
    llm_model: str | None = None
    public_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+(/\S*)?$")

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    def wiki(self, team: str) -> Path:
        return self.home / "wiki" / team


def load() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"BIBLE_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        raise UsageError("Fix this setting. " + "; ".join(problems)) from None
