"""Finds the passages of documents that chat has overtaken, as one reader sees them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from answers.wiki_view import WikiView
from compiler.link.relations import DecidedLink
from schema.derived import ChangeKind, Claim, Evidence
from store.wiki import overtaken
from store.wiki.overtaken import Pair, Suggestion
from store.wiki.wiki_reader import StoredClaim

# Each quote is compared with every claim of the documents that are loaded together.
DOCUMENTS_AT_ONCE = 20


@dataclass(frozen=True, kw_only=True)
class Overtaken:
    """One passage, and one claim from chat that replaces it, amends it or is to change it."""

    passage: StoredClaim
    statement: StoredClaim
    repeats: Sequence[StoredClaim]  # all that chat says to the same effect, the statement too
    kind: ChangeKind
    can_be_reworded: bool  # False for an amendment to what has replaced the passage
    wording: str | None
    may_notify: bool
    decision: DecidedLink | None

    @property
    def pair(self) -> Pair:
        return Pair(self.passage.at, self.statement.at)

    @property
    def unit(self) -> int:
        return self.passage.at[0]

    @property
    def document(self) -> str:
        return self.passage.claim.evidence.source.item

    @property
    def id(self) -> str:
        return self._id(self.statement.claim)

    @property
    def quotes(self) -> list[Evidence]:
        return [self.passage.claim.evidence, *self.statement.claim.quotes]

    def has_id(self, identifier: str) -> bool:
        """A button still works after someone has repeated the statement."""
        return any(identifier == self._id(same.claim) for same in self.repeats)

    def _id(self, statement: Claim) -> str:
        marks = json.dumps([self.passage.claim.evidence.mark, statement.evidence.mark])
        return f"{self.document}-{hashlib.sha256(marks.encode()).hexdigest()[:16]}"


def document_of(identifier: str) -> str:
    """The item that an overtaken passage's id names."""
    return identifier.partition("-")[0]


def find(
    wiki: WikiView, *, items: Collection[str] | None = None, owners: Collection[str] | None = None
) -> list[Overtaken]:
    """Undecided ones come first, the latest on top. `items` and the accounts in `owners` narrow the documents."""
    candidates = overtaken.readable(wiki.db, wiki.reader, wiki.team, items=items, owners=owners)
    by_document: dict[int, dict[Pair, Suggestion]] = defaultdict(dict)
    for pair, suggestion in candidates.items():
        by_document[pair.passage[0]][pair] = suggestion
    # Nobody needs to edit a version that is no longer in force.
    units = sorted(by_document.keys() - wiki.versions.set_aside(by_document))
    found: list[Overtaken] = []
    for start in range(0, len(units), DOCUMENTS_AT_ONCE):
        some = units[start : start + DOCUMENTS_AT_ONCE]
        found += _among(wiki, {pair: own for unit in some for pair, own in by_document[unit].items()})
    found.sort(key=lambda one: (one.passage.claim.order, one.statement.claim.order))
    found.sort(key=lambda one: (not one.decision, one.statement.claim.said or date.min), reverse=True)
    return found


def _among(wiki: WikiView, candidates: Mapping[Pair, Suggestion]) -> Iterator[Overtaken]:
    passages = wiki.view.claims_at({pair.passage for pair in candidates})
    _, relations = wiki.relations([passage.claim.evidence for passage in passages])
    for passage in (passage for passage in passages if passage.at in relations):
        changes = relations.changes(passage.at)
        is_replaced = any(change.kind == "replaced" for change in changes)
        for change in (*changes, *relations.disputed_changes(passage.at)):
            suggestion = candidates.get(Pair(passage.at, change.by.at))
            if suggestion is None or change.kind == "exception" or change.by.claim.voice != "chat":
                continue
            can_be_reworded = not (is_replaced and change.kind == "amended")
            yield Overtaken(
                passage=passage,
                statement=change.by,
                repeats=[same for same in relations.fact(change.at) if same.claim.voice == "chat"],
                kind=change.kind,
                can_be_reworded=can_be_reworded,
                wording=suggestion.wording if can_be_reworded else None,
                may_notify=suggestion.may_notify,
                decision=relations.decision(passage.at, change.at),
            )
