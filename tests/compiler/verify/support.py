"""Evidence and statements for the checker's tests."""

from datetime import date

from compiler.verify.evidence import EvidenceEntry, Statement
from schema.derived import Evidence, Provenance

TUESDAY = date(2026, 3, 10)


def message(text, author="Ana Ruiz", dated=TUESDAY, **fields):
    source = Provenance(
        item="1", revision=1, kind="message", title="#general", path="", url="", author=author, dated=dated
    )
    quote = Evidence(source=source, parsed_text=1, start=0, quote=text)
    return EvidenceEntry(text=text, quotes=(quote,), place="#general", kind="message", **fields)


def statement(text, *evidence, **fields):
    entries = tuple(message(entry) if isinstance(entry, str) else entry for entry in evidence)
    return Statement(text=text, evidence=entries, **fields)
