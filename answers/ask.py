"""Answers with the model where it is set, allowed and working, and otherwise in the sources' own words."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from answers import caveats
from answers.agent import research
from answers.drafts import Draft
from answers.extractive import quoted_answer
from answers.request_context import RequestContext
from answers.retrieve.search import Hit
from inference.llm.gateway import Gateway
from schema.api.responses import Notice, Step
from schema.errors import ModelError, SilentError, UnavailableError
from schema.progress import Progress
from store.acl import access
from text.words import terms

HITS = 5
# How far below the best a passage that may not be sent can score, and still be quoted beside the answer.
PASSAGE_MARGIN = 3.0
_CHANGED = Notice(kind="incomplete", text="A source changed meanwhile. Please ask again.")
_UNSENT = Notice(kind="not_sent", text="A source is quoted as it stands, because it may not go to the model.")


def ask(inquiry: RequestContext, progress: Progress) -> Generator[Step, None, Draft]:
    """Yields what it is doing."""
    yield Step(step="Searching")
    hits = inquiry.search(inquiry.query, HITS)
    if inquiry.store.settings.writer and hits:
        draft = yield from _with_model(inquiry, hits, progress)
    else:
        draft = _quoted(inquiry, hits)
    # A model reads the question as it was typed.
    read = inquiry.mended(inquiry.question) if draft.lines and draft.mode == "extractive" else inquiry.question
    mending = [Notice(kind="mended", text=f"The question was read as: {read}")] * (read != inquiry.question)
    with inquiry.shelf() as shelf:
        # A source may have been edited, deleted, closed or rejected while the model worked.
        if shelf.upholds(draft.citations):
            caveats.add(shelf, draft, hits)
            draft.parsed_texts |= shelf.made_from(draft.citations)
            draft.notices += mending
        else:
            draft = Draft(notices=[_CHANGED])
    draft.parsed_texts |= inquiry.earlier
    return draft


def _with_model(inquiry: RequestContext, hits: Sequence[Hit], progress: Progress) -> Generator[Step, None, Draft]:
    sending, unsent = _for_sending(inquiry, hits)
    # The model would answer from second-best evidence, and not know it.
    if hits[0] in unsent and (whole := _quoted(inquiry, hits)).lines:
        return replace(whole, notices=[_UNSENT])
    shown = set(inquiry.earlier)
    try:
        gateway = Gateway(inquiry.store, compiling=False, progress=progress, waited=inquiry.lost_seconds)
        sendable = sending.search(inquiry.query, HITS) if unsent else hits
        draft = yield from research.answer(gateway, sending, sendable, shown)
    except ModelError as error:
        # The cause names the server, which is the operator's business.
        advice = " If it is only slow, raise BIBLE_ANSWER_TIMEOUT." if isinstance(error, SilentError) else ""
        progress.announce(f"Warning: the model gave no answer. {error}{advice}")
        return replace(_quoted(inquiry, hits), notices=[_failure(error, inquiry.store.settings.answer_timeout)])
    beside = _quoted(inquiry, unsent)
    if beside.lines and not draft.lines:
        return replace(beside, notices=[_UNSENT])
    if beside.lines and unsent[0].score >= hits[0].score - PASSAGE_MARGIN:
        (first,) = beside.lines[0]
        draft.lines.append((replace(first, text=f"Also: {first.text}", disputed=False),))
        draft.notices.append(_UNSENT)
    return replace(draft, parsed_texts=shown)


def _for_sending(inquiry: RequestContext, hits: Sequence[Hit]) -> tuple[RequestContext, list[Hit]]:
    """The inquiry as one that reads only what may go to the model, and the hits that may not."""
    with inquiry.shelf() as shelf:
        reader = replace(inquiry.reader, outbound=access.outbound(shelf.db, inquiry.store.settings))
        sendable = replace(shelf.view, reader=reader).readable_among(hit.unit for hit in hits)
    return replace(inquiry, reader=reader), [hit for hit in hits if hit.unit not in sendable]


def _quoted(inquiry: RequestContext, hits: Sequence[Hit]) -> Draft:
    # Among the passages found, a follow-up's own words choose the sentences, or the last answer would come again.
    asked = inquiry.question if terms(inquiry.question) else inquiry.query
    return quoted_answer.answer(inquiry.models, inquiry.mended(asked), hits)


def _failure(error: ModelError, seconds: float) -> Notice:
    match error:
        case SilentError():
            cause = f"did not answer within {seconds:g} seconds"
        case UnavailableError():
            cause = "is not available"
        case _:
            cause = "gave no answer that passed the checks"
    return Notice(kind="model_failed", text=f"The model {cause}, so only the sources' own words were used.")
