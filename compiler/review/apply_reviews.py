"""Applies reviews and draft rules to a stored document or thread, and undoes those that no longer apply."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from compiler.index import keyword_weights
from compiler.review import copies, withheld_links
from compiler.review.claim_identity import ReviewedText
from compiler.review.verdicts import LocatedReview, Verdicts
from schema.derived import Claim, ClaimState, Entity, Evidence, Passage
from schema.parsed_texts import ParsedText
from store.db import Connection, session
from store.db.database import changing_items
from store.raw import parsed
from store.review import decisions, effects
from store.review.effects import ClaimStatus, UnitAfterReview, UnitBeforeReview
from store.search.keyword_index import add_index

BATCH_SIZE = 20
# Quotes, and whether to show or hide them. Each layer overrides those before it.
Layers = Sequence[tuple[Sequence[Evidence], bool]]


def catch_up(db: Connection, limit: int | None = None) -> None:
    """Applies reviews again to the units whose draft rules have changed, or whose approvals have expired."""
    effects.mark_expired(db)
    done = 0
    while (limit is None or done < limit) and effects.outdated_units(db, 1):
        with changing_items(db):
            for unit in effects.outdated_units(db, BATCH_SIZE):
                apply_to_unit(db, unit)
        done += BATCH_SIZE


def apply_to_items(db: Connection, items: Sequence[str]) -> None:
    """Applies reviews to these items, their copies and their earlier revisions, which answers about the past use."""
    for unit in effects.units_of(db, items):
        apply_to_unit(db, unit)


def apply_to_unit(db: Connection, unit: int) -> None:
    """Applies reviews to one unit, and indexes the passages that change. Call it inside `changing_items`."""
    given, stored = effects.load(db, unit)
    changed = effects.save(db, unit, given, stored, compute_effects(db, unit, given))
    add_index(db, [(at, keyword_weights.entry(passage)) for at, passage in changed.items() if passage.pieces])


@dataclass(frozen=True, kw_only=True)
class LocatedReviews:
    verdicts: Verdicts
    texts: Mapping[int, ReviewedText]


def locate_reviews(db: Connection, unit: int, given: UnitBeforeReview) -> LocatedReviews:
    """Finds the reviews of the unit's items, and of those that they are copies of, in its text."""
    quotes = [claim.evidence for claim in given.claims.values()]
    quotes += [piece for passage in given.passages.values() for piece in passage.pieces]
    text = texts(db, quotes)
    current, located = {quote.source.item: text[quote.parsed_text] for quote in quotes}, []
    # A message's copy has the same ts. A file has none, and is a unit of its own.
    by_ts = {quote.source.ts: quote.source.item for quote in quotes}
    for review in decisions.of_unit(db, unit):
        reviewed_source = review.binding.evidence.source
        item = by_ts.get(reviewed_source.ts, "") if review.inherited else reviewed_source.item
        if own := current.get(item):
            places = own.locate(review.binding)
            hanging = own.hanging(places) if review.verdict in ("reject", "supersede") else []
            located.append(LocatedReview(review=review, places=places, hanging=hanging))
    adopted = copies.adopted(located, given.claims, [*given.entities.values()], text)
    return LocatedReviews(verdicts=Verdicts(adopted, given.claims, session.now(db)), texts=text)


def compute_effects(db: Connection, unit: int, given: UnitBeforeReview) -> UnitAfterReview:
    """Computes what the reviews and draft rules make of the unit, and stores nothing."""
    found, claims = locate_reviews(db, unit, given), given.claims
    outcomes = {name: found.verdicts.of(name) for name in claims}
    approved = (claims[name].evidence for name, outcome in outcomes.items() if outcome.state == "approved")
    lead_ins = [above for quote in approved for above in found.texts[quote.parsed_text].lead_ins(quote)]
    wholly, positions = _drafts(given)
    drafts = {name for position, name in enumerate(claims) if wholly or position in positions}
    status_of = {name: _status(outcomes[name].state, draft=name in drafts) for name in claims}
    for name, claim in claims.items():
        if status_of[name] == "draft" and any(map(claim.evidence.overlaps, lead_ins)):
            status_of[name] = "approved"
    shown = [claims[name] for name in claims if status_of[name] in ("open", "approved")]
    partly = {name for name in claims if outcomes[name].partly} - drafts
    hidden = [claims[name] for name in claims if status_of[name] not in ("open", "approved") and name not in partly]
    withheld = [place for verdict in found.verdicts.withheld for place in (*verdict.places, *verdict.hanging)]
    layers = [(_quotes(hidden), False), ([*_quotes(shown), *lead_ins], True), (withheld, False)]
    trimmed = {at: _trim(passage, layers, shown=not wholly) for at, passage in given.passages.items()}
    trimmed |= _beside_cuts(given.passages, [cut for _, some in trimmed.values() for cut in some])
    passages = {at: passage for at, (passage, _) in trimmed.items()}
    cuts = [cut for _, some in trimmed.values() for cut in some]

    def remainder(claim: Claim) -> tuple[Evidence, ...]:
        elsewhere = [([*withheld, *(other.evidence for other in shown), *_quotes(hidden)], False)]
        return tuple(_runs(claim.evidence, _mask(claim.evidence, elsewhere, shown=True), b"\x01+"))

    statuses = [
        ClaimStatus(
            status=status_of[name],
            state=outcome.state,
            review=outcome.review,
            compatible=tuple(outcome.compatible),
            remainder=remainder(claims[name]) if name in partly else (),
        )
        for name, outcome in outcomes.items()
    ]
    files = [text.parsed_text for text in found.texts.values() if cuts and text.parsed_text.source.kind == "file"]
    unlinked = {key for file in files for key in withheld_links.addresses(file, given.origin, cuts)}

    def keys(entity: Entity) -> list[str]:
        unnamed = withheld_links.aliases(entity, passages.values()) if cuts else set()
        return sorted(unnamed | unlinked.intersection(entity.refers))

    return UnitAfterReview(
        claims=statuses,
        passages=passages,
        cuts=frozenset((cut.parsed_text, cut.start, cut.start + len(cut.quote)) for cut in cuts),
        subject_keys=sorted(unlinked.intersection(given.refers)),
        entity_keys={position: keys(entity) for position, entity in given.entities.items()},
    )


