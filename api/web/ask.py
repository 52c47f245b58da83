"""Asking and searching, and what can be done with an answer."""

import json
from collections.abc import AsyncIterator, Iterator
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from answers.feedback import corrections, ratings
from answers.history.recent_changes import recent
from answers.reader_service import Event
from api import errors
from api.answer_threads import apart, drawn
from api.auth.sessions import SignedIn, SignedInUser
from api.web import rendering
from schema.api import responses

RESULTS, RECENT = 15, 6
router = APIRouter()
Field = Annotated[responses.Name, Form()]


@router.get("/")
def home(request: Request, visitor: SignedIn) -> Response:
    return rendering.show(request, "home.html", recent=recent(visitor.desk, None, RECENT), asked=None)


@router.post("/ask")
async def ask(
    request: Request,
    visitor: SignedIn,
    question: Annotated[responses.Query, Form()],
    team: Field = "",
    follows: Field = "",
) -> Response:
    request.app.state.limits.spend("question", visitor.email)
    asked = responses.Question(question=question, team=team or None, follows=follows or None)
    events = await apart(lambda: visitor.desk.answering(asked))
    if _is_scripted(request):
        return StreamingResponse(_lines(request, asked, events), media_type="application/x-ndjson")
    *_, answer = await apart(lambda: list(events))
    return rendering.show(request, "home.html", recent=[], asked=asked, answer=answer)


@router.get("/search")
async def search(request: Request, visitor: SignedIn, q: str = "", team: responses.Name = "") -> Response:
    return await apart(lambda: _results(request, visitor, q, team), is_search=True)


def _results(request: Request, visitor: SignedInUser, q: str, team: str) -> Response:
    query = q.replace("\0", "").strip()[: responses.MAX_CHARACTERS]
    found, named = responses.Results(results=[]), []
    if query:
        request.app.state.limits.spend("question", visitor.email)
        found = visitor.desk.search(query, team or None, RESULTS)
        named = visitor.desk.named(query, team or None)
    return rendering.show(request, "search.html", query=query, team=team, named=named, **dict(found))


@router.post("/answers/{answer}/helpful")
def helpful(request: Request, visitor: SignedIn, answer: responses.Name) -> Response:
    with visitor.desk.store.writing() as db:
        ratings.rate(db, visitor.desk.reader, answer, helpful=True)
    return done(request, "Thank you.")


@router.post("/answers/{answer}/correct")
def correct(request: Request, visitor: SignedIn, answer: responses.Name, text: Annotated[str, Form()] = "") -> Response:
    with visitor.desk.store.writing() as db:
        proposed = corrections.propose(db, visitor.desk.reader, text, answer)
    return done(request, corrections.receipt(proposed))


@router.post("/answers/{answer}/save")
def save(visitor: SignedIn, answer: responses.Name, team: Field = "", title: Field = "") -> Response:
    page = visitor.desk.save(team or None, responses.Saving(answer=answer, title=title or None))
    return rendering.redirect(f"/wiki/{page.team}/{page.slug}", "Saved. It stays for as long as its evidence does.")


async def _lines(request: Request, asked: responses.Question, events: Iterator[Event]) -> AsyncIterator[str]:
    try:
        async for event in drawn(events):
            whole = isinstance(event, responses.Answer)
            line = (
                {"html": rendering.fragment(request, "answer.html", asked=asked, answer=event)}
                if whole
                else dict(event)
            )
            yield json.dumps(line) + "\n"
    except Exception as error:
        yield json.dumps({"error": errors.of(error).detail}) + "\n"


def _is_scripted(request: Request) -> bool:
    return request.headers.get("x-requested-with") == "fetch"


def done(request: Request, news: str) -> Response:
    return PlainTextResponse(news) if _is_scripted(request) else rendering.redirect("/", news)
