"""Collects the revisions that an export shows, and logs them before the reader gets it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from answers import audit_entries
from answers.reader_service import ReaderService
from compiler.pages.page_structure import PageMeta
from schema.api.exports import ExportOptions
from schema.derived import Evidence
from schema.errors import BibleError
from store.acl import access
from store.audit.audit_log import Detail
from store.audit.audit_texts import ReadEvent
from store.wiki import export_queries


class WithdrawnError(BibleError):
    """The reader lost access to a source while the export was being made."""


@dataclass
class ExportAudit:
    service: ReaderService
    shown: set[tuple[str, int]] = field(default_factory=set)

    def note(self, evidence: Iterable[Evidence]) -> None:
        self.shown |= audit_entries.revisions(evidence)

    def note_title(self, meta: PageMeta) -> None:
        sources = [
            *(document.subject.source for document in meta.documents),
            *(entity.entity.source for entity in meta.entities[:1]),
        ]
        self.shown.update((source.item, source.revision) for source in sources)

    def close(self, kind: str, options: ExportOptions, text: str | None = None, **counts: int) -> None:
        """Checks again that the reader can read everything, and writes the audit entry. Hold no connection.

        `text` is what the reader typed. The log keeps it only for a limited time.
        """
        items = {item for item, _ in self.shown}
        with self.service.store.reading() as db:
            # They may have left a group since they asked.
            reader = access.reader(db, self.service.reader.email)
            still_open = export_queries.count_readable(db, reader, items)
        if still_open < len(items):
            raise WithdrawnError("A source was deleted or closed while the export was made. Ask for it again.")
        chosen = options.model_dump(mode="json", exclude={"topic"}, exclude_defaults=True)
        details: dict[str, Detail] = {**chosen, **counts}
        self.service.log(ReadEvent(action=f"export.{kind}", shown=self.shown, text=text, details=details))
