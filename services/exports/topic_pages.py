"""Chooses the pages that are about a topic, and leaves out those that only mention it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from answers.request_context import RequestContext
from answers.retrieve import search
from answers.wiki_view import TeamPage, WikiView
from compiler.pages import assemble_page
from compiler.pages.page_structure import AssembledPage, PageMeta
from schema.derived import Claim, Evidence
from store.search.ranking import PassageRanker
from text.word_lists import FUNCTION_WORDS
from text.words import key_of, readable, terms, words

DEPTH = 60  # passages that the reranker reads from vector search, and again from keyword search
MATCHING = 0.0  # the logit above which a passage matches the topic
# The share of a page's statements that must be on the topic: for any page, for one that is linked both ways with a
# chosen page, and for one with a similar title.
MIN_SHARE, MIN_SHARE_LINKED, MIN_SHARE_TITLED = 0.25, 0.1, 0.05
SIMILAR_TITLE = 0.4  # the cosine from which a title is similar to the topic
MAX_PARTIAL_PAGES = 5

Reason = Literal["named", "found", "linked"]


@dataclass(frozen=True, kw_only=True)
class ChosenPage:
    team: int
    meta: PageMeta
    reason: Reason


@dataclass(frozen=True, kw_only=True)
class Matches:
    near: Sequence[Evidence]
    accepted: Sequence[Evidence]  # by the reranker
    is_similar_title: Callable[[str], bool]


def matches(context: RequestContext) -> Matches:
    """Finds the passages on the topic.

    Unlike search, it uses neither word rarity nor an approximate index, because hidden items influence both.
    """
    query, reader, team = context.embedded(context.query), context.reader, context.team
    with context.store.reading() as db:
        ranker = PassageRanker(db=db, reader=reader, team=team)
        near = {
            passage
            for model, vector in query.vectors.items()
            for passage in ranker.by_vector_exactly(model, vector, DEPTH)
        }
        worded = search.passages_containing(db, reader, [terms(query.text)], team=team) - near
        passages = [
            passage
            for ids in (near, worded)
            for passage in search.nearest_passages(db, reader, query, ids, team=team, limit=DEPTH)
        ]
    scores = context.models.reranker.scores(query.text, [readable(passage.text) for passage in passages])
    accepted = (passage for passage, score in zip(passages, scores, strict=True) if score > MATCHING)
    return Matches(
        near=[piece for passage in passages for piece in passage.pieces],
        accepted=[piece for passage in accepted for piece in passage.pieces],
        is_similar_title=lambda title: (
            float(np.dot(context.models.embedder.embed(title), query.local)) >= SIMILAR_TITLE
        ),
    )


def pages(wiki: WikiView, teams: Collection[int], topic: str, found: Matches) -> list[ChosenPage]:
    """The pages to export, best first."""
    measure, catalogs = _TopicMeasure(wiki, topic, found.accepted), {team: wiki.catalog(team) for team in teams}
    exact = [(team, meta) for team, catalog in catalogs.items() for meta in catalog.reached([key_of(topic)])]
    titled = [(team, meta) for team, catalog in catalogs.items() for meta in catalog.after("") if measure.names(meta)]
    named = [*exact, *measure.ranked(titled)]
    near = measure.ranked(page for page in wiki.pages(found.near) if page[0] in teams)
    touching = (page for page in near if measure.reaches(page, MIN_SHARE_TITLED))
    about = [page for page in touching if measure.reaches(page, MIN_SHARE) or found.is_similar_title(page[1].title)]
    close = measure.ranked(other for page in (named or about) for other in measure.closely_linked(page))
    if not named and not about:  # the topic is only a part of longer pages
        about = measure.ranked(page for page in wiki.pages(found.accepted) if page[0] in teams)[:MAX_PARTIAL_PAGES]
    groups: dict[Reason, list[TeamPage]] = {"named": named, "found": about, "linked": close}
    chosen: dict[tuple[int, str], ChosenPage] = {}
    for reason, group in groups.items():
        for team, meta in group:
            chosen.setdefault((team, meta.slug), ChosenPage(team=team, meta=meta, reason=reason))
    return list(chosen.values())


class _TopicMeasure:
    """Measures how much of a page is about the topic."""

    def __init__(self, wiki: WikiView, topic: str, accepted: Sequence[Evidence]) -> None:
        self._wiki, self._accepted = wiki, accepted
        self._terms = set(terms(topic))
        # In "time off", the stop word is half of the meaning.
        self._particles = set(words(topic)[-1:]) & FUNCTION_WORDS
        self._counts: dict[tuple[int, str], tuple[float, int]] = {}

    def names(self, meta: PageMeta) -> bool:
        return any(map(self._has_topic, (meta.title, *meta.aliases)))

    def reaches(self, page: TeamPage, share: float) -> bool:
        on_topic, total = self._count(page)
        return on_topic >= max(share * total, min(3, total / 2)) > 0

    def ranked(self, candidates: Iterable[TeamPage]) -> list[TeamPage]:
        def order(page: TeamPage) -> tuple[float, str, int]:
            on_topic, total = self._count(page)
            # A short page with one such statement is not ahead of a long one with many.
            return -on_topic / (total + 10), page[1].slug, page[0]

        return sorted({(team, meta.slug): (team, meta) for team, meta in candidates}.values(), key=order)

    def closely_linked(self, page: TeamPage) -> Iterator[TeamPage]:
        """Linked pages that are on the topic too. A one-way link needs more, as every page links to the usual tools."""
        made = self._page(page)
        both = {meta.slug for meta in made.related} & {meta.slug for meta in made.backlinks}
        linked = ((page[0], meta) for meta in (*made.related, *made.backlinks))
        return (
            other for other in linked if self.reaches(other, MIN_SHARE_LINKED if other[1].slug in both else MIN_SHARE)
        )

    def _count(self, page: TeamPage) -> tuple[float, int]:
        place = page[0], page[1].slug
        if place not in self._counts:
            claims = [statement.claim for statement in self._page(page).statements()]
            self._counts[place] = sum(map(self._weight, claims)), len(claims)
        return self._counts[place]

    def _page(self, page: TeamPage) -> AssembledPage:
        return assemble_page.page(self._wiki.catalog(page[0]), page[1])

    def _weight(self, claim: Claim) -> float:
        """A claim in a matching passage counts half, since another statement may have caused the match."""
        if self._has_topic(" ".join([*claim.headings, claim.text])):
            return 1
        return 0.5 if any(map(claim.evidence.overlaps, self._accepted)) else 0

    def _has_topic(self, text: str) -> bool:
        return bool(self._terms) and self._terms.issubset(terms(text)) and self._particles.issubset(words(text))
