"""The JSON that an answering model must reply with. Nothing in it is trusted."""

from typing import Literal

from pydantic import BaseModel


class Said(BaseModel):
    text: str
    evidence: list[int] = []


class Row(BaseModel):
    label: str
    cells: list[Said]


class Table(BaseModel):
    columns: list[str]
    rows: list[Row]


class Sought(BaseModel):
    what: str
    phrases: list[str]


class Step(BaseModel):
    action: Literal["answer", "look", "gather", "decline"]
    sentences: list[Said] = []
    table: Table | None = None
    keep: list[int] = []
    read: list[str] = []
    search: list[str] = []
    gather: Sought | None = None


class Collected(BaseModel):
    name: str
    text: str
    evidence: list[int]


class Collection(BaseModel):
    items: list[Collected]
