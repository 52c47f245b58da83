"""The screens for asking and searching, and the actions on an answer."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from answers.feedback import corrections, ratings
from answers.history.recent_changes import recent
from answers.reader_service import Event
from api import errors
from api.answer_threads import run_on_answer_thread, stream_events
from api.auth.sessions import SignedIn, SignedInUser
from api.web import answer_html, rendering
from schema.api import responses
from schema.errors import UsageError, validated
from services.overtaken import listing

RESULTS, RECENT = 15, 6
router = APIRouter()
FormName = Annotated[responses.Name, Form()]


@router.get("/")
def home(request: Request, user: SignedIn) -> Response:
    changed, overtaken = recent(user.reader_service, None, RECENT), listing.count_undecided(user.reader_service)
    return rendering.show(request, "home.html", recent=changed, overtaken=overtaken, asked=None, filters={})


@router.post("/ask")
async def ask(
    request: Request,
    user: SignedIn,
    question: Annotated[responses.Query, Form()],
    team: FormName = "",
    follows: FormName = "",
) -> Response:
    request.app.state.limits.spend("question", user.email)
    filters = _typed_filters(await request.form())
    asked = validated(responses.Question, question=question, team=team or None, follows=follows or None, **filters)
    events = await run_on_answer_thread(lambda: user.reader_service.answering(asked))
    if _is_scripted(request):
        return StreamingResponse(_event_lines(request, asked, events), media_type="application/x-ndjson")
    *_, answer = await run_on_answer_thread(lambda: list(events))
    return rendering.show(request, "home.html", recent=[], asked=asked, filters=filters, answer=answer)


@router.get("/search")
async def search(request: Request, user: SignedIn, q: str = "", team: responses.Name = "") -> Response:
    return await run_on_answer_thread(lambda: _results(request, user, q, team), is_search=True)


def _results(request: Request, user: SignedInUser, q: str, team: str) -> Response:
    query = q.replace("\0", "").strip()[: responses.MAX_CHARACTERS]
    found, typed = responses.Results(results=[]), _typed_filters(request.query_params)
    show = partial(rendering.show, request, "search.html", query=query, team=team, filters=typed)
    try:
        filters = validated(responses.Filters, **typed)
    except UsageError as error:
        return show(status=422, problem=str(error), **dict(found))
    if query:
        request.app.state.limits.spend("question", user.email)
        found = user.reader_service.search(query, team or None, RESULTS, filters)
    return show(problem=None, **dict(found))


def _typed_filters(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: fields[name] for name in responses.Filters.model_fields if fields.get(name)}


@router.post("/answers/{answer}/helpful")
def helpful(request: Request, user: SignedIn, answer: responses.Name) -> Response:
    with user.reader_service.store.writing() as db:
        ratings.rate(db, user.reader_service.reader, answer, helpful=True)
    return _acknowledge(request, "Thank you.")


@router.post("/answers/{answer}/correct")
def correct(request: Request, user: SignedIn, answer: responses.Name, text: Annotated[str, Form()] = "") -> Response:
    with user.reader_service.store.writing() as db:
        proposed = corrections.propose(db, user.reader_service.reader, text, answer)
    return _acknowledge(request, corrections.receipt(proposed))


@router.post("/answers/{answer}/save")
def save(user: SignedIn, answer: responses.Name, team: FormName = "", title: FormName = "") -> Response:
    page = user.reader_service.save(team or None, responses.Saving(answer=answer, title=title or None))
    return rendering.redirect(f"/wiki/{page.team}/{page.slug}", "Saved. The page stays while the text it cites does.")


async def _event_lines(request: Request, asked: responses.Question, events: Iterator[Event]) -> AsyncIterator[str]:
    try:
        async for event in stream_events(events):
            if isinstance(event, responses.Step):
                line = {"step": event.step}
            elif isinstance(event, responses.Answer):
                line = {"html": rendering.fragment(request, "answer.html", asked=asked, answer=event)}
            elif event.block:
                line = {"block": answer_html.render(event.block, [], rendering.citation_link)}
            else:
                continue
            yield json.dumps(line) + "\n"
    except Exception as error:
        yield json.dumps({"error": errors.problem_for(error).detail}) + "\n"


def _is_scripted(request: Request) -> bool:
    return request.headers.get("x-requested-with") == "fetch"


def _acknowledge(request: Request, message: str) -> Response:
    return PlainTextResponse(message) if _is_scripted(request) else rendering.redirect("/", message)
