"""What stands for a picture in a page's Markdown. The web app puts the picture in its place."""

import re

from schema.derived import Provenance
from schema.documents import DESCRIPTION_LABEL, Picture
from text import markup

# Its groups are the item, the revision and the picture's key. A source cannot imitate it, since its tags are escaped.
MARK = re.compile(r'<span data-picture="([\w-]+)/(\d+)/(\w+)">[^<]*</span>')


def write(picture: Picture, source: Provenance) -> str:
    if picture.kind == "web":  # loading it would tell that site who reads what
        site = re.sub(r"^\w+://(?:[^/]*@)?([^/?#]*).*", r"\1", picture.name)
        return markup.link(f"Picture at {markup.escape(site)}", picture.name)
    place = f"{source.item}/{source.revision}/{picture.key}"
    return f'<span data-picture="{place}">*A picture is here in the source and in the web app.*</span>'


def description(text: str, citation: str) -> str:
    # After an exclamation mark, the citation's mark would be an image.
    words = re.sub(r"!$", r"\\!", markup.escape(text))
    return f"> **{DESCRIPTION_LABEL}:** {words}{citation}"
