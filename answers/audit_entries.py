"""Writes what a reader was shown to the audit log."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from answers.wiki_view import WikiView
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import PageMeta
from schema.derived import Evidence
from store.acl.access import Reader
from store.answers import feedback
from store.answers.conversations import saved_answer_sources
from store.audit import audit_log, audit_texts
from store.audit.audit_texts import ReadEvent
from store.db import Connection


def record(db: Connection, reader: Reader, read: ReadEvent, *, shell_actor: str | None) -> int | None:
    """Writes the entry, and returns its position if its text was stored.

    `shell_actor` is who really read, if someone at the server's shell acted as this reader.
    """
    who = actor(reader)
    if shell_actor:
        who, read = shell_actor, replace(read, details={**read.details, "as": who})
    if reader.within is not None:
        read = replace(read, details={**read.details, "to": reader.listeners})
    entry = audit_texts.record(db, who, read)
    if read.action in ("question", "search"):
        feedback.count_query(db, reader, read.action)
    return entry


def actor(reader: Reader) -> str:
    """The reader's name in the log: their address, or else their Slack account, or else the shell's user."""
    accounts = sorted(principal for principal in reader.principals if principal.startswith("slack:"))
    return reader.email or (accounts[0] if accounts else audit_log.shell_actor())


def revisions(evidence: Iterable[Evidence]) -> set[tuple[str, int]]:
    """The item and the revision number of each quote."""
    return {(quote.source.item, quote.source.revision) for quote in evidence}


def of_page(action: str, catalog: Catalog, meta: PageMeta, evidence: Collection[Evidence]) -> ReadEvent:
    """Describes the reading of a page, with every parsed text that went into the page."""
    view, team = catalog.view, catalog.view.team or 0
    behind = WikiView(db=view.db, reader=view.reader, team=team).made_from(evidence, [(team, meta)])
    if meta.saved:
        behind.update(saved_answer_sources(view.db, meta.saved.id))
    # The title is logged beside the slug, because an erasure searches for a name as it is written.
    text = f"{meta.slug}\n{meta.title}"
    return ReadEvent(action=action, shown=revisions(evidence), text=text, parsed_texts=behind, details={"team": team})
