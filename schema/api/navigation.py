"""The public JSON of a wiki's front page and areas."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

AreaId = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00-\x1f]*$")]


class AreaLink(BaseModel):
    id: str = Field(description="Empty for the front page.")
    title: str


class AreaEntry(BaseModel):
    title: str
    summary: str = ""
    slug: str | None = Field(default=None, description="Set if the entry is a page.")
    area: str | None = Field(default=None, description="Set if the entry is an area, to its id.")
    areas: list[AreaLink] = Field(default=[], description="The areas directly inside that area.")


class AreaSection(BaseModel):
    heading: str
    entries: list[AreaEntry]


class Area(AreaLink):
    breadcrumbs: list[AreaLink] = Field(description="The areas above it, from the front page down.")
    sections: list[AreaSection]
