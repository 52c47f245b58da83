"""Lists and counts: every passage that may hold an item is read, and code does the counting."""

from collections.abc import Sequence
from dataclasses import replace

from answers import notes
from answers.drafts import Draft, Piece
from answers.inquiry import Inquiry
from answers.notes import Note
from answers.search import passages_with
from answers.shapes import Collection, Said, Sought
from compiler.agreement.check import Grounds, unknown_details
from compiler.words import key_of, shorten, terms, words
from models.gateway import Gateway
from models.prompts import batches, one_line, prompt
from schema.errors import ModelError, ReplyError
from schema.replies import Notice

# Tokens of evidence in one prompt, prompts for one question, and passages fetched for them.
BATCH, MOST_BATCHES, MOST_PASSAGES = 2400, 20, 600
MOST_PHRASES, NAMED_FIRST = 4, 12


def answer(gateway: Gateway, inquiry: Inquiry, sought: Sought, found: Sequence[Note], shown: set[int]) -> Draft:
    what = shorten(one_line(sought.what), 120)
    asked = Grounds(quotes=[inquiry.query, *(text for turn in inquiry.history for text in turn)])
    what = what if what and not unknown_details(what, asked) else "things that match"
    phrases = [some for phrase in sought.phrases[:MOST_PHRASES] if (some := terms(phrase))] or [terms(what)]
    vector = inquiry.models.query(inquiry.query)
    with inquiry.shelf() as shelf:
        passages = passages_with(shelf.db, shelf.reader, vector, phrases, team=shelf.team, limit=MOST_PASSAGES + 1)
        everything = replace(shelf.reader, outbound=None)
        unsent = len(passages_with(shelf.db, everything, vector, phrases, team=shelf.team, limit=MOST_PASSAGES + 1))
        # What was found by meaning comes last, and only where no phrase led to it.
        groups = [notes.within(notes.of_passage(each), BATCH) for each in passages]
        quoted = {note.quotes[0] for group in groups for note in group}
        groups += [[note] for note in found if note.quotes[0] not in quoted]
        packed = list(batches(groups, (sum(note.size for note in group) for group in groups), BATCH))
        read = [notes.marked(shelf, [note for group in batch for note in group]) for batch in packed[:MOST_BATCHES]]
        made = [shown | shelf.made_from(quote for note in batch for quote in note.quotes) for batch in read]
    whole = len(packed) <= MOST_BATCHES and len(passages) == unsent <= MOST_PASSAGES

    def collect(index: int) -> list[tuple[str, Piece | None]]:
        user = f"Question: {one_line(inquiry.query)}\nSought: {what}\n\n{notes.listed(read[index])}"
        items = gateway.ask(prompt(__package__, "collect", Collection), user, made[index]).items
        named = [
            (one_line(each.name), notes.asserted(Said(text=each.text, evidence=each.evidence), read[index]))
            for each in items
        ]
        assertions = [
            replace(
                each, aside=f"So “{name}” belongs among the {what}.", notes=each.notes if _names(name, each) else ()
            )
            for name, each in named
        ]
        return list(
            zip((name for name, _ in named), notes.vetted(gateway, inquiry.query, assertions, made[index]), strict=True)
        )

    collected: list[tuple[str, Piece | None]] = []
    for _, outcome in gateway.each(collect, range(len(read))):
        if isinstance(outcome, ModelError):
            raise outcome
        collected += outcome
    shown.update(*made)
    items = _merged([(name, piece) for name, piece in collected if piece])
    if collected and not items:
        raise ReplyError("Its answer did not pass the check against the evidence.")
    whole = whole and {key_of(name) for name, _ in collected} <= {key_of(name) for name, piece in collected if piece}
    return _counted(what, items, whole=whole)


def _names(name: str, assertion: notes.Assertion) -> bool:
    return bool(key_of(name)) and len(name) <= 120 and not unknown_details(name, notes.grounds(assertion.notes))


def _merged(items: Sequence[tuple[str, Piece]]) -> dict[str, Piece]:
    """One entry for each thing. "Ada" is "Ada Park", if there is no other Ada."""
    names = {key_of(name): name for name, _ in reversed(items)}
    merged: dict[str, Piece] = {}
    for name, piece in items:
        fuller = [
            each
            for each in names.values()
            if len(words(name)) == 1 and len(words(each)) == 2 and words(each)[:1] == words(name) and each.istitle()
        ]
        name = fuller[0] if len(fuller) == 1 else names[key_of(name)]
        merged.setdefault(name, replace(piece, bullet=True))
    return merged


def _counted(what: str, items: dict[str, Piece], *, whole: bool) -> Draft:
    draft = Draft(mode="model")
    if items:
        names = f" ({'; '.join(items)})" if len(items) <= NAMED_FIRST else ""
        lead = f"{what[0].upper()}{what[1:]}: {'' if whole else 'at least '}{len(items):,}{names}."
        cited = [piece.cited[0] for piece in items.values()] if names else []
        draft.lines = [(Piece(text=lead, cited=cited, attributed=True),), *((piece,) for piece in items.values())]
    if not whole:
        text = "The list may be incomplete: some evidence was too much, may not go to the model, or failed its check."
        draft.notices.append(Notice(kind="incomplete", text=text))
    return draft
