"""Finds the earlier subjects that one of a unit's own may be. Only doubtful pairs go to the model."""

from collections import Counter
from collections.abc import Iterator, Mapping

from compiler.llm.check_subjects import name_words
from compiler.llm.link_pairs import LinkCandidate
from inference.llm.prompts import one_line
from schema.derived import Entity, Link, Relation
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
                text = f"A: {_described(other)}\n  B: {_described(entity)}"
                yield LinkCandidate(
                    kind="entity", link=link, acl_group=acl_group, heading="Subjects", text=text, relation_for=_identity
                )


def _likeness(one: Entity, other: Entity) -> float:
    """0 for names that cannot mean one thing."""
    keys = [{key_of(name) for name in (entity.name, *entity.aliases)} for entity in (one, other)]
    if keys[0] & keys[1]:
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
    is_from_chat = {one.source.kind, other.source.kind} == {"file", "message"} and (one.main or other.main)
    is_loosely_named = is_from_chat and {one.type, other.type} <= {*_RULE_TYPES, "topic"}
    return shared if shared >= 0.5 or a <= b or b <= a or is_loosely_named else 0


def _compatible(one: Entity, other: Entity) -> bool:
    types = {one.type, other.type} - {"topic"}
    return len(types) <= 1 or types <= _RULE_TYPES or types <= _THING_TYPES


def _plainly_same(one: Entity, other: Entity) -> bool:
    renamed = any(old.key in map(key_of, new.former) for old, new in ((one, other), (other, one)))
    return (one.key == other.key or renamed) and _compatible(one, other)


def _described(entity: Entity) -> str:
    also = "".join(f", {'formerly' if name in entity.former else 'or'} {name}" for name in entity.aliases)
    source = entity.source
    when = f", {source.dated}" if source.dated and entity.type == "incident" else ""
    return one_line(f"{entity.name}{also} ({entity.type}: {entity.description}), in {source.title}{when}")


def _identity(verdict: str) -> Relation:
    return "same" if verdict == "same" else "different"
