"""Stores the decision on a correction, and the item that an accepted correction becomes."""

from psycopg.types.json import Jsonb

from schema.derived import Evidence
from store.db import Connection
from store.db.queries import run, value
from store.raw.revisions import public_id


def decide(db: Connection, correction: str, decider: str, note: str, *, accept: bool) -> bool:
    """Returns False if it was decided already."""
    state = "accepted" if accept else "rejected"
    return bool(run(db, "correction_decisions.decide", id=correction, state=state, decider=decider, note=note))


def add_item(db: Connection, key: str, corrected_item: str | None) -> int:
    """Creates a correction's item, anchored to the item that it corrects, and returns its id."""
    return int(value(db, "correction_decisions.add_item", id=public_id(key), key=key, corrected=corrected_item))


def corrected_passage(db: Connection, item: str) -> dict[str, str] | None:
    """If this item is itself a correction, the title, heading and quote of what it corrects."""
    details: dict[str, str] | None = value(db, "correction_decisions.corrected_passage", item=item)
    return details


def claim_at(db: Connection, quote: Evidence) -> str:
    """The id of the claim that has exactly this quote. Empty if there is none."""
    place = Jsonb({"rendition": quote.parsed_text, "start": quote.start, "quote": quote.quote})
    return value(db, "correction_decisions.claim_at", rendition=quote.parsed_text, evidence=place) or ""
