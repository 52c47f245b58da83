"""Names that Windows, macOS and Obsidian all accept for a file."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

from compiler.pages.page_structure import PageMeta

# Windows allows a whole path only 260 characters, and other systems count a name's bytes.
MAX_BYTES = 100
_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|(com|lpt)[0-9¹²³])(?= *(\.|$))")


def safe(name: str) -> str:
    spaced = re.sub(r"[/\\|:]", "-", unicodedata.normalize("NFC", name).replace(": ", " - "))
    kept = "".join(c if c in "-_.,'’()&+" or unicodedata.category(c)[0] in "LMN" else " " for c in spaced)
    short = " ".join(kept.split()).encode()[:MAX_BYTES].decode(errors="ignore").strip(" .")
    return without_device(short) or "Untitled"


def without_device(name: str) -> str:
    """Windows reserves a few names for devices."""
    return _DEVICE.sub(r"\1_", name)


def of_pages(metas: Iterable[PageMeta]) -> dict[str, str]:
    """A unique file name for each slug. It is made from the title, because Obsidian shows the name as the title."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for meta in metas:
        title, qualifier = safe(meta.title), meta.slug.partition("--")[2]
        first = f"{title} ({safe(qualifier)[:40]})" if qualifier and not meta.saved else title
        name = next(
            candidate
            for candidate in chain([first], (f"{first} {n}" for n in count(2)))
            if _folded(candidate) not in taken
        )
        taken.add(_folded(name))
        names[meta.slug] = f"{name}.md"
    return names


def _folded(name: str) -> str:
    """Gives equal results for names that some file system treats as the same."""
    return unicodedata.normalize("NFKD", name).upper().casefold()
