"""Notion's exports, which put a page's id into every file name and link."""

import re
from collections.abc import Container

_VIEW = re.compile(r"(.* [0-9a-f]{32})\.csv")


def has_full_twin(name: str, siblings: Container[str]) -> bool:
    """Whether this is one view of a database, beside the file that has all its rows and columns."""
    view = _VIEW.fullmatch(name)
    return view is not None and f"{view[1]}_all.csv" in siblings
