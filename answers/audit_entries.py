"""Describes what a reader was shown, for the audit log."""

from collections.abc import Collection, Iterable

from answers.wiki_view import WikiView
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import PageMeta
from schema.derived import Evidence
from store.acl.access import Reader
from store.answers.conversations import saved_answer_sources
from store.audit import audit_log
from store.audit.audit_texts import Read


def actor(reader: Reader) -> str:
    """Someone in Slack may have no known address."""
    accounts = sorted(each for each in reader.principals if each.startswith("slack:"))
    return reader.email or (accounts[0] if accounts else audit_log.shell_actor())


def revisions(evidence: Iterable[Evidence]) -> set[tuple[str, int]]:
    return {(each.source.item, each.source.revision) for each in evidence}


def of_page(action: str, catalog: Catalog, head: PageMeta, evidence: Collection[Evidence]) -> Read:
    view, team = catalog.view, catalog.view.team or 0
    behind = WikiView(db=view.db, reader=view.reader, team=team).made_from(evidence, [(team, head)])
    if head.saved:
        behind.update(saved_answer_sources(view.db, head.saved.id))
    # The title as well, since an erasure looks for a name as it is written.
    text = f"{head.slug}\n{head.title}"
    return Read(action=action, shown=revisions(evidence), text=text, parsed_texts=behind, details={"team": team})
