"""The archive's format: a zip with a manifest. Every later version must read it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

MANIFEST, TABLES, ORIGINALS, REPOS = "manifest.json", "tables/", "originals/", "repos/"
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
Ref = Annotated[str, Field(pattern=r"^refs/\S+$")]


class DumpedTable(BaseModel):
    """Its file is in the text format of Postgres's COPY."""

    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: Literal[1] = 1
    version: str
    migration: int = Field(ge=1)
    installation: str
    at: datetime
    tables: dict[str, DumpedTable]
    sequences: dict[str, int]
    repos: dict[str, dict[Ref, Commit]]  # by team; each one's file is a git pack
    originals: int
    lost: list[str]  # originals that were missing or changed already
    damaged: list[str]  # teams whose repo could not be read
    has_key: bool
