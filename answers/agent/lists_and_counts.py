"""Lists and counts: every passage that may hold an item is read, and code does the counting."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from answers.agent import evidence
from answers.agent.evidence import Note
from answers.agent.reply_schemas import Collection, Said, Sought
from answers.drafts import Draft, Piece
from answers.request_context import RequestContext
from answers.retrieve.search import holding, passages_at
from compiler.verify.agreement.check import EvidenceText, unknown_details
from inference.llm.gateway import Gateway
from inference.llm.prompts import batches, one_line, prompt
from schema.api.responses import Notice
from schema.derived import Evidence
from schema.errors import ModelError, ReplyError
from text.words import key_of, shorten, terms, words

# Tokens of evidence in one prompt, prompts for one question, and passages fetched for them.
BATCH, MAX_BATCHES, MAX_PASSAGES = 2400, 20, 600
# Phrases looked up, items whose names stand beside the count, and characters of a name.
MAX_PHRASES, NAMED_FIRST, LONGEST_NAME = 4, 12, 120
_PEOPLE = re.compile(r"(?i)\b(whom?|people|persons?)\b")
_INCOMPLETE = Notice(
    kind="incomplete",
    text="The list may be incomplete: some evidence was not read, may not go to the model, or failed its check.",
)


@dataclass(frozen=True, kw_only=True)
class _Batch:
    notes: list[Note]
    parsed_texts: set[int]


@dataclass(frozen=True, kw_only=True)
class _Harvest:
    batches: list[_Batch]
    strays: list[Evidence]  # found by meaning, where no phrase led
    whole: bool


@dataclass(frozen=True, kw_only=True)
class _Item:
    name: str
    piece: Piece | None  # None if it failed the gate


def answer(gateway: Gateway, inquiry: RequestContext, sought: Sought, found: Sequence[Note], shown: set[int]) -> Draft:
    what, harvest = _label(inquiry, sought), _harvest(inquiry, sought, found, shown)
    shown.update(*(batch.parsed_texts for batch in harvest.batches))
    outcomes = [each for _, each in gateway.each(lambda b: _collect(gateway, inquiry, what, b), harvest.batches)]
    failures = [each for each in outcomes if isinstance(each, ModelError)]
    items = [item for each in outcomes if not isinstance(each, ModelError) for item in each]
    passed = [(item.name, item.piece) for item in items if item.piece]
    if not passed and (failures or items):
        raise failures[0] if failures else ReplyError("Its answer did not pass the check against the evidence.")

    authors = {quote.source.author for batch in harvest.batches for note in batch.notes for quote in note.quotes}
    names = [name for name, _ in passed]
    merged, certain = _merged(passed, set(names) if _PEOPLE.search(what) else authors.intersection(names))
    lost = {_key(item.name) for item in items} - set(map(_key, names))
    # If the phrases missed one item, they may have missed more.
    missed = any(all(quote in harvest.strays for quote in piece.cited) for piece in merged.values())
    return _counted(what, merged, whole=harvest.whole and certain and not (failures or lost or missed))


def _label(inquiry: RequestContext, sought: Sought) -> str:
    what = shorten(evidence.unmarked(sought.what), LONGEST_NAME)
    asked = EvidenceText(quotes=[inquiry.in_full, *(text for turn in inquiry.history for text in turn)])
    return what if what and not unknown_details(what, asked) else "things that match"


def _harvest(inquiry: RequestContext, sought: Sought, found: Sequence[Note], shown: Set[int]) -> _Harvest:
    given = [some for phrase in sought.phrases if (some := terms(phrase))]
    phrases, query = given[:MAX_PHRASES], inquiry.embedded(inquiry.query)
    with inquiry.shelf() as shelf:
        ids = holding(shelf.db, shelf.reader, phrases, team=shelf.team)
        readable = holding(shelf.db, replace(shelf.reader, outbound=None), phrases, team=shelf.team)
        passages = passages_at(shelf.db, shelf.reader, query, ids, team=shelf.team, limit=MAX_PASSAGES)
        groups = [evidence.within(evidence.of_passage(each), BATCH) for each in passages]
        pieces = [piece for each in passages for piece in each.pieces]
        strays = [note for note in found if not any(map(note.quotes[0].overlaps, pieces))]
        groups += [[note] for note in strays]
        packed = list(batches(groups, map(evidence.size, groups), BATCH))
        read = [evidence.marked(shelf, [note for group in batch for note in group]) for batch in packed[:MAX_BATCHES]]
        return _Harvest(
            batches=[_Batch(notes=each, parsed_texts=shelf.made_from(evidence.behind(each)) | shown) for each in read],
            strays=[quote for note in strays for quote in note.quotes],
            whole=phrases == given and ids == readable and len(ids) <= MAX_PASSAGES and len(packed) <= MAX_BATCHES,
        )


def _collect(gateway: Gateway, inquiry: RequestContext, what: str, batch: _Batch) -> list[_Item]:
    user = f"Question: {one_line(inquiry.in_full)}\nSought: {what}\n\n{evidence.listed(batch.notes)}"
    items = gateway.ask(prompt(__package__, "collect", Collection), user, batch.parsed_texts).items
    names, assertions = [evidence.unmarked(each.name) for each in items], []
    for name, item in zip(names, items, strict=True):
        assertion = evidence.asserted(Said(text=item.text, evidence=item.evidence), batch.notes)
        cited = assertion.notes if _is_name(name, assertion.notes) else ()
        assertions.append(replace(assertion, aside=f"So “{name}” belongs among the {what}.", notes=cited))
    pieces = evidence.vetted(gateway, inquiry.in_full, assertions, batch.parsed_texts)
    return [_Item(name=name, piece=piece) for name, piece in zip(names, pieces, strict=True)]


def _is_name(name: str, cited: Sequence[Note]) -> bool:
    return bool(key_of(name)) and len(name) <= LONGEST_NAME and not unknown_details(name, evidence.grounds(cited))


def _key(name: str) -> tuple[str, ...]:
    """With its figures apart, or releases 1.12 and 11.2 would be one."""
    return key_of(name), *re.findall(r"\d+", name)


def _merged(items: Sequence[tuple[str, Piece]], people: Set[str | None]) -> tuple[dict[str, Piece], bool]:
    """One entry for each thing, and whether that is certain. Among people, "Ada" is "Ada Park" if no other Ada is."""
    spellings = {_key(name): name for name, _ in reversed(items)}
    full = [name for name in spellings.values() if name in people and len(words(name)) > 1]
    merged: dict[str, Piece] = {}
    certain = True
    for name, piece in items:
        meant = [each for each in full if words(each)[:1] == words(name)] or [spellings[_key(name)]]
        if len(meant) == 1:
            merged.setdefault(meant[0], replace(piece, bullet=True))
        certain = certain and len(meant) == 1
    return merged, certain


def _counted(what: str, items: dict[str, Piece], *, whole: bool) -> Draft:
    draft = Draft(mode="model", notices=[] if whole else [_INCOMPLETE])
    if items:
        names = f" ({'; '.join(items)})" if len(items) <= NAMED_FIRST else ""
        lead = f"{what[0].upper()}{what[1:]}: {'' if whole else 'at least '}{len(items):,}{names}."
        cited = [piece.cited[0] for piece in items.values()] if names else []
        draft.lines = [(Piece(text=lead, cited=cited, tally=True),), *((piece,) for piece in items.values())]
    return draft
