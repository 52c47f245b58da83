"""What a form sent, in a shape that can be shown again."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import UploadFile


class Fields:
    def __init__(self, values: Mapping[str, str | bool | Sequence[str] | None] | None = None) -> None:
        self._values = {
            name: ["on"] if given is True else [given] if isinstance(given, str) else list(given)
            for name, given in (values or {}).items()
            if given
        }

    def __getitem__(self, name: str) -> str:
        return self.verbatim(name).strip()

    def verbatim(self, name: str) -> str:
        return "\n".join(self.every(name))

    def every(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self[name].splitlines() if line.strip()]

    def words(self, name: str) -> list[str]:
        return re.findall(r"[^\s,;]+", self[name])

    def without(self, names: Sequence[str]) -> "Fields":
        return Fields({name: given for name, given in self._values.items() if name not in names})


async def _sent(request: Request) -> Fields:
    """An uploaded file counts as its text."""
    values: dict[str, list[str]] = {}
    async with request.form() as form:
        for name, given in form.multi_items():
            text = (await given.read()).decode("utf-8-sig", "replace") if isinstance(given, UploadFile) else given
            # Postgres can store neither a NUL nor half of a surrogate pair.
            values.setdefault(name, []).append(text.replace("\0", "").encode(errors="replace").decode())
    return Fields(values)


Sent = Annotated[Fields, Depends(_sent)]
