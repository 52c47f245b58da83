"""A model answers from the wiki: it reads pages, follows their links and opens sources, in a few steps."""

import re
from collections.abc import Generator, Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain, zip_longest

from answers.agent import evidence, lists_and_counts
from answers.agent.compose import compose
from answers.agent.evidence import EvidenceNote
from answers.agent.reply_schemas import Step
from answers.drafts import Draft
from answers.request_context import RequestContext
from answers.retrieve.search import Hit
from answers.wiki_view import TeamPage, WikiView
from compiler.pages import assemble_page
from inference.llm.gateway import Gateway
from inference.llm.prompts import one_line, prompt
from schema.api import responses
from schema.derived import OVERVIEW_KEY
from schema.errors import ReplyError
from store.acl import access
from text import key_phrases
from text.words import key_of, shorten, terms

# Prompts for one question, tokens of evidence in each, and pages that each lists.
STEPS, EVIDENCE_TOKENS, LISTED = 4, 2400, 30
# At first, the claims nearest to the question. Then, the pages read or queries run in one step, and passages for each.
CLAIMS, MAX_LOOKS, PASSAGES = 14, 3, 5
LONGEST_QUERY = 300


def answer(
    gateway: Gateway, context: RequestContext, hits: Sequence[Hit], shown: set[int]
) -> Generator[responses.Step, None, Draft]:
    """Lets the model read and search until it answers or declines. Yields each step, and returns the draft.

    `context` must read only what may be sent. Every parsed text that is sent is added to `shown`.
    """
    found, pages = _opening(context, hits)
    tried: list[str] = []
    for left in reversed(range(STEPS)):
        with context.wiki() as wiki:
            found = evidence.marked(wiki, found)
            shown |= wiki.made_from(evidence.behind(found), pages)
        step = gateway.ask(prompt(__package__, "answer", Step), _prompt(context, found, pages, tried, left), shown)
        if step.action == "decline":
            return Draft(mode="model")
        if step.action == "answer":
            yield responses.Step(step="Checking the answer against its evidence")
            return compose(gateway, context.full_question, step, found, shown)
        if step.action == "gather" and step.gather:
            yield responses.Step(step="Gathering all the evidence")
            return lists_and_counts.answer(gateway, context, step.gather, found, shown)
        if not left or not (step.read or step.search):
            break
        yield responses.Step(step="Reading further")
        tried += [shorten(one_line(request), 80) for request in (*step.read[:MAX_LOOKS], *step.search[:MAX_LOOKS])]
        found, pages = _further(context, step, found, pages)
    # To decline would claim that the sources do not say, which nobody has found.
    raise ReplyError(f"It neither answered nor declined within {STEPS} steps.")


def _opening(context: RequestContext, hits: Sequence[Hit]) -> tuple[list[EvidenceNote], list[TeamPage]]:
    vector = context.embedded(context.query).local
    keys = [*(mention.key for mention in key_phrases.mentions(context.query, chat=True)), OVERVIEW_KEY]
    with context.wiki() as wiki:
        claims = evidence.within(
            (evidence.of_claim(stored.claim) for stored in wiki.view.claims_near(vector, CLAIMS)), EVIDENCE_TOKENS // 2
        )
        found = evidence.within([*claims, *_notes_of(hits)], EVIDENCE_TOKENS)
        return found, _listed([*_named(wiki, keys), *wiki.pages([note.quotes[0] for note in found])])


def _further(
    context: RequestContext, step: Step, found: Sequence[EvidenceNote], pages: Sequence[TeamPage]
) -> tuple[list[EvidenceNote], list[TeamPage]]:
    queries = [shorten(query, LONGEST_QUERY) for query in step.search[:MAX_LOOKS] if query.strip()]
    looks = [_notes_of(context.search(query, PASSAGES)) for query in queries]
    wanted = set(terms(" ".join([context.query, *queries])))
    linked: list[TeamPage] = []
    with context.wiki() as wiki:
        for team, meta in _requested(wiki, step.read[:MAX_LOOKS], pages):
            page = assemble_page.page(wiki.catalog(team), meta)
            claims = [statement.claim for statement in (*page.statements(), *(entry[2] for entry in page.directory))]
            # Of a long page, what is nearest to the question.
            looks.append(sorted(map(evidence.of_claim, claims), key=lambda note: -len(wanted & set(terms(note.text)))))
            linked += [
                (team, neighbour)
                for neighbour in (*page.related, *page.backlinks, *(entry[1] for entry in page.directory))
            ]
        kept = evidence.within((found[n - 1] for n in step.keep if 0 < n <= len(found)), EVIDENCE_TOKENS // 2)
        in_turn = (note for notes in zip_longest(*looks) for note in notes if note)
        fresh = sorted(evidence.within(chain(kept, in_turn), EVIDENCE_TOKENS)[len(kept) :], key=_place)
        return [*kept, *fresh], _listed([*linked, *wiki.pages([note.quotes[0] for note in fresh]), *pages])


def _notes_of(hits: Iterable[Hit]) -> list[EvidenceNote]:
    return [note for hit in hits for note in evidence.of_passage(hit.passage)]


def _place(note: EvidenceNote) -> tuple[str, str, int]:
    quote = note.quotes[0]
    return quote.source.path, quote.source.ts or "", quote.start


def _requested(wiki: WikiView, titles: Sequence[str], listed: Sequence[TeamPage]) -> list[TeamPage]:
    """Looked up again, as a build may have changed them since. A model may copy the type along with a title."""
    asked = [key_of(re.sub(r"\[[^\[\]]*\]\s*$", "", title)) for title in titles]
    keys = [*asked, *(meta.key for _, meta in listed if key_of(meta.title) in asked)]
    reached = _named(wiki, keys)
    exact = [(team, meta) for team, meta in reached if key_of(meta.title) in asked]
    # The others were asked for by an alias.
    others = _named(wiki, [key for key in asked if all(key != key_of(meta.title) for _, meta in exact)])
    return list({(team, meta.slug): (team, meta) for team, meta in (*exact, *others)}.values())[:MAX_LOOKS]


def _named(wiki: WikiView, keys: Sequence[str]) -> list[TeamPage]:
    teams = access.visible_teams(wiki.db, wiki.reader).values() if wiki.team is None else [wiki.team]
    return [(team, meta) for team in teams for meta in wiki.catalog(team).reached(keys)]


def _listed(pages: Iterable[TeamPage]) -> list[TeamPage]:
    # Any other title is made of many items' words, and could not be traced to them.
    traceable = {
        (team, meta.slug): (team, meta)
        for team, meta in pages
        if meta.entities or meta.documents or meta.key == OVERVIEW_KEY
    }
    return list(traceable.values())[:LISTED]


def _prompt(
    context: RequestContext, found: Sequence[EvidenceNote], pages: Sequence[TeamPage], tried: Sequence[str], left: int
) -> str:
    lines = [f"Today: {context.reader.as_of or datetime.now(UTC).date()}"]
    for question, reply in context.history:
        lines += [f"Earlier question: {one_line(question)}", f"Its answer: {one_line(reply) or '(not shown)'}"]
    titles = "; ".join(dict.fromkeys(f"{one_line(meta.title)} [{meta.type}]" for _, meta in pages))
    lines += [
        f"Question: {one_line(context.question)}",
        f"Steps left after this one: {left}",
        *([f"Already read or searched: {'; '.join(tried)}"] if tried else []),
        f"Pages: {titles or 'none'}",
    ]
    return "\n".join([*lines, "", evidence.listed(found)]).strip()
