"""Records that an owner confirms or disputes a change. Readers see that at once, and git at the next compile."""

from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from jobs import queue
from schema.api.overtaken import ChangeDecided
from schema.derived import ChangeVerdict
from schema.errors import NotFoundError
from services.overtaken import owners, passages
from services.overtaken.passages import Overtaken
from store.db import Connection
from store.db.database import changing_items
from store.review import announced_disputes, change_decisions
from store.review.announced_disputes import Side

_RESULTS: dict[ChangeVerdict, str] = {
    "confirm": "Confirmed. The page now says so. Please edit the document too.",
    "dispute": "Disputed. Readers now see that the sources disagree, until a reviewer resolves it.",
    "undo": "Undone. The change stands as it did before any decision.",
}


def decide(service: ReaderService, identifier: str, verdict: ChangeVerdict) -> ChangeDecided:
    """Only for someone who owns the document, and can read it and the message now."""
    reader = service.reader
    with service.store.pool.connection() as db:
        with changing_items(db):
            own = owners.own_passages(WikiView(db=db, reader=reader, team=None), [passages.document_of(identifier)])
            found = next((one for one in own if one.has_id(identifier)), None)
            if found is None:
                raise NotFoundError(
                    "There is no such change to a document of yours. The document or the message may have changed."
                )
            if verdict != _standing(found):
                _record(db, service, found, verdict)
        queue.compile_soon(db, service.store.settings)
    return ChangeDecided(result=_RESULTS[verdict])


def _standing(found: Overtaken) -> ChangeVerdict:
    return "undo" if not found.decision else "dispute" if found.decision.is_dispute else "confirm"


def _record(db: Connection, service: ReaderService, found: Overtaken, verdict: ChangeVerdict) -> None:
    old, new = found.passage, found.statement
    change_decisions.mark_pages_stale(db, [old.at[0], new.at[0]])
    # The review queue otherwise has only the disputes on pages that the whole team can read.
    if verdict == "dispute":
        announced_disputes.add(db, [(Side(*old.at, old.claim.evidence), Side(*new.at, new.claim.evidence))])
    elif _standing(found) == "dispute":
        announced_disputes.settle(db, change_decisions.claim_ids(db, found.pair))
    decider = str(service.reader.email)
    change_decisions.add(db, decider, verdict, old.claim, new.claim, shell_actor=service.shell_actor)
