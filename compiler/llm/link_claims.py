"""Asks the model whether similar entities are the same, and whether similar claims agree or conflict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

from compiler.link import conflicts_and_duplicates
from compiler.llm.check_subjects import name_words
from compiler.llm.reply_schemas import Placing, Reconciling
from compiler.verify.details import has_details_of
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, one_line, prompt
from schema.derived import Claim, Entity, Link, Relation
from store.db import Connection
from store.llm import links
from store.llm.links import LinkKind, UnlinkedUnit
from store.raw import parsed
from text import sentences
from text.words import key_of, terms

# Cosines at which two claims are compared: if both have a figure or one is a correction, and otherwise.
NEAR, VERY_NEAR = 0.6, 0.75
# Vectors that are NEAR differ in 113 of their 384 signs on average, and hardly ever in more than this.
SIGNS = 140
# What one claim, and one entity, is compared with in each ACL group.
MAX_PARTNERS, MAX_MERGE_CANDIDATES = 3, 6


@dataclass(frozen=True, kw_only=True)
class LinkCandidate:
    kind: LinkKind
    link: Link
    acl_group: int  # whose items the other end was chosen among; see `links.earlier`
    text: str = ""  # empty where code has decided
    parsed_texts: frozenset[int] = frozenset()
    relation_for: Callable[[str], Relation] | None = None  # what the model's verdict comes to


def instructions() -> dict[LinkKind, Prompt[Any]]:
    return {"entity": prompt(__package__, "place", Placing), "claim": prompt(__package__, "reconcile", Reconciling)}


def candidates(db: Connection, unit: UnlinkedUnit) -> list[LinkCandidate]:
    found = [*_merge_candidates(db, unit), *_neighbours(db, unit)]
    made = parsed.of_units(db, {end[0] for pair in found for end in (pair.link.one, pair.link.other)})
    return [replace(pair, parsed_texts=made[pair.link.one[0]] | made[pair.link.other[0]]) for pair in found]


def decide(gateway: Gateway, pairs: Sequence[LinkCandidate]) -> list[LinkCandidate]:
    decided = [pair for pair in pairs if not pair.text]
    # A prompt holds one ACL group, so whoever sees a link can read all that it was decided with.
    groups = defaultdict(list)
    for pair in pairs:
        if pair.text:
            groups[pair.kind, pair.acl_group].append(pair)
    for (kind, _), group in groups.items():
        entries = [Entry(text=pair.text, parsed_texts=pair.parsed_texts) for pair in group]
        for pair, verdict in zip(group, gateway.verdicts(instructions()[kind], entries), strict=True):
            assert pair.relation_for, "a pair with a text has it"
            decided.append(replace(pair, link=replace(pair.link, relation=pair.relation_for(verdict))))
    return decided


def _merge_candidates(db: Connection, unit: UnlinkedUnit) -> Iterator[LinkCandidate]:
    own = links.entities(db, unit.id)
    earlier = links.merge_candidates(db, unit, [handle for entity in own.values() for handle in entity.handles])
    for position, entity in own.items():
        taken: Counter[int] = Counter()
        for at, other, acl_group in sorted(earlier, key=lambda candidate: -_likeness(entity, candidate.entity)):
            taken[acl_group] += 1
            if entity.handles and _likeness(entity, other) and taken[acl_group] <= MAX_MERGE_CANDIDATES:
                link = Link(one=(unit.id, position), other=at, relation="same")
                text = "" if _plainly_same(entity, other) else f"A: {_described(other)}\n  B: {_described(entity)}"
                yield LinkCandidate(kind="entity", link=link, acl_group=acl_group, text=text, relation_for=_identity)


def _likeness(one: Entity, other: Entity) -> float:
    """0 for names that cannot mean one thing."""
    keys = [{key_of(name) for name in (each.name, *each.aliases)} for each in (one, other)]
    if keys[0] & keys[1]:
        return 3 if one.key == other.key else 2
    a, b = name_words(one.name), name_words(other.name)
    if any(short.name.isupper() and short.key in full.handles for short, full in ((one, other), (other, one))):
        return 1
    shared = len(a & b) / len(a | b) if a & b else 0
    if one.type == other.type:
        return shared if shared >= 0.5 or a <= b or b <= a else 0
    return shared if a == b else 0


def _plainly_same(one: Entity, other: Entity) -> bool:
    a, b = (set(terms(each.description)) - set(terms(each.name)) for each in (one, other))
    return (one.key, one.type) == (other.key, other.type) and 2 * len(a & b) >= max(len(a), len(b))


def _described(entity: Entity) -> str:
    also = "".join(f", {'formerly' if each in entity.former else 'or'} {each}" for each in entity.aliases)
    return one_line(f"{entity.name}{also} ({entity.type}: {entity.description}), in {entity.source.title}")


def _neighbours(db: Connection, unit: UnlinkedUnit) -> Iterator[LinkCandidate]:
    claims = links.embedded_claims(db, unit.id)
    if not claims:
        return
    for near in links.near_claims(db, unit, min_similarity=NEAR, max_differing_signs=SIGNS, limit=MAX_PARTNERS):
        link = Link(one=(unit.id, near.own), other=near.at, relation="unrelated")
        yield _pair(link, claims[near.own], near.claim, near.acl_group, near.similarity)
    # One source's claims are often near each other, so only those are compared that differ as a contradiction does.
    alike: dict[str, list[int]] = defaultdict(list)
    for position, claim in claims.items():
        for earlier in alike[conflicts_and_duplicates.duplicate_key(claim.text)][-MAX_PARTNERS:]:
            if claim.kind != "row" and conflicts_and_duplicates.conflict(claim.text, claims[earlier].text):
                link = Link(one=(unit.id, position), other=(unit.id, earlier), relation="unrelated")
                yield _pair(link, claim, claims[earlier], unit.acl, VERY_NEAR)
        alike[conflicts_and_duplicates.duplicate_key(claim.text)].append(position)


def _pair(link: Link, own: Claim, other: Claim, acl_group: int, similarity: float) -> LinkCandidate:
    old, new = sorted((other, own), key=lambda each: (each.said or date.min, each.order))
    if conflicts_and_duplicates.wording(old.text) == conflicts_and_duplicates.wording(new.text) and _scope(
        old
    ) == _scope(new):
        return LinkCandidate(kind="claim", link=replace(link, relation="same"), acl_group=acl_group)
    figures = sentences.has_figure(old.text) and sentences.has_figure(new.text)
    if similarity < VERY_NEAR and not figures and not new.corrects:
        return LinkCandidate(kind="claim", link=link, acl_group=acl_group)
    text = f"A: {_stated(old, '')}\n  B: {_stated(new, ', a correction' if new.corrects else '')}"
    relation_for = partial(_relation, old, new, "corrects" if new is own else "corrected")
    return LinkCandidate(kind="claim", link=link, acl_group=acl_group, text=text, relation_for=relation_for)


def _identity(verdict: str) -> Relation:
    return "same" if verdict == "same" else "different"


def _relation(old: Claim, new: Claim, correction: Relation, verdict: str) -> Relation:
    """Without an explicit, dated correction, a disagreement is only that. Two claims are one only if code agrees."""
    if verdict in ("conflicts", "corrects"):
        return correction if verdict == "corrects" and new.corrects and new.said else "conflicts"
    alike = has_details_of(old.text, [new.text]) and has_details_of(new.text, [old.text])
    same = verdict == "same" and alike and not conflicts_and_duplicates.conflict(old.text, new.text)
    return "same" if same else "unrelated"


def _scope(claim: Claim) -> tuple[str, ...]:
    """A model's sentence stands alone. A copied one may take its scope from where it stands."""
    return () if claim.wording or claim.voice != "document" else (claim.evidence.source.title, *claim.headings[-1:])


def _stated(claim: Claim, note: str) -> str:
    place = " › ".join(_scope(claim)) or claim.evidence.source.title
    return one_line(f"{claim.text} ({place}, {claim.said or 'undated'}{note})")
