"""Lists and counts: every passage that may hold an item is read, and code does the counting."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from answers.agent import evidence
from answers.agent.evidence import EvidenceNote
from answers.agent.reply_schemas import Collection, Said, Sought
from answers.drafts import Draft, Piece
from answers.request_context import RequestContext
from answers.retrieve.search import nearest_passages, passages_containing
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
    notes: list[EvidenceNote]
    parsed_texts: set[int]


@dataclass(frozen=True, kw_only=True)
class _Gathered:
    batches: list[_Batch]
    unmatched: list[Evidence]  # found by meaning, where no phrase led
    whole: bool


@dataclass(frozen=True, kw_only=True)
class _Item:
    name: str
    piece: Piece | None  # None if it failed the check


def answer(
    gateway: Gateway, context: RequestContext, sought: Sought, found: Sequence[EvidenceNote], shown: set[int]
) -> Draft:
    what, gathered = _label(context, sought), _gather(context, sought, found, shown)
    shown.update(*(batch.parsed_texts for batch in gathered.batches))
    outcomes = [
        outcome for _, outcome in gateway.each(lambda batch: _collect(gateway, context, what, batch), gathered.batches)
    ]
    failures = [outcome for outcome in outcomes if isinstance(outcome, ModelError)]
    items = [item for outcome in outcomes if not isinstance(outcome, ModelError) for item in outcome]
    passed = [(item.name, item.piece) for item in items if item.piece]
    if not passed and (failures or items):
        raise failures[0] if failures else ReplyError("Its answer did not pass the check against the evidence.")

    authors = {quote.source.author for batch in gathered.batches for note in batch.notes for quote in note.quotes}
    names = [name for name, _ in passed]
    merged, certain = _merged(passed, set(names) if _PEOPLE.search(what) else authors.intersection(names))
    lost = {_key(item.name) for item in items} - set(map(_key, names))
    # If the phrases missed one item, they may have missed more.
    missed = any(all(quote in gathered.unmatched for quote in piece.cited) for piece in merged.values())
    return _counted(what, merged, whole=gathered.whole and certain and not (failures or lost or missed))


def _label(context: RequestContext, sought: Sought) -> str:
    what = shorten(evidence.unmarked(sought.what), LONGEST_NAME)
    asked = EvidenceText(quotes=[context.full_question, *(text for turn in context.history for text in turn)])
    return what if what and not unknown_details(what, asked) else "things that match"


def _gather(context: RequestContext, sought: Sought, found: Sequence[EvidenceNote], shown: Set[int]) -> _Gathered:
    given = [phrase_terms for phrase in sought.phrases if (phrase_terms := terms(phrase))]
    phrases, query = given[:MAX_PHRASES], context.embedded(context.query)
    with context.wiki() as wiki:
        ids = passages_containing(wiki.db, wiki.reader, phrases, team=wiki.team)
        readable = passages_containing(wiki.db, replace(wiki.reader, outbound=None), phrases, team=wiki.team)
        passages = nearest_passages(wiki.db, wiki.reader, query, ids, team=wiki.team, limit=MAX_PASSAGES)
        groups = [evidence.within(evidence.of_passage(passage), BATCH) for passage in passages]
        pieces = [piece for passage in passages for piece in passage.pieces]
        unmatched = [note for note in found if not any(map(note.quotes[0].overlaps, pieces))]
        groups += [[note] for note in unmatched]
        packed = list(batches(groups, map(evidence.size, groups), BATCH))
        read = [evidence.marked(wiki, [note for group in batch for note in group]) for batch in packed[:MAX_BATCHES]]
        return _Gathered(
            batches=[
                _Batch(notes=notes, parsed_texts=wiki.made_from(evidence.behind(notes)) | shown) for notes in read
            ],
            unmatched=[quote for note in unmatched for quote in note.quotes],
            whole=phrases == given and ids == readable and len(ids) <= MAX_PASSAGES and len(packed) <= MAX_BATCHES,
        )


def _collect(gateway: Gateway, context: RequestContext, what: str, batch: _Batch) -> list[_Item]:
    user = f"Question: {one_line(context.full_question)}\nSought: {what}\n\n{evidence.listed(batch.notes)}"
    items = gateway.ask(prompt(__package__, "collect", Collection), user, batch.parsed_texts).items
    names, assertions = [evidence.unmarked(item.name) for item in items], []
    for name, item in zip(names, items, strict=True):
        assertion = evidence.asserted(Said(text=item.text, evidence=item.evidence), batch.notes)
        cited = assertion.notes if _is_name(name, assertion.notes) else ()
        assertions.append(replace(assertion, aside=f"So “{name}” belongs among the {what}.", notes=cited))
    pieces = evidence.checked(gateway, context.full_question, assertions, batch.parsed_texts)
    return [_Item(name=name, piece=piece) for name, piece in zip(names, pieces, strict=True)]


def _is_name(name: str, cited: Sequence[EvidenceNote]) -> bool:
    return bool(key_of(name)) and len(name) <= LONGEST_NAME and not unknown_details(name, evidence.evidence_text(cited))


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
        meant = [full_name for full_name in full if words(full_name)[:1] == words(name)] or [spellings[_key(name)]]
        if len(meant) == 1:
            merged.setdefault(meant[0], replace(piece, opens="bullet", level=1))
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
