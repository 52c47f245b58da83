"""The evidence that an answering model is shown, and the check of its sentences against that evidence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from answers.agent.reply_schemas import Said
from answers.drafts import Piece
from answers.extractive import excerpts
from answers.wiki_view import WikiView
from compiler.llm import check_claims, judge
from compiler.verify.agreement.check import EvidenceText, disagreement
from inference.llm.gateway import Gateway
from inference.llm.prompts import one_line
from inference.llm.tokens import estimate
from schema.derived import Claim, Evidence, Passage
from text.words import shorten

# Characters of one note, and the notes that one sentence may rest on.
LONGEST, MAX_CITED = 1200, 8
# Tokens of a note's number, speaker and mark.
OVERHEAD = 12
_MARK = re.compile(r" ?\[\^?[\d, ]+\]")


@dataclass(frozen=True, kw_only=True)
class EvidenceNote:
    """One numbered entry of the evidence in a prompt."""

    text: str
    quotes: tuple[Evidence, ...]
    place: str  # its document and headings, or its channel
    worded: bool = False  # a claim in a model's words, not a quote
    superseded_by: tuple[Evidence, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Assertion:
    """Something to show, as `shown`, if `statement` passes the checker."""

    shown: str
    statement: str
    notes: Sequence[EvidenceNote]
    aside: str = ""  # for the judge alone


def of_claim(claim: Claim) -> EvidenceNote:
    place = " › ".join((claim.evidence.source.title, *claim.headings))
    return EvidenceNote(text=shorten(claim.text, LONGEST), quotes=claim.quotes, place=place, worded=bool(claim.wording))


def of_passage(passage: Passage) -> Iterator[EvidenceNote]:
    chat = passage.pieces[0].source.kind == "message"
    for statement in excerpts.statements(passage):
        yield EvidenceNote(
            text=statement.quote, quotes=(statement,), place=statement.source.title if chat else passage.context
        )


def size(notes: Sequence[EvidenceNote]) -> int:
    """The tokens that these notes take in a prompt."""
    return sum(estimate(note.text) + OVERHEAD for note in notes) + sum(map(estimate, set(map(_heading, notes))))


def within(notes: Iterable[EvidenceNote], max_tokens: int) -> list[EvidenceNote]:
    """The notes that fit in `max_tokens`, without repeats, and without text that gives orders to a model."""
    kept: list[EvidenceNote] = []
    quoted: set[Evidence] = set()
    texts: set[tuple[str, str]] = set()
    headings: set[str] = set()
    for note in notes:
        text, heading = (note.text, note.quotes[0].source.item), _heading(note)
        repeated = text in texts or (not note.worded and note.quotes[0] in quoted)
        cost = estimate(note.text) + OVERHEAD + (0 if heading in headings else estimate(heading))
        if not repeated and cost <= max_tokens and not check_claims.is_order(note.text):
            kept.append(note)
            max_tokens -= cost
            texts.add(text)
            headings.add(heading)
            # Only a quote covers a quote: a claim may state just one of its details.
            quoted.update(() if note.worded else note.quotes)
    return kept


def behind(notes: Iterable[EvidenceNote]) -> Iterator[Evidence]:
    """Every quote that a prompt with these notes reveals something about."""
    return (quote for note in notes for quote in (*note.quotes, *note.superseded_by))


def listed(notes: Sequence[EvidenceNote]) -> str:
    lines = []
    for heading, group in groupby(enumerate(notes, 1), lambda pair: _heading(pair[1])):
        lines.append(f"## {heading}")
        for n, note in group:
            source = note.quotes[0].source
            speaker = f"{source.author or 'Someone'}: " if source.kind == "message" and not note.worded else ""
            mark = "(superseded) " if note.superseded_by else ""
            lines.append(f"[{n}] {mark}{one_line(speaker + note.text)}")
    return "\n".join(lines)


def unmarked(text: str) -> str:
    """Removes citation marks that the model wrote. It repeats, because removing one may form another."""
    text = one_line(text)
    while (bare := _MARK.sub("", text)) != text:
        text = bare
    return text.strip()


def asserted(said: Said, notes: Sequence[EvidenceNote], about: str = "") -> Assertion:
    text = unmarked(said.text)
    cited = [notes[n - 1] for n in dict.fromkeys(said.evidence) if 0 < n <= len(notes)][:MAX_CITED]
    return Assertion(shown=text, statement=about + text, notes=cited)


def evidence_text(notes: Sequence[EvidenceNote]) -> EvidenceText:
    quotes = [quote for note in notes for quote in note.quotes]
    return EvidenceText(
        quotes=[*dict.fromkeys([*(note.text for note in notes), *(quote.quote for quote in quotes)])],
        context=[*(note.place for note in notes), *(quote.source.author for quote in quotes if quote.source.author)],
        dates=[quote.source.dated for quote in quotes if quote.source.dated],
    )


def checked(gateway: Gateway, question: str, assertions: Sequence[Assertion], shown: set[int]) -> list[Piece | None]:
    """Checks each assertion, and gives None for one that fails. `shown` are the parsed texts that the model saw."""
    sound = [
        assertion
        for assertion in assertions
        if assertion.shown
        and assertion.notes
        and len(assertion.shown) <= check_claims.LONGEST
        and not check_claims.is_order(assertion.statement)
        if not disagreement(assertion.statement, evidence_text(assertion.notes))
    ]
    entries = [
        judge.entry(f"{assertion.statement} {assertion.aside}", map(_quoted, assertion.notes), shown)
        for assertion in sound
    ]
    objections = judge.objections(gateway, entries, f"The statements answer this question: {one_line(question)}")
    passed = {id(assertion) for assertion, objection in zip(sound, objections, strict=True) if not objection}
    return [
        Piece(text=assertion.shown, cited=[quote for note in assertion.notes for quote in note.quotes])
        if id(assertion) in passed
        else None
        for assertion in assertions
    ]


def marked(wiki: WikiView, notes: Sequence[EvidenceNote]) -> list[EvidenceNote]:
    """Marks superseded notes. A quote is marked if any claim in it is superseded, and a claim only if it is itself."""
    quoted_claims, relations = wiki.relations([note.quotes[0] for note in notes])
    old = [
        (quote, stored.claim.text, new) for quote, stored in quoted_claims if (new := relations.successor(stored.at))
    ]

    def corrections(note: EvidenceNote) -> Iterator[Evidence]:
        for quote, text, new in old:
            if quote == note.quotes[0] and (text == note.text or not note.worded):
                yield new.claim.evidence

    return [replace(note, superseded_by=tuple(corrections(note))) for note in notes]


def _heading(note: EvidenceNote) -> str:
    source = note.quotes[0].source
    return one_line(f"{note.place} ({source.dated or 'undated'}{', marked outdated' if source.outdated else ''})")


def _quoted(note: EvidenceNote) -> str:
    quotes = " ".join(judge.attributed(quote) for quote in note.quotes)
    wording = f" (in the wiki's words: {note.text})" if note.worded else ""
    return f"({_heading(note)}) {shorten(quotes, 2 * LONGEST)}{wording}"
