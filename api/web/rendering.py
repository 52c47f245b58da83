"""Renders templates, and carries a one-line flash message across a redirect."""

from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from answers.feedback.corrections import NOTICE
from api.web import answer_html, markdown
from schema.api.responses import Citation, Source
from text.plurals import counted
from text.words import clipped

FLASH_COOKIE = "bible_news"


def source_link(source: Source, start: int, end: int) -> str:
    return f"/source/{source.id}?{urlencode({'revision': source.revision, 'start': start, 'end': end})}#quote"


def citation_link(citation: Citation) -> str:
    return source_link(citation.source, citation.start, citation.start + len(citation.quote))


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


templates = Environment(
    loader=PackageLoader("api.web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
templates.globals |= {"counted": counted, "citation_link": citation_link, "source_link": source_link}
templates.globals["correction_notice"] = NOTICE
templates.filters |= {"clipped": clipped, "moment": _moment, "segment": lambda text: quote(str(text), safe="")}
templates.filters |= {"block_html": partial(answer_html.render, link=citation_link), "snippet": markdown.snippet}


def fragment(request: Request, template: str, **values: Any) -> str:
    """Renders a template to a string, without using up the flash message."""
    shared = {"user": getattr(request.state, "user", None), "path": request.scope["path"], "flash": ""}
    return templates.get_template(template).render(shared | values)


def show(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    response = HTMLResponse(
        fragment(request, template, flash=unquote(request.cookies.get(FLASH_COOKIE, "")), **values), status
    )
    if FLASH_COOKIE in request.cookies:
        response.delete_cookie(FLASH_COOKIE)
    return response


def redirect(path: str, flash: str = "") -> RedirectResponse:
    response = RedirectResponse(path, 303)
    if flash:
        response.set_cookie(FLASH_COOKIE, quote(flash[:1000]), max_age=60, httponly=True, samesite="strict")
    return response
