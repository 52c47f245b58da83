"""The fields of a submitted form, kept so that a screen can show them again after an error."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import Depends, Form, Request
from starlette.datastructures import UploadFile

FormText = Annotated[str, Form()]


class FormFields:
    """Each field may have several values. A field that was not sent reads as empty."""

    def __init__(self, values: Mapping[str, str | bool | Sequence[str] | None] | None = None) -> None:
        self._values = {
            name: ["on"] if value is True else [value] if isinstance(value, str) else list(value)
            for name, value in (values or {}).items()
            if value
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

    def without(self, names: Sequence[str]) -> "FormFields":
        return FormFields({name: value for name, value in self._values.items() if name not in names})


async def _submitted_form(request: Request) -> FormFields:
    """An uploaded file counts as its text."""
    values: dict[str, list[str]] = {}
    async with request.form() as form:
        for name, value in form.multi_items():
            text = (await value.read()).decode("utf-8-sig", "replace") if isinstance(value, UploadFile) else value
            # Postgres can store neither a NUL nor half of a surrogate pair.
            values.setdefault(name, []).append(text.replace("\0", "").encode(errors="replace").decode())
    return FormFields(values)


SubmittedForm = Annotated[FormFields, Depends(_submitted_form)]
