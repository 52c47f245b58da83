"""Leaves an item on its earlier text where a new parser's text would undo a review, or be paid for again."""

from collections.abc import Mapping
from dataclasses import replace

from compiler.parse import originals
from parsers.redaction.documents import redact
from schema.documents import Document
from store.db import Connection
from store.raw import kept_texts, parsed
from store.raw.parsed import ParseOutcome
from text.words import words


def decide(db: Connection, outcomes: Mapping[int, ParseOutcome]) -> None:
    """Call it before these outcomes, which are given by revision, are stored."""
    for earlier in kept_texts.worth_keeping(db, outcomes, originals.VERSION):
        new, old = outcomes[earlier.revision], parsed.documents(db, [earlier.parsed_text]).get(earlier.parsed_text)
        if old and _differs(old, new) and not _exposes(old, earlier.redactions, new):
            kept_texts.keep(db, earlier)
        else:
            kept_texts.forget(db, earlier.revision)


def _differs(old: Document, new: ParseOutcome) -> bool:
    """Notes to admins do not count."""
    return isinstance(new, str) or replace(new[0], omissions=old.omissions, has_hidden=old.has_hidden) != old


def _exposes(old: Document, redactions: int, new: ParseOutcome) -> bool:
    """Whether the earlier text may hold a secret or a hidden part, which must not stay published."""
    if redact(old)[0] != old:
        return True
    if isinstance(new, str):
        return not old.has_hidden and "hidden" in new  # nothing but hidden parts
    withholds_more = new[1] > redactions or (new[0].has_hidden and not old.has_hidden)
    return withholds_more and not _words(old) <= _words(new[0])


def _words(document: Document) -> set[str]:
    return {*words(document.title or ""), *(word for block in document.blocks for word in words(block.text))}
