"""Counts the parts of a file that its reader does not read, so that admins are told of them."""

from collections import Counter
from dataclasses import replace
from enum import Enum

from schema.documents import Document


class Part(Enum):
    COMMENT = "comments"
    DELETION = "tracked deletions"
    STRUCK = "pieces of struck-out text"
    CONCEALED = "hidden pieces of text"
    PICTURE = "pictures"
    CHART = "charts or diagrams"
    OBJECT = "embedded files or objects"
    INCLUDE = "included files"
    MEDIA = "sound or video clips"
    FIELD_NUMBER = "numbers made by LISTNUM or AUTONUM fields"


LeftOut = Counter[Part]


def note(part: Part, count: int) -> str:
    return f"{part.value} left out: {count:,}"


def with_left_out(document: Document, counts: LeftOut) -> Document:
    """Returns the document with these counts added to its omissions."""
    notes = (note(part, counts[part]) for part in Part if counts[part])
    return replace(document, omissions=(*document.omissions, *notes))
