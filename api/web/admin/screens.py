"""What the console's screens share: showing one, a failed form's cause, and long lists in pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Query, Request, Response
from pydantic import ValidationError

from api.web import rendering
from api.web.admin.forms import Fields
from schema.errors import ForbiddenError, SourceError, UsageError
from text.plurals import span

T = TypeVar("T")
PAGE_SIZE = 50
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
# What an admin can put right, and so is told beside the form.
REFUSALS = (UsageError, SourceError, ValidationError)


@dataclass(frozen=True, kw_only=True)
class Page(Generic[T]):
    entries: Sequence[T]
    number: int
    total: int

    @property
    def last(self) -> int:
        return max(1, -(-self.total // PAGE_SIZE))


def page_of(entries: Sequence[T], number: int) -> Page[T]:
    number = min(number, Page(entries=entries, number=1, total=len(entries)).last)
    return Page(entries=entries[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number=number, total=len(entries))


def show(request: Request, template: str, *, error: Exception | None = None, **values: Any) -> Response:
    def page_link(number: int) -> str:
        return "?" + urlencode({**request.query_params, "page": number})

    shared: dict[str, Any] = {"typed": Fields(), "problem": error and _cause(error), "page_link": page_link}
    shared |= {"money": _money, "span": span, "number": "{:,}".format}
    return rendering.show(request, f"admin/{template}.html", status=_status(error), **shared | values)


def _status(error: Exception | None) -> int:
    if error is None:
        return 200
    return 403 if isinstance(error, ForbiddenError) else 502 if isinstance(error, SourceError) else 422


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    # Never the input, which may be a secret.
    faults = ((str(each["loc"][0]).replace("_", " "), each) for each in error.errors())
    return " ".join(f"The {field} {_FAULTS.get(each['type'], 'is not valid')}." for field, each in faults)


_FAULTS = {"string_too_short": "is missing", "string_too_long": "is too long"}


def _money(amount: float | None) -> str:
    if amount is None:
        return "no price"
    return f"{amount:,.2f}" if amount >= 0.01 or not amount else f"{amount:.4f}"
