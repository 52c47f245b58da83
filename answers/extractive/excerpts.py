"""Chooses the few sentences of the best passages that answer a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from answers.extractive import read_statements, reworded_versions
from answers.extractive.read_statements import Excerpt, ScoredExcerpt
from answers.retrieve.queries.query import Query
from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit
from compiler.link import conflicts_and_duplicates
from schema.derived import Evidence
from text import sentences
from text.word_lists import NEGATIONS
from text.words import URL, words

MAX_ANSWER_LENGTH, MAX_CLAUSE_LENGTH, MAX_MESSAGE_LENGTH, MAX_ITEMS = 500, 1500, 320, 8
# The log odds of being right that an answer needs. A higher value declines more questions, rightly and wrongly.
MIN_CONFIDENCE = 0.0
# A further statement is quoted only if it is about a tenth as likely to be the answer as the best, or more.
MAX_ALTERNATIVES, ALTERNATIVE_MARGIN = 3, 2.5
# A document's further statement must also have this share of what the best has of the question's words.
MIN_SHARE_OF_WORDS = 0.7
# A newer mail leads the answer if the model finds an answer in it with this logit.
MIN_NEWER_SPAN = 0.0
# The characters added by a citation mark, and by the quotation marks and date of a chat message.
MARK_LENGTH, ATTRIBUTION_LENGTH = 5, 17
_HOW = re.compile(r"(?i)\bhow (do|can|should|to)\b|\b(steps|procedure)\b")


def choose(models: SearchModels, question: str, hits: Sequence[Hit]) -> list[Excerpt]:
    """Returns the excerpts to quote, or none if the passages give no clear answer."""
    if not hits:
        return []
    query = hits[0].query.narrowed(question)
    groups = eligible(query, hits)
    if exact := marked(query, groups):
        return _with_dispute(exact, hits)
    ranked = usable(read_statements.scored(models, query, groups)) if groups else []
    if not ranked:
        return []
    if read_statements.confidence(models, query, ranked) >= MIN_CONFIDENCE:
        chosen = composed(query, ranked)
    else:
        chosen = _in_place_of_another_version(models, query, hits, ranked)
    return _with_dispute(chosen, hits) if chosen else []


def _in_place_of_another_version(
    models: SearchModels, query: Query, hits: Sequence[Hit], ranked: Sequence[ScoredExcerpt]
) -> list[Excerpt]:
    """People go on asking in the words of an earlier version. Its clear answer shows which statement is meant."""
    groups = _statements(query, [hit for hit in hits if hit.version.gives_way_to])
    others = usable(read_statements.scored(models, query, groups)) if groups else []
    if not others or read_statements.confidence(models, query, others) < MIN_CONFIDENCE:
        return []
    found = reworded_versions.successor(models, others[0].excerpt, [one.excerpt for one in others], ranked)
    return composed(query, [found] if found else [])


def eligible(query: Query, hits: Sequence[Hit]) -> list[list[Excerpt]]:
    """Each passage's statements, less those about another id, year, document or version than the question."""
    return _statements(query, [hit for hit in hits if not hit.version.gives_way_to])


def _statements(query: Query, hits: Sequence[Hit]) -> list[list[Excerpt]]:
    groups = (
        [
            excerpt
            for excerpt in read_statements.excerpts_of(hit)
            if not any(
                identifier.rules_out(hit.passage, excerpt.evidence.quote) and not hit.version.settles(identifier)
                for identifier in query.identifiers
            )
        ]
        for hit in hits
        if hit.logit is not None and not hit.is_about_another
    )
    return [group for group in groups if group]


def marked(query: Query, groups: Sequence[Sequence[Excerpt]]) -> list[Excerpt]:
    """The row or the clause that the question gives the id or number of. It needs no model."""
    for at, group in enumerate(groups):
        for identifier in query.identifiers:
            # A clause may run on into other passages. Rows are taken only from the best, which has the right columns.
            near = [one for other in groups for one in other if one.hit.unit == group[0].hit.unit]
            found = [one for one in near if identifier.marks(one.hit.passage, one.evidence)]
            if not any(one in found for one in group):
                continue
            if identifier.kind == "clause":
                return _within(sorted(found, key=lambda one: one.evidence.start), MAX_CLAUSE_LENGTH)
            if not at and len(found) == 1:
                return found
    return []


def usable(ranked: Sequence[ScoredExcerpt]) -> list[ScoredExcerpt]:
    """A question that nobody answered says nothing."""
    return [one for one in ranked if not _asks(one.excerpt) or _stated_after(one.excerpt)]


def composed(query: Query, ranked: Sequence[ScoredExcerpt]) -> list[Excerpt]:
    """The best statement with whatever completes it, and any other that is nearly as likely."""
    if not ranked:
        return []
    best, *rest = ranked
    lead = _completed(best.excerpt)
    if any(map(_is_step, lead)) and _HOW.search(query.text):
        return [excerpt for excerpt in read_statements.excerpts_of(best.excerpt.hit) if _is_step(excerpt)]
    likely = [one.excerpt for one in rest if one.score >= best.score - ALTERNATIVE_MARGIN and _fits_as_well(one, best)]
    others = (excerpt for one in likely[:MAX_ALTERNATIVES] for excerpt in _completed(one)[:2])
    return _steps_in_order(_within([*_newer_mail(best, ranked), *lead, *others], MAX_ANSWER_LENGTH))


