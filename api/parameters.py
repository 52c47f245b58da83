"""The types of path and query parameters that several routes share."""

from typing import Annotated

from fastapi import Path, Query

# Both are bounded by what the database's columns can hold.
RowId = Annotated[int, Path(ge=0, lt=2**63)]
Position = Annotated[int, Query(ge=0, le=2**31 - 1)]
