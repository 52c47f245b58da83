"""Finds the claims that must not be taught as fact."""

from collections.abc import Sequence

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage
from schema.derived import Claim, Evidence
from store.wiki.wiki_reader import StoredClaim

DISPUTED, SUPERSEDED, OUTDATED = "disputed", "superseded", "outdated"


class DoubtfulClaims:
    """Knows which of a team's claims are disputed, superseded or outdated.

    It reads all pages first, because a dispute may show on only one page, and its other side may not be exported.
    """

    def __init__(self, whole: Catalog) -> None:
        """`whole` holds all that the reader can read of the team."""
        self._whole = whole
        self._reasons: dict[str, str] = {}
        for meta in whole.prefetching(whole.after("")):
            self.notice(assemble_page.page(whole, meta))

    def notice(self, page: AssembledPage) -> None:
        disputed = {claim.evidence for sides in page.conflicts() for claim in sides}
        for statement in page.statements():
            if statement.claim.evidence in disputed:
                disputed.update(statement.repeats)
        self._note(list(disputed), DISPUTED)
        for outline in filter(None, (page.outline, page.restricted_outline)):
            for old in (statement for statement in outline.all_statements() if statement.changes):
                self._note([old.claim.evidence, *old.repeats], SUPERSEDED)

    def look_up(self, claims: Sequence[StoredClaim]) -> None:
        """Checks claims that may not appear on any page."""
        found = Relations(*relations.gather(self._whole.view, claims), self._whole.conventions, self._whole.day)
        for stored in claims:
            if found.changes(stored.at) or found.conflicting(stored.at):
                self._note([stored.claim.evidence], SUPERSEDED if found.changes(stored.at) else DISPUTED)

    def of(self, claim: Claim) -> str | None:
        """Why this claim must not be taught, or None."""
        return OUTDATED if claim.evidence.source.outdated else self._reasons.get(claim.evidence.mark)

    def _note(self, quotes: Sequence[Evidence], reason: str) -> None:
        self._reasons.update(dict.fromkeys((quote.mark for quote in quotes), reason))
