"""Decides on a correction. An accepted correction becomes a raw item, and supersedes the wrong sentence."""

from datetime import UTC, datetime

from answers.feedback import correction_targets, corrections, ratings
from answers.feedback.correction_targets import TargetSentence
from answers.feedback.corrections import UNNAMED, VisibleCorrection
from answers.reader_service import ReaderService
from compiler.extract.corrections import StoredCorrection
from compiler.pipeline import derive
from compiler.review import apply_reviews
from jobs import queue
from schema.api import review
from schema.derived import Evidence
from schema.errors import ForbiddenError, NotFoundError, UsageError
from schema.events import CORRECTION, CORRECTIONS, Acl, Item, SyncStarted
from schema.progress import SILENT
from services.sources import uploads
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import Store, changing_items
from store.raw.ingest import Ingest
from store.raw.revisions import public_id
from store.review import correction_decisions, decisions
from store.review.corrections import being_published, notify
from text.words import clipped


def list_corrections(service: ReaderService, identifier: str | None = None) -> review.Corrections:
    with service.store.reading() as db:
        found = corrections.listed(db, service.reader, identifier)
    return review.Corrections(corrections=[_described(service, correction) for correction in found])


def _described(service: ReaderService, found: VisibleCorrection) -> review.Correction:
    meant = correction_targets.obvious_target(found.candidates)
    sentences = [
        review.Replaceable(
            id=option.id,
            citation=option.citation,
            text=option.sentence.quote,
            earlier=option.earlier,
            suggested=option is meant,
        )
        for option in found.candidates
    ]
    more = {
        "citations": service.citations(found.proposal.citations),
        "for_team": found.for_team,
        "sentences": sentences,
    }
    effect = corrections.effect(found) if found.decidable else ""
    return review.Correction.model_validate(vars(found) | vars(found.proposal) | more | {"effect": effect})


def decide(store: Store, reader: Reader, identifier: str, ruling: review.Ruling) -> str:
    """Accepts or rejects a correction, and returns a sentence that tells the decider the result."""
    decider = str(reader.email)
    with store.pool.connection() as db:
        with changing_items(db):
            found = next(iter(corrections.listed(db, reader, identifier)), None)
            if found is None:
                raise NotFoundError("There is no such correction.")
            if found.own:
                raise ForbiddenError("Someone else must decide on a correction of yours.")
            if not correction_decisions.decide(db, identifier, decider, ruling.note, accept=ruling.accept):
                raise UsageError("That correction has been decided already.")
            notify(db, identifier, [found.proposer])
            audit_log.record(
                db, decider, f"correction.{'accept' if ruling.accept else 'reject'}", correction=identifier
            )
            wrong = _wrong_sentence(db, found, ruling) if ruling.accept else None
            waiting = _publish(db, store, found, decider, wrong, ruling.note) if ruling.accept else set()
        if not waiting:
            return "Accepted, but not shown, since what it corrects is gone." if ruling.accept else "Rejected."
        derive(db, store.settings, SILENT, only=waiting)
        queue.compile_soon(db, store.settings)
    if found.for_team:
        return "Accepted. It is a source now."
    replaced = f"replaces “{wrong.quote}”" if wrong else "replaces nothing"
    return f"Accepted. It is a source now, and {replaced}. Fix the original too, if you can."


def _wrong_sentence(db: Connection, found: VisibleCorrection, ruling: review.Ruling) -> Evidence | None:
    """The sentence that the decider chose, or else the one clearly meant. A guess could remove a true sentence."""
    if (ruling.replaces or 0) > max(len(found.corrects), 1):
        raise UsageError(f"That answer has no citation {ruling.replaces}.")
    if ruling.replaces == 0:
        if ruling.sentence:
            raise UsageError("A correction that only adds replaces no sentence. Give one of the two choices.")
        return None
    if being_published(db, [quote.source.item for quote in found.corrects]):
        raise UsageError("Another correction of that source is still being published. Try again in a moment.")
    options = [option for option in found.candidates if ruling.replaces in (None, option.citation)]
    if ruling.sentence:
        chosen = next((option for option in options if option.id == ruling.sentence), None)
        if chosen is None:
            raise UsageError("That sentence is not among those that it can replace now. Look at the correction again.")
        return chosen.sentence
    chosen = options[0] if ruling.replaces and len(options) == 1 else correction_targets.obvious_target(options)
    if chosen is None and correction_targets.needs_choice(options):
        raise _choice_needed("Another correction of the same quote was accepted already.", options)
    if chosen is None and ruling.replaces and options:
        raise _choice_needed(f"Citation {ruling.replaces} has several sentences.", options)
    return chosen.sentence if chosen else None


def _choice_needed(reason: str, options: list[TargetSentence]) -> UsageError:
    listing = "".join(f"\n{option.id}  {clipped(option.sentence.quote, 200)}" for option in options)
    return UsageError(f"{reason} Choose the sentence that this one replaces, or choose to replace nothing.{listing}")


def _publish(
    db: Connection, store: Store, found: VisibleCorrection, decider: str, wrong: Evidence | None, note: str
) -> set[int]:
    """Stores the correction as an item. Returns the items that wait for the compiler."""
    source = uploads.source_of(db, decider, found.team, "corrections")
    if source.paused:
        raise ForbiddenError(f"An admin has paused the source {source.name}.")
    quote, key = wrong or next(iter(found.corrects), None), f"correction:{found.id}"
    item = correction_decisions.add_item(db, key, quote.source.item if quote else None)
    binding = apply_reviews.texts(db, [quote])[quote.parsed_text].bind(quote) if quote else None
    asked = found.proposal.text if found.proposal.question == UNNAMED else found.proposal.question
    original = StoredCorrection(
        title=quote.source.title if quote else clipped(asked, 90).rstrip("?"),
        heading="".join(binding.headings[-1:]) if binding else "",
        text=found.proposal.text,
        proposer=found.proposer,
        accepter=decider,
        day=datetime.now(UTC).date(),
    )
    team = Acl(key=source.location, label="corrections", principals=frozenset([access.team_principal(found.team)]))
    raw = Item(
        key=key,
        kind="file",
        content=original.model_dump_json().encode(),
        media_type=CORRECTION,
        origin=CORRECTIONS if quote else "Contributions",
        path=f"Correction {found.id[:8]}",
        url=f"/v1/items/{public_id(key)}/original",
        scope=source.location,
        acl=None if quote else team.key,
        author=found.proposer,
        details=_corrected_passage(db, quote, original) if quote else {},
    )
    ingest = Ingest(db=db, settings=store.settings, source=source)
    ingest.store_events([SyncStarted(), team, raw])
    if wrong and binding:
        claim, beside = correction_decisions.claim_at(db, wrong), [public_id(key)]
        decisions.add(db, decider, "supersede", claim, binding, note=note, beside=beside, successor=item)
        apply_reviews.apply_to_items(db, [wrong.source.item])
    ratings.record_outcome(db, asked, answered=True)
    return ingest.waiting


def _corrected_passage(db: Connection, quote: Evidence, original: StoredCorrection) -> dict[str, str]:
    """If the corrected item gains readers, they get the correction only while the item still has this passage."""
    earlier = correction_decisions.corrected_passage(db, quote.source.item)
    return earlier or {"title": original.title, "heading": original.heading, "quote": quote.quote}
