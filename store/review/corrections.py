"""Stores proposed corrections, and looks up the sources that they correct."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter

from schema.api.review import CorrectionState
from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import first, rows, run, value


@dataclass(frozen=True, kw_only=True)
class Proposal:
    question: str  # or the title of the quote's source
    text: str  # what the proposer says is right
    answer: str = ""
    citations: tuple[Evidence, ...] = ()

    @property
    def of_quote(self) -> bool:
        """Whether it corrects a quote, and not an answer."""
        return [(quote.source.title, quote.quote) for quote in self.citations] == [(self.question, self.answer)]


@dataclass(frozen=True, kw_only=True)
class StoredCorrection:
    id: str
    team: str
    proposer: str
    at: datetime
    proposal: Proposal
    parsed_texts: list[int]  # everything that the corrected answer was made from
    state: CorrectionState
    decider: str | None
    note: str
    own: bool  # the reader proposed it
    readable: bool  # the reader has access to all of the answer's sources
    live: bool  # none of those sources has been deleted


_PROPOSAL, _QUOTES = TypeAdapter(Proposal), TypeAdapter(list[Evidence])


def add_proposal(
    db: Connection, identifier: str, proposal: Proposal, *, proposer: str, team: int | None, parsed_texts: list[int]
) -> int:
    """Returns the id of the team that it was filed under, which is "company" if none is given."""
    record = _PROPOSAL.dump_json(proposal).decode()
    fields = {"id": identifier, "record": record, "proposer": proposer, "team": team, "renditions": parsed_texts}
    return int(value(db, "corrections.propose", **fields))


def possible_deciders(db: Connection, team: int) -> tuple[list[str], list[str]]:
    """Two lists of addresses: the team's owner, if it has one, and all admins and compliance staff."""
    found = rows(db, "corrections.deciders", team=team)
    return [row["email"] for row in found if row["owns"]], [row["email"] for row in found if not row["owns"]]


def assign(db: Connection, identifier: str, recipients: list[str]) -> None:
    """Records who may decide on a correction, and notifies them."""
    run(db, "corrections.set_recipients", id=identifier, recipients=recipients)
    notify(db, identifier, recipients)


def notify(db: Connection, identifier: str, recipients: list[str]) -> None:
    """Queues a message about the correction for the Slack bot to send."""
    run(db, "corrections.tell", id=identifier, recipients=recipients)


def visible_corrections(db: Connection, reader: Reader, identifier: str | None) -> list[StoredCorrection]:
    """Those that the reader proposed, or was sent and can read the sources of. Open ones come first."""
    found = rows(db, "corrections.visible", id=identifier, email=reader.email, **reader.parameters)
    return [StoredCorrection(proposal=_PROPOSAL.validate_json(row.pop("record")), **row) for row in found]


def current(db: Connection, reader: Reader, item: str) -> tuple[int, int] | None:
    """The ids of the item's unit and parsed text, if the reader can read it."""
    row = first(db, "corrections.current", item=item, team=None, **reader.parameters)
    return (row["unit_id"], row["rendition_id"]) if row else None


def own_correction(db: Connection, item: str, correction: int) -> str | None:
    """The correction's public id, unless it belongs to a file that this item is only a copy of."""
    found: str | None = value(db, "corrections.own_correction", item=item, correction=correction)
    return found


def additions(db: Connection, items: Sequence[str]) -> list[tuple[str, list[Evidence]]]:
    """The accepted corrections of these items that replaced no sentence: each one's item and the quotes it is about."""
    found = rows(db, "corrections.additions", items=list(items))
    return [(row["public_id"], _QUOTES.validate_python(row["citations"] or [])) for row in found]


def being_published(db: Connection, items: Sequence[str]) -> bool:
    """Whether a correction of one of these items was accepted, and waits for the compiler."""
    return bool(value(db, "corrections.being_published", items=list(items)))
