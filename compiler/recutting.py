"""After an upgrade, cuts and indexes stored passages again. Claims, reviews and a model's readings stay as they are."""

from dataclasses import replace

from compiler import batches
from compiler.chunk import document_parts, passages, questions
from compiler.extract import contributions, definitions, name_uses
from compiler.index import keyword_weights
from compiler.review import apply_reviews
from compiler.versions import marks
from schema.contributions import Contribution
from schema.derived import Extraction
from schema.logs import Loggable, Public
from schema.parsed_texts import Unit
from schema.progress import Progress
from schema.settings import Settings
from schema.versions import VersionMarks
from store.db import Connection, DatabaseUnavailableError, session
from store.db.database import changing_items
from store.people.contributions import replace_for_units
from store.search import keyword_index
from store.wiki import documents, extractions, names, pending_work, version_marks
from store.wiki.extractions import PassageRows

BATCH_SIZE = 50


def catch_up(db: Connection, settings: Settings, progress: Progress) -> None:
    outdated = extractions.with_older_passages(db, passages.VERSION)
    if not outdated:
        return
    for start in progress.track(range(0, len(outdated), BATCH_SIZE), "Indexing again"):
        made: dict[int, PassageRows] = {}
        marked: dict[int, VersionMarks] = {}
        parts: dict[int, documents.PartRows] = {}
        contributed: dict[int, list[Contribution]] = {}
        named: dict[int, names.Renewal] = {}
        units = outdated[start : start + BATCH_SIZE]
        for unit in units:
            try:
                loaded = batches.load(db, pending_work.stored_members(db, unit))
                extraction = batches.extract(loaded)
                made[unit] = _reindexed(db, unit, loaded) if settings.embedder else _cut(db, unit, loaded, extraction)
                named[unit] = names.Renewal(extraction.claims, name_uses.of_unit(loaded))
                parts[unit] = documents.part_rows(document_parts.split(loaded))
                marked |= {unit: found} if (found := marks.read(loaded)) else {}
                contributed[unit] = contributions.of_unit(loaded)
            except DatabaseUnavailableError:
                raise
            except Exception as error:
                kind = Public(type(error).__name__)
                progress.announce(Loggable("Warning: a document keeps its earlier passages (%s).", kind))
        with changing_items(db):
            present = extractions.set_passage_version(db, units, passages.VERSION)
            replaced = {unit: made[unit] for unit in present if unit in made}
            extractions.replace_passages(db, replaced)
            documents.replace_parts(db, {unit: parts[unit] for unit in present if unit in parts})
            version_marks.add_missing(db, {unit: marked[unit] for unit in present if unit in marked})
            replace_for_units(db, {unit: contributed[unit] for unit in present if unit in contributed})
            names.renew(db, {unit: named[unit] for unit in present if unit in named})
            for unit in extractions.needing_review(db, list(replaced)):
                apply_reviews.apply_to_unit(db, unit)
    keyword_index.flush_pending(db)
    session.analyze(db)


def _cut(db: Connection, unit_id: int, unit: Unit, extraction: Extraction) -> PassageRows:
    noted = questions.of_passages(passage for passage, _ in extractions.stored_passages(db, unit_id))
    return batches.passage_rows(unit, questions.attached(extraction.passages, noted))


def _reindexed(db: Connection, unit_id: int, unit: Unit) -> PassageRows:
    """New keywords for the same passages, because an embedding endpoint would be paid again for any other text."""
    stored = list(extractions.stored_passages(db, unit_id))
    paired = zip(definitions.by_passage(unit, (passage for passage, _ in stored)), stored, strict=True)
    made = ((passage, keyword_weights.entry(passage), probe, defined) for (passage, defined), (_, probe) in paired)
    return extractions.passage_rows(
        (passage, replace(entry, probe=probe or entry.probe), defined) for passage, entry, probe, defined in made
    )
