"""Decides in which folder of the wiki a document is filed. It looks at nothing but the document's own path."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from schema.derived import FOLDERS, Filing
from text.word_lists import FRONT_PAGES
from text.words import shorten, slugify

# Deeper folders are filed with the one above. Both limits keep a path short enough for an index and a file system.
MAX_DEPTH, MAX_SLUG_BYTES = 8, 60


def of(folders: Sequence[str], file: str, title: str) -> Filing:
    """`folders` are the names above the file, from its source's own name down."""
    names = tuple(shorten(" ".join(name.split()), 120) or "Files" for name in folders[:MAX_DEPTH])
    slugs = [*map(folder_slug, names)]
    stem = slugify(PurePosixPath(file).stem)
    describes = stem in FRONT_PAGES or slugs[-1] in (stem, slugify(title))
    return Filing(
        path=FOLDERS + "".join(f"{slug}/" for slug in slugs),
        names=names,
        is_index=describes and len(folders) <= MAX_DEPTH,
    )


def folder_slug(name: str) -> str:
    return slugify(name).encode()[:MAX_SLUG_BYTES].decode(errors="ignore").strip("-") or "folder"


def folder_title(name: str) -> str:
    """A name that was typed to suit a file system, as in `02-hr_forms`, is spelled as a person would write it."""
    name = re.sub(r"^\d{1,2}(?:[-_]|\. ?| - )(?=[^\W\d_])", "", name)
    if " " not in name:
        name = re.sub(r"_|(?<!\d)-|-(?!\d)", " ", name).strip() or name
    if name.islower():  # a short word without a vowel is an abbreviation
        name = re.sub(r"\b(?!\d+(?:st|nd|rd|th)\b)[b-df-hj-np-tv-xz\d]{2,4}\b", lambda word: word[0].upper(), name)
    return name[:1].upper() + name[1:]
