"""Finds a proposed claim's quotes, states it for the checker, and makes a record of it once it has passed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from compiler.extract import from_document
from compiler.link import conflicts_and_duplicates
from compiler.llm.locate_quotes import Finder, Quote
from compiler.llm.reply_schemas import ProposedClaim
from compiler.verify.dates import Day, days_in
from compiler.verify.evidence import EvidenceEntry, Statement
from inference.llm.prompts import one_line
from schema.derived import Claim, Evidence
from schema.documents import Hyperlink
from text import chat_statements, sentences
from text.words import shorten

# Characters of a claim's sentence, and of all its quotes.
LONGEST, MAX_QUOTED = 700, 3000
TOO_LONG = "it is too long for one statement"


class ClaimRejectedError(Exception):
    def __init__(self, reason: str, quotes: Sequence[Quote] = ()) -> None:
        super().__init__(reason)
        self.quotes = quotes  # given if the source's own words may stand in for the claim


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A proposal whose quotes are in the source: a sentence of the model's, or a copy of the quotes."""

    statement: Statement
    quotes: Sequence[Quote]


def candidate(proposal: ProposedClaim, finder: Finder, names: Sequence[str], people: tuple[str, ...]) -> Candidate:
    """`names` are those of the claim's subjects that its quotes may leave to the context."""
    quotes = _located(proposal, finder)
    cited = [quote.evidence.quote for quote in quotes]
    chat = quotes[0].evidence.source.kind == "message"
    text = one_line(proposal.text or "") or (one_line(" ".join(cited)) if chat else "")
    if chat and any(map(chat_statements.is_personal, [text, *cited])):
        raise ClaimRejectedError("it is private news about a person")
    if chat and all(
        sentences.is_question(quote[a:b]) for quote in cited for a, b in sentences.sentences(quote, chat=True)
    ):
        raise ClaimRejectedError("its only evidence is a question")
    if not text:
        return copy_of(quotes)
    if len(text) > LONGEST or sum(map(len, cited)) > MAX_QUOTED:
        raise ClaimRejectedError(TOO_LONG, quotes)
    evidence = tuple(_entry(quote, names, people) for quote in quotes)
    return Candidate(statement=Statement(text=text, evidence=evidence), quotes=quotes)


def copy_of(quotes: Sequence[Quote]) -> Candidate:
    text = shorten(" ".join(quote.evidence.quote for quote in quotes), 2 * MAX_QUOTED)
    statement = Statement(text=text, kind="copied", evidence=(_entry(quotes[0], (), ()),))
    return Candidate(statement=statement, quotes=quotes)


def records(proposal: ProposedClaim, passed: Candidate, origin: str) -> list[Claim]:
    if passed.statement.kind == "copied":
        return verbatim(passed.quotes, origin)
    return [_worded(proposal, passed.statement.text, passed.quotes, origin)]


def verbatim(quotes: Sequence[Quote], origin: str) -> list[Claim]:
    return [_as_it_stands(quote, origin) for quote in quotes]


def _entry(quote: Quote, names: Sequence[str], people: tuple[str, ...]) -> EvidenceEntry:
    evidence = quote.evidence
    place = " › ".join(dict.fromkeys((evidence.source.title, *quote.line.headings)))
    elsewhere = [name for name in names if name not in place and name not in evidence.quote]
    return EvidenceEntry(
        text=evidence.quote,
        quotes=(evidence,),
        place=f"{place}, which also names {', '.join(elsewhere)}" if elsewhere else place,
        lead_in=quote.line.lead_in,
        people=people,
    )


def _located(proposal: ProposedClaim, finder: Finder) -> list[Quote]:
    found = [finder.find(quote) for quote in proposal.quotes if quote.strip()]
    if not any(found):
        raise ClaimRejectedError("its quote is not in the source" if found else "it has no quote")
    quotes: list[Quote] = []
    every = (quote for some in found for quote in some or ())
    for quote in sorted(every, key=lambda each: (each.line.parsed_text.source.ts or "", each.evidence.start)):
        if quotes and quotes[-1].line is quote.line and quote.start <= quotes[-1].end + 1:
            quotes[-1] = replace(quotes[-1], end=max(quote.end, quotes[-1].end))
        else:
            quotes.append(quote)
    if not all(found):
        raise ClaimRejectedError("one of its quotes is not in the source", quotes)
    return quotes


def _as_it_stands(quote: Quote, origin: str) -> Claim:
    line, evidence = quote.line, quote.evidence
    block, text = line.block, evidence.quote
    alone = not (line.lead_in or line.step or text.endswith(":") or sentences.refers_back(text))
    return Claim(
        evidence=evidence,
        kind=from_document.kind_of(block),
        headings=line.headings,
        block=line.index,
        level=block.level if block.kind != "heading" else 0,
        number=block.number,
        links=tuple(from_document.links_in(block, quote.start, quote.end, evidence.source.path, origin)),
        cells=block.cells if text == block.text else (),
        portable=alone and block.kind in ("paragraph", "row", "item") and len(text) <= LONGEST,
    )


def _worded(proposal: ProposedClaim, text: str, quotes: Sequence[Quote], origin: str) -> Claim:
    own = verbatim(quotes, origin)
    steps = [claim for claim, quote in zip(own, quotes, strict=True) if quote.line.step and claim.voice == "document"]
    # A quote that only supplies a name or a lead-in says less of the claim than the one that holds its fact.
    said = set(conflicts_and_duplicates.wording(text))
    base = (
        steps[0]
        if len(steps) == 1
        else max(own, key=lambda each: len(said & set(conflicts_and_duplicates.wording(each.text))))
    )
    shape = base if len(steps) == 1 else replace(base, kind="statement", level=0, number=None)
    return replace(
        shape,
        wording="" if text == base.text else text,
        support=tuple(each.evidence for each in own if each is not base),
        links=carried_links(own, text),
        cells=(),
        portable=True,
        effective=_effective(proposal.date, text, [each.evidence for each in own]),
        corrects=proposal.corrects,
    )


def carried_links(claims: Sequence[Claim], text: str) -> tuple[Hyperlink, ...]:
    """The sources' links whose words the new text keeps. A model never writes a link."""
    labelled = ((claim.text[link.start : link.end].strip(), link) for claim in claims for link in claim.links)
    found = ((re.search(rf"(?i)(?<!\w){re.escape(label)}(?!\w)", text), link) for label, link in labelled if label)
    return tuple(replace(link, start=match.start(), end=match.end()) for match, link in found if match)


def _effective(proposed: str | None, text: str, cited: Sequence[Evidence]) -> date | None:
    """The judge does not see this date, so it must be the source's, or stand in the quotes or the checked sentence."""
    try:
        day = date.fromisoformat(proposed or "")
    except ValueError:
        return None
    written = [quote.source.dated for quote in cited if quote.source.dated]
    stated = days_in("\n".join([text, *(quote.quote for quote in cited)]))
    yearless = Day(None, day.month, day.day) in stated and any(abs((day - start).days) < 366 for start in written)
    return day if day in written or Day(day.year, day.month, day.day) in stated or yearless else None
