"""The screen step: applies reviews and draft rules to a stored unit, and undoes what they no longer ask."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from psycopg.rows import DictRow

from compiler import index
from compiler.binding import Text
from compiler.verdicts import Located, Verdicts
from schema.derived import ClaimState, Evidence, Passage
from schema.renditions import Rendition
from store import renditions, reviews
from store.database import changing_items
from store.derived import CLAIM, ENTITY, PASSAGE, to_json
from store.index import add_index
from store.queries import Connection, column, rows, run, table, value

AT_ONCE = 20


def catch_up(db: Connection, most: int | None = None) -> None:
    """Screens the units whose rules have changed, or whose approvals have run out."""
    if value(db, "review.any_expired"):
        with changing_items(db):
            run(db, "review.note_expired")
    done = 0
    while (most is None or done < most) and value(db, "review.unscreened", limit=1):
        with changing_items(db):
            for unit in column(db, "review.unscreened", limit=AT_ONCE):
                screen(db, unit)
        done += AT_ONCE


def screen_items(db: Connection, items: Sequence[str]) -> None:
    """Their past as well, so that a rejected claim is in no answer about an earlier day."""
    for unit in column(db, "review.units_of", items=list(items)):
        screen(db, unit)


def screen(db: Connection, unit: int) -> None:
    """Call it inside `changing_items`."""
    stored = rows(db, "review.unit_claims", unit=unit)
    claims = {row["id"]: CLAIM.validate_json(row["record"]) for row in stored}
    passages = [(row, PASSAGE.validate_json(row["whole"])) for row in rows(db, "review.unit_passages", unit=unit)]
    quotes = [*(each.evidence for each in claims.values()), *(piece for _, one in passages for piece in one.pieces)]
    text = texts(db, quotes)
    verdicts = Verdicts(_located(db, unit, quotes, text), claims, value(db, "database.now"))
    outcomes = {name: verdicts.of(name) for name in claims}
    approved = (claims[name].evidence for name, each in outcomes.items() if each.state == "approved")
    lead_ins = [above for each in approved for above in text[each.rendition].lead_ins(each)]
    wholly, held = _drafts(db, unit)
    decided = []
    for row in stored:
        outcome, quote = outcomes[row["id"]], claims[row["id"]].evidence
        standing = _standing(outcome.state, draft=wholly or row["position"] in held)
        standing = "approved" if standing == "draft" and any(map(quote.overlaps, lead_ins)) else standing
        decided.append({"position": row["position"], "id": row["id"], "standing": standing, **vars(outcome)})

    def quotes_of(*standings: str) -> list[Evidence]:
        return [quote for each in decided if each["standing"] in standings for quote in claims[each["id"]].quotes]

    layers = [
        (quotes_of("draft", "rejected", "superseded"), False),
        ([*quotes_of("open", "approved"), *lead_ins], True),
        ([place for each in verdicts.withheld for place in (*each.places, *each.hanging)], False),
    ]
    changed = run(db, "review.set_claims", unit=unit, rows=table(decided))
    cuts = [cut for row, passage in passages for cut in _trim(db, row, passage, layers, shown=not wholly)]
    run(db, "review.set_cuts", unit=unit, rows=table(cuts))
    run(db, "review.screened", unit=unit, changed=bool(changed))


def texts(db: Connection, quotes: Sequence[Evidence]) -> dict[int, Text]:
    """By rendition, the texts that these are from."""
    sources = {each.rendition: each.source for each in quotes}
    documents = renditions.documents(db, list(sources))
    return {at: Text(Rendition(id=at, source=sources[at], document=each)) for at, each in documents.items()}


def _located(db: Connection, unit: int, quotes: Sequence[Evidence], text: Mapping[int, Text]) -> list[Located]:
    current, found = {each.source.item: text[each.rendition] for each in quotes}, []
    for review in reviews.of_unit(db, unit):
        if own := current.get(review.binding.evidence.source.item):
            places = own.locate(review.binding)
            hanging = own.hanging(places) if review.verdict in ("reject", "supersede") else []
            found.append(Located(review=review, places=places, hanging=hanging))
    return found


def _drafts(db: Connection, unit: int) -> tuple[bool, set[int]]:
    """Whether all of the unit needs approval, and else which of its claims do."""
    (rules,) = rows(db, "review.unit_rules", unit=unit)
    entities = [ENTITY.validate_json(each) for each in column(db, "review.unit_entities", unit=unit)]
    held = [each for each in entities if each.type in rules["types"]]
    wholly = None in rules["types"] or any(each.main for each in held)
    positions = {spot.position for each in held for spot in each.placements}
    return wholly or (not entities and rules["type"] in rules["types"]), positions


def _standing(state: ClaimState, *, draft: bool) -> str:
    return state if state in ("approved", "rejected", "superseded") else "draft" if draft else "open"


def _trim(
    db: Connection, row: DictRow, whole: Passage, layers: Sequence[tuple[Sequence[Evidence], bool]], *, shown: bool
) -> list[Mapping[str, int]]:
    """Each layer shows or hides its quotes, over those before it. Returns what is cut."""
    pieces: list[Evidence] = []
    steps, cuts = list[int](), list[Mapping[str, int]]()
    for at, piece in enumerate(whole.pieces):
        mask = bytearray([shown]) * len(piece.quote)
        for quote, show in ((each, show) for some, show in layers for each in some if each.overlaps(piece)):
            start, end = max(quote.start - piece.start, 0), min(quote.start + len(quote.quote) - piece.start, len(mask))
            mask[start:end] = bytes([show]) * (end - start)
        kept = [piece] if all(mask) else list(_runs(piece, mask, b"\x01+"))
        steps += range(len(pieces), len(pieces) + len(kept)) if at in whole.steps else []
        pieces += kept
        cuts += ({"id": e.rendition, "start": e.start, "length": len(e.quote)} for e in _runs(piece, mask, b"\x00+"))
    passage = replace(whole, pieces=tuple(pieces), steps=tuple(steps)) if cuts else whole
    if passage != PASSAGE.validate_json(row["record"]):
        record, original = to_json(PASSAGE, passage), row["whole"] if cuts else None
        run(db, "review.set_passage", id=row["id"], record=record, whole=original)
        add_index(db, [(row["id"], index.entry(passage))] if passage.pieces else [])
    return cuts


def _runs(piece: Evidence, mask: bytearray, pattern: bytes) -> Iterator[Evidence]:
    for each in re.finditer(pattern, mask):
        text = piece.quote[each.start() : each.end()]
        if any(map(str.isalnum, text)):
            yield replace(piece, start=piece.start + each.end() - len(text.lstrip()), quote=text.strip())
