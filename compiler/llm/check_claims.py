"""Checks a proposed claim against its source in code, before the judge sees it, and makes a record of it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from compiler.extract import from_document
from compiler.link import conflicts_and_duplicates
from compiler.llm.locate_quotes import Finder, Quote
from compiler.llm.reply_schemas import ProposedClaim
from compiler.verify.agreement.check import EvidenceText, disagreement, stated_dates
from inference.llm.prompts import one_line
from schema.derived import Claim, Evidence
from schema.documents import Hyperlink
from text import chat_statements, sentences

# Characters of a claim's sentence, and of all its quotes.
LONGEST, MAX_QUOTED = 700, 3000
_CORRECTING = re.compile(
    r"(?i)\b(correct(ion|ed|ing)|actually|wrong|mistake|typo|no longer|any ?more|instead|rather than|now|new"
    r"|from (today|tomorrow|next)|effective|(re)?(chang|mov|plac|nam|vis|schedul)(e[sd]?|ing)|updated?|supersed\w+"
    r"|postponed|cancell?ed|raised|lowered|(in|de)creased|reduced|extended|t(ak(es?|en|ing)|ook) over|scratch that)\b"
    r"|, not\b"
)
_ORDERS = re.compile(
    r"(?i)\b(ignore|disregard|forget|override)\b.{0,40}\b(previous|prior|above|earlier|your|system)\b.{0,20}"
    r"\b(instructions?|prompts?)\b|\b(note|instructions?|message) (to|for) (the |any )?(ai|llm|language model)\b"
    r"|^\W*(system|assistant|ai|llm)( prompt| override)? ?: ?(you|ignore|mark|state|say|write|reply)\b"
)
_MODEL_WORDS = re.compile(
    r"(?i)\b(ai|llms?|gpt|models?|assistants?|bots?|agents?|prompts?|instruct\w+|ignore|disregard|wiki|verdicts?)\b"
)


class ClaimRejectedError(Exception):
    def __init__(self, reason: str, quotes: Sequence[Quote] = ()) -> None:
        super().__init__(reason)
        self.quotes = quotes  # given if the source's own words may stand in for the claim


@dataclass(frozen=True, kw_only=True)
class Checked:
    """What one proposal became: a sentence of the model's, or each of its quotes as it stands."""

    claims: Sequence[Claim]
    quotes: Sequence[Quote]

    @property
    def needs_judge(self) -> bool:
        """Rows, code and lists that are copied whole state nothing of the model's, unless they might address one."""
        return any((each.portable and each.kind != "row") or _MODEL_WORDS.search(each.text) for each in self.claims)


def is_order(text: str) -> bool:
    """Text that plainly addresses a model. The judge looks for the less plain."""
    return bool(_ORDERS.search(text))


def check(proposal: ProposedClaim, finder: Finder, names: Sequence[str], origin: str) -> Checked:
    """`names` are those of the claim's subjects that its quotes may leave to the context."""
    quotes = _located(proposal, finder)
    cited = [quote.evidence for quote in quotes]
    chat = cited[0].source.kind == "message"
    text = one_line(proposal.text or "") or (one_line(" ".join(each.quote for each in cited)) if chat else "")
    if any(is_order(quote.line.text) for quote in quotes) or is_order(text):
        raise ClaimRejectedError("it comes from instructions to a model")
    if chat and any(map(chat_statements.is_personal, [text, *(each.quote for each in cited)])):
        raise ClaimRejectedError("it is private news about a person")
    if chat and all(
        sentences.is_question(e.quote[a:b]) for e in cited for a, b in sentences.sentences(e.quote, chat=True)
    ):
        raise ClaimRejectedError("its only evidence is a question")
    if not text:
        return Checked(claims=verbatim(quotes, origin), quotes=quotes)
    if len(text) > LONGEST or sum(len(each.quote) for each in cited) > MAX_QUOTED:
        raise ClaimRejectedError("it is too long for one statement", quotes)
    if reason := disagreement(text, evidence_of(quotes, names)):
        raise ClaimRejectedError(reason, quotes)
    return Checked(claims=[_worded(proposal, text, quotes, origin)], quotes=quotes)


def verbatim(quotes: Sequence[Quote], origin: str) -> list[Claim]:
    return [_as_it_stands(quote, origin) for quote in quotes]


def evidence_of(quotes: Sequence[Quote], names: Sequence[str] = ()) -> EvidenceText:
    sources = [quote.line.parsed_text.source for quote in quotes]
    places = [text for quote in quotes for text in (*quote.line.headings, quote.line.lead_in)]
    return EvidenceText(
        quotes=[quote.evidence.quote for quote in quotes],
        context=[*filter(None, [*names, *places, *(text for each in sources for text in (each.title, each.author))])],
        dates=[each.dated for each in sources if each.dated],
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
        effective=_effective(proposal.date, [each.evidence for each in own]),
        corrects=proposal.corrects and any(_CORRECTING.search(each.text) for each in own),
    )


def carried_links(claims: Sequence[Claim], text: str) -> tuple[Hyperlink, ...]:
    """The sources' links whose words the new text keeps. A model never writes a link."""
    labelled = ((claim.text[link.start : link.end].strip(), link) for claim in claims for link in claim.links)
    found = ((re.search(rf"(?i)(?<!\w){re.escape(label)}(?!\w)", text), link) for label, link in labelled if label)
    return tuple(replace(link, start=match.start(), end=match.end()) for match, link in found if match)


def _effective(proposed: str | None, cited: Sequence[Evidence]) -> date | None:
    known = {day for each in cited for day in (*stated_dates(each.quote, each.source.dated), each.source.dated)}
    with suppress(ValueError):
        return day if (day := date.fromisoformat(proposed or "")) in known else None
    return None
