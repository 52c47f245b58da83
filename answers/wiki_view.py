"""Reads every team's wiki as one reader, on one connection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from compiler.link import relations
from compiler.link.relations import Relations
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import PageMeta
from compiler.versions import in_force
from compiler.versions.in_force import Versions
from schema.conventions import Conventions
from schema.derived import REVERSED, Evidence
from store.acl import access
from store.acl.access import Reader
from store.answers.conversations import saved_answer_sources
from store.db import Connection
from store.raw import parsed
from store.search.source_texts import SourceReader
from store.wiki import browsing, conventions
from store.wiki.wiki_reader import StoredClaim, WikiReader

TeamPage = tuple[int, PageMeta]  # a team's id and one of its pages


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
    def sources(self) -> SourceReader:
        return SourceReader(db=self.db, reader=self.reader, team=self.team)

    @property
    def conventions(self) -> Conventions:
        return conventions.current(self.db)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.view)

    def catalog(self, team: int) -> Catalog:
        if team not in self._catalogs:
            self._catalogs[team] = Catalog(replace(self.view, team=team))
        return self._catalogs[team]

    def units(self, parsed_texts: Iterable[int]) -> dict[int, tuple[int, int]]:
        """The unit and the team of each of these parsed texts that the reader can read now."""
        return browsing.readable_units(self.db, self.reader, self.team, parsed_texts)

    def can_read(self, parsed_texts: Iterable[int]) -> bool:
        """Whether the reader can read all these parsed texts now."""
        wanted = set(parsed_texts)
        return self.units(wanted).keys() == wanted

    def can_cite(self, quotes: Sequence[Evidence]) -> bool:
        """Whether the reader can read all these quotes now, and no review has removed one.

        A quote that is marked as outdated may be from an earlier revision, as when an answer says what changed.
        """
        outdated = {quote.parsed_text for quote in quotes if quote.source.outdated}
        earlier = self.sources.earlier_among(outdated) if outdated else set()
        current = (
            quote.parsed_text for quote in quotes if not (quote.source.outdated and quote.parsed_text in earlier)
        )
        return self.can_read(current) and not self.view.is_cut(quotes)

    def made_from(self, evidence: Iterable[Evidence], pages: Iterable[TeamPage] = ()) -> set[int]:
        """All parsed texts of the documents and threads behind these quotes and pages.

        A claim or a title may come from any message of its thread, not only the quoted one.
        """
        own = {quote.parsed_text for quote in evidence}
        units = {unit for unit, _ in self.units(own).values()}
        units |= {unit for _, meta in pages for unit in (*meta.units, *(entity.at[0] for entity in meta.entities[:1]))}
        return own.union(*parsed.of_units(self.db, units).values())

    def behind_titles(self, pages: Sequence[TeamPage]) -> set[int]:
        """The parsed texts that these pages' titles come from. A recurring phrase comes from all that use it."""
        found = self.made_from((), pages)
        for team, meta in pages:
            if meta.kind:
                found.update(*parsed.of_units(self.db, meta.named_from).values())
            elif meta.saved:
                found.update(saved_answer_sources(self.db, meta.saved.id))
            elif not meta.documents and not meta.entities:
                occurrences = self.catalog(team).view.occurrences([meta.key]).get(meta.key, [])
                found.update(*parsed.of_units(self.db, {spot.at[0] for spot in occurrences if spot.named}).values())
        return found

    def teams(self) -> list[int]:
        return list(access.visible_teams(self.db, self.reader).values()) if self.team is None else [self.team]

    def named(self, keys: Sequence[str]) -> list[TeamPage]:
        """The pages that these keys lead to, in any team."""
        return [(team, meta) for team in self.teams() for meta in self.catalog(team).reached(keys)]

    def pages(self, evidence: Sequence[Evidence]) -> list[TeamPage]:
        """The pages on which these quotes appear."""
        found = {(team, meta.slug): (team, meta) for team, meta in self._pages(evidence, self._quoted_claims(evidence))}
        return list(found.values())

    def relations(self, evidence: Sequence[Evidence]) -> tuple[list[tuple[Evidence, StoredClaim]], Relations]:
        """The stored claims that overlap these quotes, and their conflicts and corrections."""
        quoted_claims = self._quoted_claims(evidence)
        stored_claims, links = relations.gather(self.view, (stored for _, stored in quoted_claims))
        # A version that is not in force may be corrected, but disputes and corrects nothing.
        aside = self.versions.set_aside(end[0] for link in links for end in (link.one, link.other))
        links = [
            link
            for link in links
            if link.one[0] not in aside and (link.relation in REVERSED or link.other[0] not in aside)
        ]
        quotes = list(dict.fromkeys(quote for quote, _ in quoted_claims)) if links else []
        pages = {(team, meta.slug): meta for team, meta in self._pages(quotes, quoted_claims)}.values()
        # Ignore links between claims about two different things that have the same name.
        for meta in (page for page in pages if page.foreign):
            own = meta.placements
            links = [
                link for link in links if not ({link.one, link.other} & own and {link.one, link.other} & meta.foreign)
            ]
        return quoted_claims, Relations(stored_claims, links, self.conventions, self.reader.as_of or in_force.today())

    def _quoted_claims(self, evidence: Sequence[Evidence]) -> list[tuple[Evidence, StoredClaim]]:
        units = self.units({quote.parsed_text for quote in evidence})
        claims = self.view.claims_in({unit for unit, _ in units.values()})
        return [(quote, stored) for quote in evidence for stored in claims if quote.overlaps(stored.claim.evidence)]

    def _pages(
        self, evidence: Sequence[Evidence], quoted_claims: Sequence[tuple[Evidence, StoredClaim]]
    ) -> Iterator[TeamPage]:
        if not evidence:
            return
        units = self.units({quote.parsed_text for quote in evidence})
        entities = self.view.entities(units={unit for unit, _ in units.values()})
        for quote in (quote for quote in evidence if quote.parsed_text in units):
            unit, team = units[quote.parsed_text]
            catalog, claims = self.catalog(team), {stored.at for cited, stored in quoted_claims if cited == quote}
            about = [
                stored
                for stored in entities
                if stored.at[0] == unit
                if stored.entity.main or any((unit, spot.position) in claims for spot in stored.entity.placements)
            ]
            keys = [stored.entity.key for stored in about] or catalog.view.keys_at(unit, quote.parsed_text)
            for meta in catalog.reached(keys):
                joined = any(entity in meta.entities for entity in about)
                if joined if about else quote.source.kind == "message" or unit in meta.units:
                    yield team, meta
