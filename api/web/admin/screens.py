"""What the admin screens share: rendering, the errors of forms, and the paging of long lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Query, Request, Response
from pydantic import ValidationError

from api.web import rendering
from api.web.forms import FormFields
from schema.errors import ForbiddenError, SourceError, UsageError
from text.plurals import span

T = TypeVar("T")
PAGE_SIZE = 50
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
# The errors that an admin can correct, which are shown beside the form.
FORM_ERRORS = (UsageError, SourceError, ValidationError)
_FIELD_PROBLEMS = {"string_too_short": "is missing", "string_too_long": "is too long"}


@dataclass(frozen=True, kw_only=True)
class ListPage(Generic[T]):
    entries: Sequence[T]
    number: int
    total: int  # of the entries on all pages

    @property
    def last(self) -> int:
        return max(1, -(-self.total // PAGE_SIZE))


def paginate(entries: Sequence[T], number: int) -> ListPage[T]:
    number = min(number, ListPage(entries=entries, number=1, total=len(entries)).last)
    return ListPage(entries=entries[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number=number, total=len(entries))


def show(request: Request, template: str, *, error: Exception | None = None, **values: Any) -> Response:
    """Renders an admin screen. An `error` is shown above its content, and sets the status."""

    def page_link(number: int) -> str:
        return "?" + urlencode({**request.query_params, "page": number})

    shared: dict[str, Any] = {"form": FormFields(), "problem": error and _describe(error), "page_link": page_link}
    shared |= {"money": _money, "span": span, "number": "{:,}".format}
    return rendering.show(request, f"admin/{template}.html", status=_status(error), **shared | values)


def _status(error: Exception | None) -> int:
    if error is None:
        return 200
    return 403 if isinstance(error, ForbiddenError) else 502 if isinstance(error, SourceError) else 422


def _describe(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    # The input is never repeated, because it may be a secret.
    problems = ((str(detail["loc"][0]).replace("_", " "), detail["type"]) for detail in error.errors())
    return " ".join(f"The {field} {_FIELD_PROBLEMS.get(kind, 'is not valid')}." for field, kind in problems)


def _money(amount: float | None) -> str:
    if amount is None:
        return "no price"
    return f"{amount:,.2f}" if amount >= 0.01 or not amount else f"{amount:.4f}"
