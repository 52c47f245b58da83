"""Finds the claims that must not be taught as fact."""

from collections.abc import Sequence

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages import llm_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Page
from schema.derived import Claim, Evidence
from store.wiki.wiki_reader import StoredClaim

DISPUTED, SUPERSEDED, OUTDATED = "disputed", "superseded", "outdated"


class Doubts:
    """A dispute may show on only one of a claim's pages, and its other side may be left out of the export."""

    def __init__(self, whole: Catalog) -> None:
        """`whole` holds all that the reader can read of the team."""
        self._whole = whole
        self._reasons: dict[str, str] = {}
        for head in whole.prepared(whole.after("")):
            self.notice(llm_page.page(whole, head))

    def notice(self, page: Page) -> None:
        disputed = {claim.evidence for sides in page.conflicts() for claim in sides}
        for each in page.statements():
            if each.claim.evidence in disputed:
                disputed.update(each.repeats)
        self._note(list(disputed), DISPUTED)
        for outline in filter(None, (page.outline, page.restricted_outline)):
            for old in (each.statement for each in outline.timeline if each.superseded_by):
                self._note([old.claim.evidence, *old.repeats], SUPERSEDED)

    def look_up(self, claims: Sequence[StoredClaim]) -> None:
        """For claims that may stand on no page."""
        found = Relations(*relations.gather(self._whole.view, claims), self._whole.conventions)
        for each in claims:
            if found.successor(each.at) or found.rivals(each.at):
                self._note([each.claim.evidence], SUPERSEDED if found.successor(each.at) else DISPUTED)

    def of(self, claim: Claim) -> str | None:
        return OUTDATED if claim.evidence.source.outdated else self._reasons.get(claim.evidence.mark)

    def _note(self, quotes: Sequence[Evidence], reason: str) -> None:
        self._reasons.update(dict.fromkeys((each.mark for each in quotes), reason))
