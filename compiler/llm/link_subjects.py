"""Finds the earlier subjects that one of a unit's own may be. Only doubtful pairs go to the model."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import cast

from compiler.llm.check_subjects import name_words, names_without_type
from compiler.llm.link_pairs import LinkCandidate
from inference.llm.prompts import one_line
from schema.derived import REVERSED, Entity, Link, Reference, Relation
from store.db import Connection
from store.llm import links
from store.llm.links import UnlinkedUnit
from text.words import key_of

# What one subject is compared with in each ACL group.
MAX_CANDIDATES = 4
# Sources use these types for one another, and a topic may be anything.
_RULE_TYPES, _THING_TYPES = {"policy", "procedure", "reference"}, {"project", "system"}


def candidates(db: Connection, unit: UnlinkedUnit, own: Mapping[int, Entity]) -> Iterator[LinkCandidate]:
    earlier = links.merge_candidates(db, unit, [handle for entity in own.values() for handle in entity.handles])
    for position, entity in own.items():
        taken: Counter[int] = Counter()
        asked: set[tuple[int, str, str]] = set()
        for at, other, acl_group in sorted(earlier, key=lambda candidate: -_likeness(entity, candidate.entity)):
            link, name = Link(one=(unit.id, position), other=at, relation="same"), (acl_group, other.key, other.type)
            if not entity.handles or not _likeness(entity, other):
                break
            if _plainly_same(entity, other):
                yield LinkCandidate(kind="entity", link=link, acl_group=acl_group)
            elif taken[acl_group] < MAX_CANDIDATES and name not in asked:
                taken[acl_group] += 1
                asked.add(name)
                yield _question(link, entity, other, acl_group)


def by_claims(
    unit: int, entities: Mapping[Reference, Entity], pairs: Sequence[LinkCandidate], known: Set[Link]
) -> Iterator[LinkCandidate]:
    """Subjects with unlike names may be one if what is said of them is alike. `known` links are compared already."""
    found = {(link.one, link.other) for link in known}
    for pair, one, other in _main_subjects(entities, (pair for pair in pairs if pair.is_close)):
        own, earlier = entities[one], entities[other]
        is_loosely_named = {own.type, earlier.type} <= {*_RULE_TYPES, "topic", "theme", "incident"}
        if other[0] != unit and (one, other) not in found and is_loosely_named and _compatible(own, earlier):
            found.add((one, other))
            if own.handles and earlier.handles and not (own.main and earlier.main) and own.key != earlier.key:
                yield _question(Link(one=one, other=other, relation="same"), own, earlier, pair.acl_group)


def parts_of_documents(
    entities: Mapping[Reference, Entity], decided: Sequence[LinkCandidate]
) -> Iterator[LinkCandidate]:
    """A rule that chat changes or adds to belongs on its document's page, whatever the conversation called it."""
    bearing = (
        pair for pair in decided if pair.kind == "claim" and pair.link.relation in (*REVERSED, *REVERSED.values())
    )
    for pair, one, other in _main_subjects(entities, bearing):
        for part, whole, relation in ((one, other, "part"), (other, one, REVERSED["part"])):
            rule, document = entities[part], entities[whole]
            is_rule = rule.source.kind == "message" and rule.type in ("policy", "procedure", "topic")
            if is_rule and document.main and document.type in ("policy", "procedure"):
                link = Link(one=one, other=other, relation=cast(Relation, relation))
                yield LinkCandidate(kind="entity", link=link, acl_group=pair.acl_group)


def _main_subjects(
    entities: Mapping[Reference, Entity], pairs: Iterable[LinkCandidate]
) -> Iterator[tuple[LinkCandidate, Reference, Reference]]:
    """Each pair of claims with what the two are about above all. For a document's, that is the document's subject."""
    about = {
        (at[0], spot.position): at
        for at, entity in sorted(entities.items(), key=lambda pair: pair[1].main)
        for spot in entity.placements
        if spot.primary or entity.main
    }
    for pair in pairs:
        if pair.link.one in about and pair.link.other in about:
            yield pair, about[pair.link.one], about[pair.link.other]


def _question(link: Link, own: Entity, other: Entity, acl_group: int) -> LinkCandidate:
    text = f"A: {_described(other)}\n  B: {_described(own)}"
    return LinkCandidate(
        kind="entity", link=link, acl_group=acl_group, heading="Subjects", text=text, relation_for=_identity
    )


def _likeness(one: Entity, other: Entity) -> float:
    """0 for names that cannot mean one thing."""
    if _names(one) & _names(other):
        return 3 if one.key == other.key else 2
    if any(short.name.isupper() and short.key in full.handles for short, full in ((one, other), (other, one))):
        return 1
    a, b = name_words(one.name), name_words(other.name)
    if one.type == other.type and one.type in ("theme", "incident"):  # few of these have a name that all use
        a, b = set(one.handles), set(other.handles)
        return len(a & b) / len(a | b) if len(a & b) > 1 else 0
    shared = len(a & b) / len(a | b) if a & b else 0
    if not _compatible(one, other):
        return shared if a == b else 0
    return shared if shared >= 0.5 or a <= b or b <= a else 0


def _compatible(one: Entity, other: Entity) -> bool:
    types = {one.type, other.type} - {"topic"}
    return len(types) <= 1 or types <= _RULE_TYPES or types <= _THING_TYPES


def _plainly_same(one: Entity, other: Entity) -> bool:
    renamed = any(_own_names(old) & set(map(key_of, new.former)) for old, new in ((one, other), (other, one)))
    return bool(_own_names(one) & _own_names(other) or renamed) and _compatible(one, other)


def _names(entity: Entity) -> set[str]:
    return _own_names(entity).union(map(key_of, entity.aliases))


def _own_names(entity: Entity) -> set[str]:
    return set(map(key_of, names_without_type(entity.name, entity.type)))


def _described(entity: Entity) -> str:
    also = "".join(f", {'formerly' if name in entity.former else 'or'} {name}" for name in entity.aliases)
    source = entity.source
    when = f", {source.dated}" if source.dated and entity.type == "incident" else ""
    return one_line(f"{entity.name}{also} ({entity.type}: {entity.description}), in {source.title}{when}")


def _identity(verdict: str) -> Relation:
    return "same" if verdict == "same" else "different"
