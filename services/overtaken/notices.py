"""Decides which owners are told that chat has overtaken a document, and how often."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from answers.wiki_view import WikiView
from compiler.versions import in_force
from services.overtaken import listing, owners
from services.overtaken.owners import Owners
from services.overtaken.passages import Overtaken
from store.acl import access
from store.acl.access import Reader
from store.answers import owner_notices
from store.db import Connection
from store.db.database import Store
from store.wiki import overtaken

# Older changes are only listed, and more messages wait for another day, so that a first import floods nobody.
MAX_AGE_DAYS, MAX_DAILY = 14, 5
# Documents that are looked at in one go, so that other notifications do not wait for long.
BATCH_SIZE = 5


@dataclass(frozen=True, kw_only=True)
class Notice:
    """The passages of one document that one thread has overtaken."""

    email: str
    thread: int  # a unit
    passages: Sequence[Overtaken]

    @property
    def document(self) -> str:
        return self.passages[0].document


def due_documents(store: Store) -> list[str]:
    if not store.settings.notify_owners:
        return []
    with store.reading() as db:
        return owner_notices.due(db, _first_day(), BATCH_SIZE)


def untold_owners(db: Connection, document: str) -> list[str]:
    """The addresses of the document's owners for whom a notice is due."""
    # This reader only finds out who they are. What they are told is read with their own rights.
    everything = WikiView(db=db, reader=access.unrestricted_reader(db), team=None)
    pairs = overtaken.readable(db, everything.reader, None, items=[document], owners=None)
    found = Owners(everything).of(pair.passage[0] for pair in pairs)
    people = {str(owner.email): owner for some in found.values() for owner in some}
    return sorted(email for email, owner in people.items() if any(for_owner(db, owner, document)))


def for_owner(db: Connection, reader: Reader, document: str) -> Iterator[Notice]:
    """What this person has yet to be told about the document, if they own it."""
    email, by_thread = str(reader.email), defaultdict(list)
    for one in listing.distinct(owners.own_passages(WikiView(db=db, reader=reader, team=None), [document])):
        is_news = one.may_notify and not one.decision and (one.statement.claim.said or date.min) >= _first_day()
        if is_news and owner_notices.may_send(db, email, document, _messages([one]), daily=MAX_DAILY):
            # A change that was repeated belongs with the others of the thread that first made it.
            by_thread[min(one.repeats, key=lambda same: same.claim.order).at[0]].append(one)
    return (Notice(email=email, thread=thread, passages=found) for thread, found in by_thread.items())


def take(db: Connection, notice: Notice) -> int | None:
    """Records the notice as sent, and returns its id. Returns None if it is no longer due."""
    messages = _messages(notice.passages)
    return owner_notices.take(db, notice.email, notice.document, messages, notice.thread, daily=MAX_DAILY)


def _messages(found: Sequence[Overtaken]) -> set[str]:
    return {same.claim.evidence.source.item for one in found for same in one.repeats}


def _first_day() -> date:
    return in_force.today() - timedelta(days=MAX_AGE_DAYS)
