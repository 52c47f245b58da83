"""Describes what a reader was shown, for the audit log."""

from collections.abc import Collection, Iterable

from answers.shelf import Shelf
from compiler.catalog import Catalog
from compiler.pages import Head
from schema.derived import Evidence
from store import audit
from store.access import Reader
from store.audit_texts import Read
from store.queries import column


def actor(reader: Reader) -> str:
    """Someone in Slack may have no known address."""
    accounts = sorted(each for each in reader.principals if each.startswith("slack:"))
    return reader.email or (accounts[0] if accounts else audit.shell_actor())


def revisions(evidence: Iterable[Evidence]) -> set[tuple[str, int]]:
    return {(each.source.item, each.source.revision) for each in evidence}


def of_page(action: str, catalog: Catalog, head: Head, evidence: Collection[Evidence]) -> Read:
    view, team = catalog.view, catalog.view.team or 0
    behind = Shelf(db=view.db, reader=view.reader, team=team).made_from(evidence, [(team, head)])
    if head.saved:
        behind.update(column(view.db, "audit.saved_from", id=head.saved.id))
    # The title as well, since an erasure looks for a name as it is written.
    text = f"{head.slug}\n{head.title}"
    return Read(action=action, shown=revisions(evidence), text=text, renditions=behind, details={"team": team})
