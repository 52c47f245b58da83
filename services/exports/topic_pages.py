"""Chooses the pages that are about a topic, and leaves out those that only mention it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from answers.request_context import RequestContext
from answers.retrieve import search
from answers.wiki_view import Shelved, WikiView
from compiler.pages import llm_page
from compiler.pages.page_model import Page, PageMeta
from schema.derived import Claim, Evidence
from store.search.ranking import PassageRanker
from text.word_lists import FUNCTION_WORDS
from text.words import key_of, readable, terms, words

# Passages that the reranker reads from each way of finding them, and the logit from which one matches.
DEPTH, MATCHING = 60, 0.0
# The share of a page's statements that must be on the topic: for any page, for one that is linked both ways, and
# for one whose title is akin to the topic, which it is from this cosine on.
FOUND, LINKED, TITLED, AKIN = 0.25, 0.1, 0.05, 0.4
MAX_PARTLY = 5

Reason = Literal["named", "found", "linked"]


@dataclass(frozen=True, kw_only=True)
class Choice:
    team: int
    head: PageMeta
    reason: Reason


@dataclass(frozen=True, kw_only=True)
class Matches:
    near: Sequence[Evidence]
    accepted: Sequence[Evidence]  # by the reranker
    is_akin: Callable[[str], bool]


def matches(inquiry: RequestContext) -> Matches:
    """Unlike search, it uses neither the rarity of words nor an approximate index, which hidden items bear on."""
    query, reader, team = inquiry.embedded(inquiry.query), inquiry.reader, inquiry.team
    with inquiry.store.reading() as db:
        ranker = PassageRanker(db=db, reader=reader, team=team)
        near = {
            passage
            for model, vector in query.vectors.items()
            for passage in ranker.by_vector_exactly(model, vector, DEPTH)
        }
        worded = search.holding(db, reader, [terms(query.text)], team=team) - near
        passages = [
            each
            for ids in (near, worded)
            for each in search.passages_at(db, reader, query, ids, team=team, limit=DEPTH)
        ]
    scores = inquiry.models.reranker.scores(query.text, [readable(each.text) for each in passages])
    accepted = (each for each, score in zip(passages, scores, strict=True) if score > MATCHING)
    return Matches(
        near=[piece for each in passages for piece in each.pieces],
        accepted=[piece for each in accepted for piece in each.pieces],
        is_akin=lambda title: float(np.dot(inquiry.models.embedder.embed(title), query.local)) >= AKIN,
    )


def pages(shelf: WikiView, teams: Collection[int], topic: str, found: Matches) -> list[Choice]:
    """The most fitting first."""
    gauge, catalogs = _Gauge(shelf, topic, found.accepted), {team: shelf.catalog(team) for team in teams}
    exact = [(team, head) for team, catalog in catalogs.items() for head in catalog.reached([key_of(topic)])]
    titled = [(team, head) for team, catalog in catalogs.items() for head in catalog.after("") if gauge.names(head)]
    named = [*exact, *gauge.ranked(titled)]
    near = gauge.ranked(each for each in shelf.pages(found.near) if each[0] in teams)
    touching = (each for each in near if gauge.reaches(each, TITLED))
    about = [each for each in touching if gauge.reaches(each, FOUND) or found.is_akin(each[1].title)]
    close = gauge.ranked(other for each in (named or about) for other in gauge.closely_linked(each))
    if not named and not about:  # the topic is only a part of longer pages
        about = gauge.ranked(each for each in shelf.pages(found.accepted) if each[0] in teams)[:MAX_PARTLY]
    groups: dict[Reason, list[Shelved]] = {"named": named, "found": about, "linked": close}
    chosen: dict[tuple[int, str], Choice] = {}
    for reason, group in groups.items():
        for team, head in group:
            chosen.setdefault((team, head.slug), Choice(team=team, head=head, reason=reason))
    return list(chosen.values())


class _Gauge:
    """How much of a page is on the topic."""

    def __init__(self, shelf: WikiView, topic: str, accepted: Sequence[Evidence]) -> None:
        self._view, self._accepted = shelf, accepted
        self._terms = set(terms(topic))
        # In "time off", the small word is half of the meaning.
        self._particles = set(words(topic)[-1:]) & FUNCTION_WORDS
        self._counts: dict[tuple[int, str], tuple[float, int]] = {}

    def names(self, head: PageMeta) -> bool:
        return any(map(self._holds, (head.title, *head.aliases)))

    def reaches(self, page: Shelved, share: float) -> bool:
        on_topic, total = self._count(page)
        return on_topic >= max(share * total, min(3, total / 2)) > 0

    def ranked(self, some: Iterable[Shelved]) -> list[Shelved]:
        def order(page: Shelved) -> tuple[float, str, int]:
            on_topic, total = self._count(page)
            # A short page with one such statement is not ahead of a long one with many.
            return -on_topic / (total + 10), page[1].slug, page[0]

        return sorted({(team, head.slug): (team, head) for team, head in some}.values(), key=order)

    def closely_linked(self, page: Shelved) -> Iterator[Shelved]:
        """A link one way says little: every page links to the usual tools."""
        made = self._page(page)
        both = {each.slug for each in made.related} & {each.slug for each in made.backlinks}
        linked = ((page[0], head) for head in (*made.related, *made.backlinks))
        return (each for each in linked if self.reaches(each, LINKED if each[1].slug in both else FOUND))

    def _count(self, page: Shelved) -> tuple[float, int]:
        place = page[0], page[1].slug
        if place not in self._counts:
            claims = [each.claim for each in self._page(page).statements()]
            self._counts[place] = sum(map(self._weight, claims)), len(claims)
        return self._counts[place]

    def _page(self, page: Shelved) -> Page:
        return llm_page.page(self._view.catalog(page[0]), page[1])

    def _weight(self, claim: Claim) -> float:
        """A passage may have matched by just one of its statements."""
        if self._holds(" ".join([*claim.headings, claim.text])):
            return 1
        return 0.5 * any(map(claim.evidence.overlaps, self._accepted))

    def _holds(self, text: str) -> bool:
        return bool(self._terms) and self._terms.issubset(terms(text)) and self._particles.issubset(words(text))
