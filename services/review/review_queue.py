"""What a reviewer reads: the queue, and a page beside its evidence."""

import json
from collections import defaultdict
from dataclasses import replace

from answers import audit_entries
from answers.reader_service import head_of
from compiler.pages import llm_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import PageMeta
from schema.api import review
from schema.api.responses import PageReference
from services.review import claim_cards
from services.review.reviewer import Reviewer
from store.audit.audit_texts import Read
from store.db.queries import rows

# What each state and sign adds to a claim's risk.
WEIGHTS = {
    "flagged": 12,
    "lapsed": 9,
    "conflict": 8,
    "draft": 4,
    "figure": 2,
    "rule": 2,
    "worded": 2,
    "chat": 1,
    "old": 1,
}


def queue(reviewer: Reviewer, wanted: review.Wanted) -> review.Queue:
    asked = wanted.model_dump() | {
        "team": wanted.team and reviewer.team_id(wanted.team),
        "weights": json.dumps(WEIGHTS),
    }
    with reviewer.shelf() as shelf:
        found = rows(reviewer.db, "claim_queue.queue", **reviewer.scope | asked)
        claims = claim_cards.described(reviewer, found)
        for row, card in zip(found, claims, strict=True):
            disputing = filter(None, map(shelf.catalog(row["team_id"]).by_slug, row["disputed_on"] or ()))
            heads = [*disputing, *(head for _, head in shelf.pages([claim_cards.claim_of(row).evidence]))]
            card.pages = [_reference(card.team, head) for head in {each.slug: each for each in heads}.values()]
    reviewer.log(Read(action="review.queue", shown=claim_cards.shown(claims)))
    return review.Queue(total=found[0]["total"] if found else 0, claims=claims)


def page(reviewer: Reviewer, team: str, slug: str) -> review.Dossier:
    identifier = reviewer.team_id(team)
    with reviewer.shelf() as shelf:
        catalog = shelf.catalog(identifier)
        head = head_of(catalog, slug)
        found, read = (
            dossier(reviewer, team.lower(), catalog, head),
            audit_entries.of_page("page.review", catalog, head, []),
        )
    reviewer.log(replace(read, shown=claim_cards.shown(found.claims)))
    return found


def dossier(reviewer: Reviewer, team: str, catalog: Catalog, head: PageMeta) -> review.Dossier:
    written = llm_page.page(catalog, head)
    shown, cited = reviewer.desk.present(catalog, written)
    asked = {
        "renditions": list({each.parsed_text for each in cited}),
        "team": None if head.saved else catalog.view.team,
    }
    found = rows(reviewer.db, "claim_queue.of_page", **reviewer.scope | head.scope.parameters | asked)
    numbers, placed = {each: n for n, each in enumerate(cited, 1)}, []
    for row in found:
        claim = claim_cards.claim_of(row)
        # A saved answer cites sentences, which need not be whole claims.
        n = next((numbers[e] for e in cited if e.overlaps(claim.evidence)), None) if head.saved else None
        if row["standing"] in ("rejected", "superseded"):
            placed.append((len(cited) + 1, row, claim))
        elif n := numbers.get(claim.evidence, n):
            placed.append((n, row, claim))
    placed.sort(key=lambda each: each[0])
    described, names = claim_cards.described(reviewer, [row for _, row, _ in placed]), defaultdict(list)
    conflicts = written.conflicts()
    for card, (n, _, claim) in zip(described, placed, strict=True):
        card.pages = [_reference(team, head)]
        names[claim.evidence, claim.text].append(card.id)
        for exhibit, quote in zip(card.evidence, claim.quotes, strict=True):
            exhibit.n = numbers.get(quote, n) if n <= len(cited) else 0
        # The stored mark is of the last compile, and of the whole team's view.
        disputed = any(claim.evidence == side.evidence for sides in conflicts for side in sides)
        card.risks = ["conflict"] * disputed + [each for each in card.risks if each != "conflict"]
    sides = [[name for side in each for name in names[side.evidence, side.text][:1]] for each in conflicts]
    return review.Dossier(team=team, page=shown, claims=described, conflicts=[each for each in sides if each[1:]])


def _reference(team: str, head: PageMeta) -> PageReference:
    return PageReference(team=team, slug=head.slug, title=head.title)
