"""The evidence that an answering model is shown, and the gate on what it says about it."""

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
class Note:
    text: str
    quotes: tuple[Evidence, ...]
    place: str  # its document and headings, or its channel
    worded: bool = False  # a claim in a model's words, not a quote
    superseded_by: tuple[Evidence, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Assertion:
    """Something to show, as `shown`, if `statement` passes the gate."""

    shown: str
    statement: str
    notes: Sequence[Note]
    aside: str = ""  # for the judge alone


def of_claim(claim: Claim) -> Note:
    place = " › ".join((claim.evidence.source.title, *claim.headings))
    return Note(text=shorten(claim.text, LONGEST), quotes=claim.quotes, place=place, worded=bool(claim.wording))


def of_passage(passage: Passage) -> Iterator[Note]:
    chat = passage.pieces[0].source.kind == "message"
    for each in excerpts.statements(passage):
        yield Note(text=each.quote, quotes=(each,), place=each.source.title if chat else passage.context)


def size(notes: Sequence[Note]) -> int:
    """Tokens, as they are listed."""
    return sum(estimate(note.text) + OVERHEAD for note in notes) + sum(map(estimate, set(map(_heading, notes))))


def within(notes: Iterable[Note], room: int) -> list[Note]:
    """As many as fit, without repeats, and without text that addresses a model."""
    kept: list[Note] = []
    quoted: set[Evidence] = set()
    texts: set[tuple[str, str]] = set()
    headings: set[str] = set()
    for note in notes:
        text, heading = (note.text, note.quotes[0].source.item), _heading(note)
        repeated = text in texts or (not note.worded and note.quotes[0] in quoted)
        cost = estimate(note.text) + OVERHEAD + (0 if heading in headings else estimate(heading))
        if not repeated and cost <= room and not check_claims.is_order(note.text):
            kept.append(note)
            room -= cost
            texts.add(text)
            headings.add(heading)
            # Only a quote covers a quote: a claim may state just one of its details.
            quoted.update(() if note.worded else note.quotes)
    return kept


def behind(notes: Iterable[Note]) -> Iterator[Evidence]:
    """All that listing them tells of."""
    return (quote for note in notes for quote in (*note.quotes, *note.superseded_by))


def listed(notes: Sequence[Note]) -> str:
    lines = []
    for heading, group in groupby(enumerate(notes, 1), lambda pair: _heading(pair[1])):
        lines.append(f"## {heading}")
        for n, note in group:
            source = note.quotes[0].source
            speaker = f"{source.author or 'Someone'}: " if source.kind == "message" and not note.worded else ""
            lines.append(f"[{n}] {'(superseded) ' * bool(note.superseded_by)}{one_line(speaker + note.text)}")
    return "\n".join(lines)


def unmarked(text: str) -> str:
    """Citation marks are ours to write. Taking one out may leave another."""
    text = one_line(text)
    while (bare := _MARK.sub("", text)) != text:
        text = bare
    return text.strip()


def asserted(said: Said, notes: Sequence[Note], about: str = "") -> Assertion:
    text = unmarked(said.text)
    cited = [notes[n - 1] for n in dict.fromkeys(said.evidence) if 0 < n <= len(notes)][:MAX_CITED]
    return Assertion(shown=text, statement=about + text, notes=cited)


def grounds(notes: Sequence[Note]) -> EvidenceText:
    quotes = [each for note in notes for each in note.quotes]
    return EvidenceText(
        quotes=[*dict.fromkeys([*(note.text for note in notes), *(each.quote for each in quotes)])],
        context=[*(note.place for note in notes), *(each.source.author for each in quotes if each.source.author)],
        dates=[each.source.dated for each in quotes if each.source.dated],
    )


def vetted(gateway: Gateway, question: str, assertions: Sequence[Assertion], shown: set[int]) -> list[Piece | None]:
    """None for each that fails. `shown` are the renditions that the model had before it."""
    sound = [
        each
        for each in assertions
        if each.shown
        and each.notes
        and len(each.shown) <= check_claims.LONGEST
        and not check_claims.is_order(each.statement)
        if not disagreement(each.statement, grounds(each.notes))
    ]
    entries = [judge.entry(f"{each.statement} {each.aside}", map(_quoted, each.notes), shown) for each in sound]
    objections = judge.objections(gateway, entries, f"The statements answer this question: {one_line(question)}")
    passed = {id(each) for each, objection in zip(sound, objections, strict=True) if not objection}
    return [
        Piece(text=each.shown, cited=[quote for note in each.notes for quote in note.quotes])
        if id(each) in passed
        else None
        for each in assertions
    ]


def marked(shelf: WikiView, notes: Sequence[Note]) -> list[Note]:
    """A quote may hold other facts beside the superseded one, but a claim is just itself."""
    resting, relations = shelf.relations([note.quotes[0] for note in notes])
    old = [(quote, held.claim.text, new) for quote, held in resting if (new := relations.successor(held.at))]

    def corrections(note: Note) -> Iterator[Evidence]:
        for quote, text, new in old:
            if quote == note.quotes[0] and (text == note.text or not note.worded):
                yield new.claim.evidence

    return [replace(note, superseded_by=tuple(corrections(note))) for note in notes]


def _heading(note: Note) -> str:
    source = note.quotes[0].source
    return one_line(f"{note.place} ({source.dated or 'undated'}{', marked outdated' * source.outdated})")


def _quoted(note: Note) -> str:
    quotes = " ".join(judge.attributed(each) for each in note.quotes)
    return f"({_heading(note)}) {shorten(quotes, 2 * LONGEST)}" + f" (in the wiki's words: {note.text})" * note.worded
