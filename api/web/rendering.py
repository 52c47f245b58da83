"""Renders templates, and carries one line of news across a redirect."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from answers.feedback.corrections import NOTICE
from api.web import markdown
from schema.api.responses import Citation, Source
from text.plurals import counted
from text.words import clipped

NEWS = "bible_news"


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
templates.filters |= {"answer_html": lambda answer: markdown.answer(answer, citation_link), "snippet": markdown.snippet}


def fragment(request: Request, template: str, **values: Any) -> str:
    known = {"visitor": getattr(request.state, "visitor", None), "path": request.scope["path"], "news": ""}
    return templates.get_template(template).render(known | values)


def show(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    response = HTMLResponse(fragment(request, template, news=unquote(request.cookies.get(NEWS, "")), **values), status)
    if NEWS in request.cookies:
        response.delete_cookie(NEWS)
    return response


def redirect(path: str, news: str = "") -> RedirectResponse:
    response = RedirectResponse(path, 303)
    if news:
        response.set_cookie(NEWS, quote(news[:1000]), max_age=60, httponly=True, samesite="strict")
    return response