def _fits_as_well(other: ScoredExcerpt, best: ScoredExcerpt) -> bool:
    if best.excerpt.is_row:  # rows look alike to a model, so another must have as many of the question's words
        return "own_coverage" in best.features and other.features["own_coverage"] >= best.features["own_coverage"]
    is_chat = other.excerpt.evidence.source.kind == "message"  # where a reply seldom repeats the question
    return is_chat or other.features.get("own_related", 0) >= MIN_SHARE_OF_WORDS * best.features.get("own_related", 0)


def _newer_mail(best: ScoredExcerpt, ranked: Sequence[ScoredExcerpt]) -> list[Excerpt]:
    """What the newest mail says to the quoted one that holds the best statement, if it answers or refuses."""
    quote = best.excerpt.evidence
    newer = [
        one
        for one in ranked
        if quote.is_quoted_mail
        and one.excerpt.hit.unit == best.excerpt.hit.unit
        and one.excerpt.evidence.source != quote.source
        and one.excerpt.evidence.start < quote.start
        and (
            one.features.get("span", MIN_NEWER_SPAN) >= MIN_NEWER_SPAN
            or NEGATIONS.intersection(words(one.excerpt.evidence.quote))
        )
    ]
    return [min(newer, key=lambda one: one.excerpt.hit.id).excerpt] if newer else []


def _within(excerpts: Sequence[Excerpt], room: int) -> list[Excerpt]:
    """Those that fit, each wording once. A quoted mail stays, because a reply means little without it."""
    chosen: dict[tuple[str, ...], Excerpt] = {}
    for excerpt in excerpts:
        wording = conflicts_and_duplicates.wording(excerpt.evidence.quote)
        if wording not in chosen and not any(other.evidence.overlaps(excerpt.evidence) for other in chosen.values()):
            if chosen and _length(excerpt.evidence) > room and not excerpt.evidence.is_quoted_mail:
                break
            chosen[wording], room = excerpt, room - _length(excerpt.evidence)
    return list(chosen.values())


def _length(evidence: Evidence) -> int:
    source = evidence.source
    attribution = ATTRIBUTION_LENGTH + len(source.author or source.title) if source.kind == "message" else 0
    return len(evidence.quote) + MARK_LENGTH + attribution


def _steps_in_order(chosen: Sequence[Excerpt]) -> list[Excerpt]:
    steps = [excerpt for excerpt in chosen if excerpt.hit is chosen[0].hit and _is_step(excerpt)]
    ordered = iter(sorted(steps, key=lambda excerpt: excerpt.evidence.start))
    return [next(ordered) if excerpt in steps else excerpt for excerpt in chosen]


def _is_step(excerpt: Excerpt) -> bool:
    passage = excerpt.hit.passage
    return any(excerpt.evidence.starts_in(passage.pieces[at]) for at in passage.steps)


def _completed(excerpt: Excerpt) -> list[Excerpt]:
    """Adds its reply to a question, and its list to a sentence that introduces one."""
    if _asks(excerpt):
        # In chat, a reply such as "yes, that one" needs its question.
        asked = _whole_message(excerpt) if excerpt.evidence.source.kind == "message" else []
        return [*asked, *_whole_message(_stated_after(excerpt)[0])]
    whole = _whole_message(excerpt)
    if excerpt.evidence.source.kind == "message" and whole[0].evidence.quote.endswith("?"):
        asker = excerpt.evidence.source.author
        replies = [one for one in _stated_after(excerpt) if one.evidence.source.author != asker]
        return [*whole, *(_whole_message(replies[0]) if replies else [])]
    return [*whole, *(_stated_after(excerpt)[:MAX_ITEMS] if excerpt.evidence.quote.endswith(":") else [])]


def _whole_message(excerpt: Excerpt) -> list[Excerpt]:
    """A short message is quoted whole, with its links, since one sentence of chat seldom stands alone."""
    quote = excerpt.evidence
    own = [piece for piece in excerpt.hit.passage.pieces if piece.parsed_text == quote.parsed_text]
    first, within = own[0], next(piece for piece in own if quote.starts_in(piece))
    if quote.source.kind != "message" or len(within.quote) > MAX_MESSAGE_LENGTH:
        return [excerpt]
    linking = [first] if first != within and URL.search(first.quote) and len(first.quote) <= MAX_MESSAGE_LENGTH else []
    return [replace(excerpt, evidence=piece) for piece in (within, *linking)]


def _stated_after(excerpt: Excerpt) -> list[Excerpt]:
    found = read_statements.excerpts_of(excerpt.hit)
    at = [other.evidence for other in found].index(excerpt.evidence)
    return [other for other in found[at + 1 :] if not _asks(other)]


def _asks(excerpt: Excerpt) -> bool:
    return sentences.is_question(excerpt.evidence.quote)


def disagreeing(quote: Evidence, hits: Sequence[Hit]) -> Iterator[Excerpt]:
    """What other items say in nearly the same words, but with another figure or a negation."""
    for group in eligible(hits[0].query, hits):
        for excerpt in group:
            is_other = excerpt.evidence.source.item != quote.source.item
            if (
                is_other
                and not _asks(excerpt)
                and conflicts_and_duplicates.conflict(quote.quote, excerpt.evidence.quote)
            ):
                yield replace(excerpt, disagrees=True)


def _with_dispute(chosen: list[Excerpt], hits: Sequence[Hit]) -> list[Excerpt]:
    other = next(disagreeing(chosen[0].evidence, hits), None)
    if other is None:
        return chosen
    rest = [excerpt for excerpt in chosen[1:] if excerpt.evidence != other.evidence]
    # A procedure stays whole.
    return [chosen[0], *rest, other] if _is_step(chosen[0]) else [chosen[0], other, *rest]