def texts(db: Connection, quotes: Sequence[Evidence]) -> dict[int, ReviewedText]:
    """The parsed texts that these quotes come from, by id."""
    sources = {quote.parsed_text: quote.source for quote in quotes}
    documents = parsed.documents(db, list(sources))
    described = [quote for quote in dict.fromkeys(quotes) if quote.picture]
    whole = [quote for quote in described if not any(other != quote and other.covers(quote) for other in described)]
    return {
        at: ReviewedText(
            ParsedText(id=at, source=sources[at], document=document), [one for one in whole if one.parsed_text == at]
        )
        for at, document in documents.items()
    }


def _drafts(given: UnitBeforeReview) -> tuple[bool, set[int]]:
    """Whether all of the unit needs approval, and else which of its claims do."""
    drafted = [entity for entity in given.entities.values() if entity.type in given.drafted]
    wholly = None in given.drafted or any(entity.main for entity in drafted)
    positions = {spot.position for entity in drafted for spot in entity.placements}
    return wholly or (not given.entities and any(own in given.drafted for own in given.types)), positions


def _status(state: ClaimState, *, draft: bool) -> str:
    return state if state in ("approved", "rejected", "superseded") else "draft" if draft else "open"


def _quotes(claims: Iterable[Claim]) -> list[Evidence]:
    return [quote for claim in claims for quote in claim.quotes]


def _trim(whole: Passage, layers: Layers, *, shown: bool) -> tuple[Passage, list[Evidence]]:
    """The passage without its hidden text, and the text that was cut."""
    pieces, steps, cuts = list[Evidence](), list[int](), list[Evidence]()
    for at, piece in enumerate(whole.pieces):
        mask = _mask(piece, layers, shown=shown)
        kept = [piece] if all(mask) else list(_runs(piece, mask, b"\x01+"))
        steps += range(len(pieces), len(pieces) + len(kept)) if at in whole.steps else []
        pieces += kept
        cuts += _runs(piece, mask, b"\x00+")
    # Its questions may be about the text that was cut.
    return replace(whole, pieces=tuple(pieces), steps=tuple(steps), questions=()) if cuts else whole, cuts


def _beside_cuts(
    passages: Mapping[int, Passage], cuts: Sequence[Evidence]
) -> dict[int, tuple[Passage, list[Evidence]]]:
    """Cuts the descriptions of the pictures that go with cut text, since they may show the same."""
    return {
        at: _trim(passage, (), shown=False)
        for at, passage in passages.items()
        if passage.pieces and (picture := passage.pieces[0].picture)
        if any(cut.start < picture.beside[1] and picture.beside[0] < cut.start + len(cut.quote) for cut in cuts)
    }


def _mask(piece: Evidence, layers: Layers, *, shown: bool) -> bytearray:
    """For each character, whether it is shown."""
    mask = bytearray([shown]) * len(piece.quote)
    for quote, show in ((quote, show) for some, show in layers for quote in some if quote.overlaps(piece)):
        start, end = max(quote.start - piece.start, 0), min(quote.start + len(quote.quote) - piece.start, len(mask))
        mask[start:end] = bytes([show]) * (end - start)
    return mask


def _runs(piece: Evidence, mask: bytearray, pattern: bytes) -> Iterator[Evidence]:
    for match in re.finditer(pattern, mask):
        text = piece.quote[match.start() : match.end()]
        if any(map(str.isalnum, text)):
            yield replace(piece, start=piece.start + match.end() - len(text.lstrip()), quote=text.strip())
