"""Answers with the model where it is set, allowed and working, and otherwise in the sources' own words."""

from collections.abc import Generator
from dataclasses import replace

from answers import caveats, extractive, research
from answers.drafts import Draft
from answers.excerpts import PASSAGE_MARGIN
from answers.inquiry import Inquiry
from answers.search import Hit
from models.gateway import Gateway
from schema import replies
from schema.errors import ModelError, UnavailableError
from schema.progress import Progress
from store import access

HITS = 5
_UNSENT = replies.Notice(
    kind="not_sent", text="This is quoted as it stands, because its source may not go to the model."
)


def ask(inquiry: Inquiry, earlier: set[int], progress: Progress) -> Generator[replies.Step, None, Draft]:
    """Yields what it is doing. `earlier` are the renditions behind the conversation so far."""
    yield replies.Step(step="Searching")
    hits = inquiry.search(inquiry.query, HITS)
    if inquiry.store.settings.writer:
        draft = yield from _with_model(inquiry, hits, set(earlier), progress)
    else:
        draft = extractive.answer(inquiry.models, inquiry.query, hits)
    with inquiry.shelf() as shelf:
        # A source may have been edited, deleted or closed while the model worked.
        cited = {each.rendition for each in draft.citations}
        if cited - shelf.units(cited).keys():
            return Draft(
                notices=[replies.Notice(kind="incomplete", text="A source changed meanwhile. Please ask again.")]
            )
        caveats.add(shelf, draft)
        draft.renditions |= shelf.made_from(draft.citations)
    return draft


def _with_model(
    inquiry: Inquiry, hits: list[Hit], shown: set[int], progress: Progress
) -> Generator[replies.Step, None, Draft]:
    with inquiry.shelf() as shelf:
        sending = replace(
            inquiry, reader=replace(inquiry.reader, outbound=access.outbound(shelf.db, inquiry.store.settings))
        )
        sendable = replace(shelf.view, reader=sending.reader).readable_among(hit.unit for hit in hits)
    unsent = [hit for hit in hits if hit.unit not in sendable]
    quoted = extractive.answer(inquiry.models, inquiry.query, unsent)
    quoted.notices += [_UNSENT] if quoted.lines else []
    if (quoted.lines and hits[0] in unsent) or not hits:
        return quoted
    try:
        gateway = Gateway(inquiry.store, compiling=False, progress=progress)
        draft = yield from research.answer(
            gateway, sending, sending.search(inquiry.query, HITS) if unsent else hits, shown
        )
    except ModelError as error:
        # The cause names the server, which is the operator's business.
        progress.announce(f"Warning: the model gave no answer. {error}")
        draft = extractive.answer(inquiry.models, inquiry.query, hits)
        cause = "is not available" if isinstance(error, UnavailableError) else "gave no answer that passed the checks"
        draft.notices.append(
            replies.Notice(kind="model_failed", text=f"The model {cause}, so only the sources' own words were used.")
        )
        return draft
    if quoted.lines and not draft.lines:
        return quoted
    if quoted.lines and unsent[0].score >= hits[0].score - PASSAGE_MARGIN:
        draft.lines += [(replace(line[0], text="Also: " + line[0].text),) for line in quoted.lines[:1]]
    draft.renditions = shown
    return draft
