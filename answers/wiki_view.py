"""One reader's view of every team's wiki, on one connection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import PageMeta
from schema.conventions import Conventions
from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.raw import parsed
from store.wiki import browsing, conventions
from store.wiki.wiki_reader import StoredClaim, WikiReader

Shelved = tuple[int, PageMeta]  # a page with its team


@dataclass(frozen=True, kw_only=True)
class WikiView:
    db: Connection
    reader: Reader
    team: int | None
    _catalogs: dict[int, Catalog] = field(default_factory=dict)

    @property
    def view(self) -> WikiReader:
        return WikiReader(db=self.db, reader=self.reader, team=self.team)

    @property
    def conventions(self) -> Conventions:
        return conventions.current(self.db)

    def catalog(self, team: int) -> Catalog:
        if team not in self._catalogs:
            self._catalogs[team] = Catalog(replace(self.view, team=team))
        return self._catalogs[team]

    def units(self, of: Iterable[int]) -> dict[int, tuple[int, int]]:
        """For each of these renditions that the reader can read now, its unit and team."""
        return browsing.readable_units(self.db, self.reader, self.team, of)

    def holds(self, of: Iterable[int]) -> bool:
        """Whether the reader can read all these renditions now."""
        wanted = set(of)
        return self.units(wanted).keys() == wanted

    def upholds(self, quotes: Sequence[Evidence]) -> bool:
        """Whether the reader can read all these now, and review has taken none of them away."""
        return self.holds(each.parsed_text for each in quotes) and not self.view.is_cut(quotes)

    def made_from(self, evidence: Iterable[Evidence], pages: Iterable[Shelved] = ()) -> set[int]:
        """The renditions of their whole units, since a claim or a title comes from all of one."""
        own = {each.parsed_text for each in evidence}
        units = {unit for unit, _ in self.units(own).values()}
        units |= {unit for _, head in pages for unit in (*head.units, *(each.at[0] for each in head.entities[:1]))}
        return own.union(*parsed.of_units(self.db, units).values())

    def pages(self, evidence: Sequence[Evidence]) -> list[Shelved]:
        """The pages that these quotes stand on."""
        found = {(team, head.slug): (team, head) for team, head in self._pages(evidence, self._resting(evidence))}
        return list(found.values())

    def relations(self, evidence: Sequence[Evidence]) -> tuple[list[tuple[Evidence, StoredClaim]], Relations]:
        """The model's claims that rest on these quotes, and what bears on them."""
        resting = self._resting(evidence)
        held, links = relations.gather(self.view, (each for _, each in resting))
        quotes = list(dict.fromkeys(quote for quote, _ in resting)) if links else []
        pages = {(team, head.slug): head for team, head in self._pages(quotes, resting)}.values()
        # Claims about two things of one name do not bear on each other.
        for head in (each for each in pages if each.foreign):
            own = head.placements
            links = [
                each for each in links if not ({each.one, each.other} & own and {each.one, each.other} & head.foreign)
            ]
        return resting, Relations(held, links, self.conventions)

    def _resting(self, evidence: Sequence[Evidence]) -> list[tuple[Evidence, StoredClaim]]:
        held = self.view.held_in({unit for unit, _ in self.units({each.parsed_text for each in evidence}).values()})
        return [(quote, each) for quote in evidence for each in held if quote.overlaps(each.claim.evidence)]

    def _pages(
        self, evidence: Sequence[Evidence], resting: Sequence[tuple[Evidence, StoredClaim]]
    ) -> Iterator[Shelved]:
        if not evidence:
            return
        units = self.units({each.parsed_text for each in evidence})
        entities = self.view.entities(units={unit for unit, _ in units.values()})
        for quote in (each for each in evidence if each.parsed_text in units):
            unit, team = units[quote.parsed_text]
            catalog, claims = self.catalog(team), {held.at for each, held in resting if each == quote}
            about = [
                each
                for each in entities
                if each.at[0] == unit
                if each.entity.main or any((unit, spot.position) in claims for spot in each.entity.placements)
            ]
            for head in catalog.reached(
                [each.entity.key for each in about] or catalog.view.keys_at(unit, quote.parsed_text)
            ):
                joined = any(each in head.entities for each in about)
                if joined if about else quote.source.kind == "message" or unit in head.units:
                    yield team, head
