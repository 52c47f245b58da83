"""Answers a question with the language model if one is set, allowed and working, or else by quoting sources."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import zip_longest

from answers import caveats, conversations, version_notices, who_knows
from answers.agent.research import MAX_PEOPLE, Research
from answers.drafts import Draft
from answers.extractive import quoted_answer
from answers.request_context import RequestContext
from answers.retrieve import filter_notices
from answers.retrieve.search import Hit
from inference.llm.gateway import Gateway
from schema.api.responses import Notice, Step
from schema.errors import ModelError, ModelTimeoutError, ModelUnavailableError, TokenCapError
from schema.logs import Loggable, Public
from schema.progress import Progress
from store.acl import access
from store.search import filters
from text.words import terms

# Passages that quotes are chosen from, that open a model's research, and that are offered when nothing answers.
HITS, OPENING_HITS, CLOSEST = 5, 14, 3
# A passage that may not go to the model is quoted beside its answer if it scores within this of the best passage.
PASSAGE_MARGIN = 3.0
_CHANGED = Notice(kind="incomplete", text="A source changed while the answer was being written. Please ask again.")
_UNSENT = Notice(kind="not_sent", text="A source is quoted word for word, because it may not be sent to the model.")
_NOT_COUNTED = Notice(kind="not_sent", text="Sources that may not be sent to the model were not counted.")


def ask(context: RequestContext, progress: Progress) -> Generator[Step, None, Draft]:
    """Searches, drafts an answer and adds its caveats. Yields each step as it begins, and returns the draft."""
    yield Step(step="Searching")
    has_model = context.store.settings.writer is not None
    hits = _opening_hits(context) if has_model else context.search(context.query, HITS)
    if has_model and hits:
        draft = yield from _with_model(context, hits, progress)
    else:
        draft = _quoted(context, hits)
    if topic := who_knows.topic_of(context.question):
        draft = who_knows.with_people(context, topic, draft)
    if draft.found_nothing:
        draft = _with_pointers(draft, context, hits[:CLOSEST] if any(hit.is_related for hit in hits) else [])
    # Only a quoted answer uses the corrected spelling. A model reads the question as it was typed.
    is_quoted = draft.lines and draft.mode == "extractive"
    read_as = context.spell_corrected(context.question) if is_quoted else context.question
    with context.wiki() as wiki:
        # A source may have been edited, deleted, closed or rejected while the model worked.
        if wiki.can_cite(draft.citations):
            caveats.add(wiki, draft)
            version_notices.add(wiki, draft)
            draft.parsed_texts |= wiki.made_from(draft.citations)
            if read_as != context.question:
                draft.notices.append(Notice(kind="mended", text=f"The question was read as: {read_as}"))
        else:
            draft = Draft(notices=[_CHANGED])
    draft.parsed_texts |= context.earlier_texts
    draft.notices += filter_notices.for_filters(context, found=not draft.found_nothing)
    return draft


def _opening_hits(context: RequestContext) -> list[Hit]:
    """After an earlier question, the model gets passages for a follow-up and for a new topic, and decides."""
    queries = dict.fromkeys([context.query, context.question] if terms(context.question) else [context.query])
    rankings = [context.search(query, OPENING_HITS, for_model=True) for query in queries]
    in_turn = (hit for hits in zip_longest(*rankings) for hit in hits if hit)
    return list({hit.passage: hit for hit in in_turn}.values())[:OPENING_HITS]


def _with_model(context: RequestContext, hits: Sequence[Hit], progress: Progress) -> Generator[Step, None, Draft]:
    sending, unsent = _for_sending(context, hits)
    # If the best passage may not be sent, the model would answer from worse evidence without knowing it.
    if hits[0] in unsent and (whole := _quoted(context, hits)).lines:
        return replace(whole, notices=[_UNSENT])
    asker = conversations.asker_of(context.reader)
    gateway = Gateway(context.store, compiling=False, progress=progress, waited=context.lost_seconds, asker=asker)
    research = Research(gateway=gateway, context=sending)
    try:
        draft = yield from research.run(_opening_hits(sending) if unsent else hits)
    except ModelError as error:
        # The error names the model's server, so it goes to the operator and not to the asker.
        advice = " If it is only slow, raise BIBLE_ANSWER_TIMEOUT." if isinstance(error, ModelTimeoutError) else ""
        progress.announce(Loggable("Warning: the model gave no answer. %s%s", error, Public(advice)))
        return replace(_quoted(context, hits), notices=[_failure(error, context.store.settings.answer_timeout)])
    # A question back or a person's name cites nothing, and may come from any of the evidence.
    with context.wiki() as wiki:
        if not draft.lines and not wiki.can_cite(research.log.quotes):
            return Draft(notices=[_CHANGED])
    beside = _quoted(context, unsent)
    if beside.lines and not draft.lines:
        return replace(beside, notices=[_UNSENT])
    if beside.lines and unsent[0].score >= hits[0].score - PASSAGE_MARGIN:
        (first,) = beside.lines[0]
        draft.lines.append((replace(first, text=f"Also: {first.text}", disputed=False, opens="paragraph"),))
        draft.notices.append(_UNSENT)
    if unsent and any(notice.kind == "coverage" for notice in draft.notices):
        draft.notices.append(_NOT_COUNTED)
    return replace(draft, parsed_texts=research.log.parsed_texts)


def _with_pointers(draft: Draft, context: RequestContext, closest: Sequence[Hit]) -> Draft:
    """For a question without an answer: what was searched, the closest passages, and who may know."""
    related = (hit for hit in closest if hit.is_related)
    authors = dict.fromkeys(piece.source.author for hit in related for piece in hit.passage.pieces)
    people = draft.people_to_ask or [author for author in authors if author][:MAX_PEOPLE]
    return replace(draft, searched=draft.searched or [context.question], closest=closest, people_to_ask=people)


def _for_sending(context: RequestContext, hits: Sequence[Hit]) -> tuple[RequestContext, list[Hit]]:
    """Returns a context that reads only what may be sent to the model, and the hits that may not be sent."""
    with context.wiki() as wiki:
        reader = replace(context.reader, outbound=access.outbound(wiki.db, context.store.settings))
        if not context.filters.is_empty:  # this limits every tool, and not only search
            reader = replace(reader, only_items=filters.items(wiki.db, reader, context.team, context.filters))
        sendable = replace(wiki.view, reader=reader).readable_among(hit.unit for hit in hits)
    return replace(context, reader=reader), [hit for hit in hits if hit.unit not in sendable]


def _quoted(context: RequestContext, hits: Sequence[Hit]) -> Draft:
    # Choose sentences by a follow-up's own words. With the earlier question's too, the earlier answer would come again.
    is_as_typed = terms(context.question) and context.query.endswith(context.question)
    asked = context.question if is_as_typed else context.query
    return quoted_answer.answer(context.models, context.spell_corrected(asked), hits[:HITS])


def _failure(error: ModelError, seconds: float) -> Notice:
    match error:
        case TokenCapError():
            return Notice(kind="model_failed", text=f"{error} Only the sources' own words were used.")
        case ModelTimeoutError():
            cause = f"did not answer within {seconds:g} seconds"
        case ModelUnavailableError():
            cause = "is not available"
        case _:
            cause = "gave no answer that passed the checks"
    return Notice(kind="model_failed", text=f"The model {cause}, so only the sources' own words were used.")
