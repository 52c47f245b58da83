"""Chooses the earlier claims that each of a unit's own is compared with: those of its subjects, and its nearest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial

from compiler.link import conflicts_and_duplicates
from compiler.llm.link_pairs import LinkCandidate
from compiler.verify.dates import days_in, read_dates
from compiler.verify.details import has_details_of
from inference.llm.prompts import one_line
from schema.derived import REVERSED, Claim, Entity, Extraction, Link, Relation
from store.db import Connection
from store.llm import links
from store.llm.links import NearClaim, UnlinkedUnit
from text import sentences
from text.words import fold, readable, terms, words

# The cosine from which two claims are compared: a change in chat with a document, whose words are often unlike; any
# change; any claim from chat; two with figures; and the rest. Claims about one subject need less.
NEAR_DOCUMENT, NEAR_CHANGE, NEAR_CHAT, NEAR_FIGURES, NEAR_OTHERS, SUBJECT_BONUS = 0.34, 0.45, 0.56, 0.72, 0.85, 0.14
# Vectors with a cosine of NEAR_DOCUMENT differ in 150 of their 384 signs on average, and seldom in more than this.
SIGNS = 166
# What one claim is compared with in each ACL group, among documents and again among chat: a change, and any other.
MAX_FOR_CHANGE, MAX_FOR_OTHERS = 4, 2
# The claims of a subject that are searched for the value that a change replaces.
MAX_FOR_VALUES = 40
_FIELD = re.compile(r"[^:]{1,30}: ([^:]{1,40})")
MIN_WORDS = 3


def texts_to_embed(extraction: Extraction) -> dict[str, str]:
    """By its own text, how each claim that is worth comparing is put to the embedder."""
    if (extraction.subject and not extraction.entities) or any(entity.status for entity in extraction.entities):
        return {}
    claims = (claim for claim, _ in extraction.claims if claim.kind != "code" and len(words(claim.text)) >= MIN_WORDS)
    return {
        claim.text: readable(": ".join([*_scope(claim), _without_dates(claim.text)]))
        for claim in claims
        if claim.voice == "document" or claim.portable
    }


def _without_dates(text: str) -> str:
    """Claims of one day would otherwise seem nearer than those about one rule."""
    text = fold(text)
    for written in sorted((one for one in read_dates(text) if one.certain), key=lambda one: -one.start):
        text = text[: written.start] + text[written.end :]
    return text


def candidates(db: Connection, unit: UnlinkedUnit, entities: Mapping[int, Entity]) -> Iterator[LinkCandidate]:
    claims = links.embedded_claims(db, unit.id)
    if not claims:
        return
    nearest = links.near_claims(db, unit, min_similarity=NEAR_DOCUMENT, max_differing_signs=SIGNS, limit=MAX_FOR_CHANGE)
    search = partial(links.claims_of_subjects, db, unit, entities.values())
    of_subjects = search(min_similarity=NEAR_DOCUMENT - SUBJECT_BONUS, limit=MAX_FOR_CHANGE)
    found = {(near.own, near.at): near for near in nearest}
    found |= {(near.own, near.at): near._replace(similarity=near.similarity + SUBJECT_BONUS) for near in of_subjects}
    has_values = any(own.corrects or _days(own) or _FIELD.fullmatch(own.text) for own in claims.values())
    for near in search(min_similarity=0, limit=MAX_FOR_VALUES) if has_values else ():
        if _names_value(claims[near.own], near.claim) or _names_value(near.claim, claims[near.own]):
            found[near.own, near.at] = near._replace(similarity=near.similarity + 1)
    chosen, taken = list[NearClaim](), Counter[object]()
    for near in sorted(found.values(), key=lambda near: -near.similarity):
        own, other = claims[near.own], near.claim
        # Partners are counted for the claim from chat, so that it matters little which source came first.
        counted = near.at if (own.voice, other.voice) == ("document", "chat") else near.own
        share = near.acl_group, counted, "document" in (own.voice, other.voice)
        limit = MAX_FOR_CHANGE if _announces(own) or _announces(other) else MAX_FOR_OTHERS
        is_update = near.at[0] != unit.id or (own.corrects and own.evidence.parsed_text != other.evidence.parsed_text)
        if is_update and near.similarity >= _threshold(own, other) and taken[share] < limit:
            taken[share] += 1
            chosen.append(near)
    for near in sorted(chosen, key=lambda near: (near.own, near.claim.order)):
        yield _pair(Link(one=(unit.id, near.own), other=near.at, relation="same"), claims[near.own], near)
    yield from _contradictions(unit, claims)


def _announces(claim: Claim) -> bool:
    return bool(claim.corrects or claim.ends or (claim.starts and claim.voice != "document"))


def _names_value(new: Claim, old: Claim) -> bool:
    """A change often names what it replaces. Embeddings miss that in a date, or in a line like "Lead: Ada Park"."""
    if not (new.corrects and new.said and (old.said or date.min) < new.said):
        return False
    field = _FIELD.fullmatch(old.text)
    return bool(_days(new) & _days(old) or (field and set(terms(field[1])) & set(terms(new.text))))


def _days(claim: Claim) -> set[tuple[int, int]]:
    """The months and days that it names, apart from the one on which it was said."""
    named = {(day.month, day.day) for day in days_in(claim.text) if day.day}
    return named - {(claim.said.month, claim.said.day)} if claim.said else named


def _threshold(one: Claim, other: Claim) -> float:
    if any(
        new.corrects and (new.voice, old.voice) == ("chat", "document") for new, old in ((one, other), (other, one))
    ):
        return NEAR_DOCUMENT
    if _announces(one) or _announces(other):
        return NEAR_CHANGE
    if "chat" in (one.voice, other.voice):
        return NEAR_CHAT
    if one.kind == other.kind == "row":  # the rows of two tables differ as records do
        return float("inf")
    return NEAR_FIGURES if sentences.has_figure(one.text) and sentences.has_figure(other.text) else NEAR_OTHERS


def _contradictions(unit: UnlinkedUnit, claims: Mapping[int, Claim]) -> Iterator[LinkCandidate]:
    """One source's claims are often near each other, so only those are compared that differ as a contradiction does."""
    alike: dict[str, list[int]] = defaultdict(list)
    for position, claim in claims.items():
        earlier = alike[conflicts_and_duplicates.duplicate_key(claim.text)]
        for at in earlier[-MAX_FOR_OTHERS:] if claim.portable and claim.kind != "row" and not claim.corrects else ():
            if conflicts_and_duplicates.conflict(claim.text, claims[at].text):
                near = NearClaim(position, (unit.id, at), claims[at], unit.acl, 1)
                yield _pair(Link(one=(unit.id, position), other=near.at, relation="same"), claim, near)
        earlier.append(position)


