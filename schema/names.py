"""How sources use names. It is the evidence for which things get a page."""

from datetime import date
from enum import IntFlag
from typing import NamedTuple


class Usage(IntFlag):
    """What a sentence shows of a phrase, by how it writes it and where it puts it. The values are stored."""

    NONE = 0
    PROPER = 1  # it has capitals where ordinary words have none
    NOUN = 2  # it stands alone, with no article, as a subject or after a preposition
    THING = 4  # "in X", "using X", "the X budget": places where a person's name is rare
    THE = 8  # "the X"
    COUNTED = 16  # "an X", "your X": a kind of thing, and not one thing
    NUMBERED = 32  # "X 3"
    DEFINED = 64  # "X is a …"
    TITLED = 128  # "Project X"
    LINKED = 256  # it is the whole text of a link
    AUTHOR = 512  # somebody of that name wrote the text, or is addressed in it


class NameUse(NamedTuple):
    """The times that one document or thread uses a spelling in one way."""

    key: str
    name: str
    usage: Usage
    said: date | None  # in chat, whose threads span days
    times: int
