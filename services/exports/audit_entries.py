"""Notes what an export shows, and logs that before the reader gets it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from answers import audit_entries
from answers.reader_service import ReaderService
from compiler.pages.page_model import PageMeta
from schema.api.exports import Scope
from schema.derived import Evidence
from schema.errors import BibleError
from store.acl import access
from store.audit.audit_log import Detail
from store.audit.audit_texts import Read
from store.wiki import export_queries


class WithdrawnError(BibleError):
    """Something in an export stopped being the reader's while it was made."""


@dataclass
class ExportAudit:
    desk: ReaderService
    shown: set[tuple[str, int]] = field(default_factory=set)

    def note(self, evidence: Iterable[Evidence]) -> None:
        self.shown |= audit_entries.revisions(evidence)

    def note_title(self, head: PageMeta) -> None:
        sources = [*(each.subject.source for each in head.documents), *(e.entity.source for e in head.entities[:1])]
        self.shown.update((each.item, each.revision) for each in sources)

    def close(self, kind: str, wanted: Scope, text: str | None = None, **counts: int) -> None:
        """Call it with no connection in hand. `text` is what the reader typed, which the log can forget."""
        items = {item for item, _ in self.shown}
        with self.desk.store.reading() as db:
            # They may have left a group since they asked.
            reader = access.reader(db, self.desk.reader.email)
            still_open = export_queries.count_readable(db, reader, items)
        if still_open < len(items):
            raise WithdrawnError("A source was deleted or closed while the export was made. Ask for it again.")
        options = wanted.model_dump(mode="json", exclude={"topic"}, exclude_defaults=True)
        details: dict[str, Detail] = {**options, **counts}
        self.desk.log(Read(action=f"export.{kind}", shown=self.shown, text=text, details=details))