def _pair(link: Link, own: Claim, near: NearClaim) -> LinkCandidate:
    other, pair = near.claim, LinkCandidate(kind="claim", link=link, acl_group=near.acl_group)
    if conflicts_and_duplicates.wording(own.text) == conflicts_and_duplicates.wording(other.text):
        is_one_fact = _scope(own) == _scope(other) or (own.portable and other.portable and own.voice != other.voice)
        if is_one_fact or not sentences.has_figure(own.text):  # documents share stock sentences
            return replace(pair, link=replace(link, relation="same" if is_one_fact else "unrelated"))
    _, new = sorted((other, own), key=lambda claim: (claim.said or date.min, claim.order))
    return replace(
        pair,
        is_close=near.similarity >= NEAR_FIGURES and "chat" in (own.voice, other.voice),
        heading=f"Statement: {_stated(own)}",
        text=f"({'earlier' if new is own else 'later'}) {_stated(other)}",
        relation_for=partial(_relation, own, other, new is own),
    )


def _relation(own: Claim, other: Claim, is_later: bool, verdict: str) -> Relation:
    """How the unit's own claim stands to the other. Without a dated change, a disagreement is only that."""
    old, new = (other, own) if is_later else (own, other)
    if verdict == "same":  # two claims are one only if code agrees
        alike = has_details_of(old.text, [new.text]) and has_details_of(new.text, [old.text])
        return "same" if alike and not conflicts_and_duplicates.conflict(old.text, new.text) else "unrelated"
    if verdict == "amends" and not _announces(new):
        verdict = "adds"
    if verdict == "adds" and {own.voice, other.voice} == {"chat", "document"}:
        return "adds" if own.voice == "chat" else REVERSED["adds"]
    if verdict == "replaces" and new.ends and not old.ends:  # the rule holds again afterwards
        verdict = "exception"
    if verdict == "exception" and old.ends and not new.ends:
        return REVERSED["excepts"] if is_later else "excepts"
    has_moved_on = verdict == "updates" and (new.voice == "chat" or new.said != old.said)
    changes: dict[str, Relation] = {"updates": "corrects", "replaces": "corrects"}
    changes |= {"amends": "amends", "exception": "excepts"}
    if verdict in changes and new.said and (_announces(new) or has_moved_on or verdict == "exception"):
        return changes[verdict] if is_later else REVERSED[changes[verdict]]
    return "conflicts" if verdict in ("conflicts", *changes) else "unrelated"


def _scope(claim: Claim) -> tuple[str, ...]:
    """A claim from chat stands alone. A document's sentence may take its scope from where it stands."""
    return () if claim.wording or claim.voice != "document" else (claim.evidence.source.title, *claim.headings[-1:])


def _stated(claim: Claim) -> str:
    place = " › ".join(_scope(claim)) or claim.evidence.source.title
    return one_line(f"{claim.text} ({place}, {claim.said or 'undated'})")
