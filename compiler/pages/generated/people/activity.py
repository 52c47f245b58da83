"""The lines that the pages of people and of channels share: subjects, and questions with their answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from compiler.extract.answered_questions import is_about_others
from compiler.extract.contributions import SETTINGS
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.parts import Bullets, Heading, Line, PageLink, Paragraph, Part, Span, Strong
from schema.contributions import name_account, stale_key
from schema.derived import Claim, Evidence, Reference
from store.people.contributions import ContributionReader, StoredContribution
from text.plurals import counted
from text.sentences import has_figure
from text.words import key_of, words

if TYPE_CHECKING:
    from compiler.pages.catalog import Catalog
    from compiler.pages.generated.people.channel_pages import ChannelPages
    from compiler.pages.generated.people.person_pages import PersonPages

# Of the phrases in some messages, how many are looked up, and how many of the subjects found are listed.
MAX_PHRASES, MAX_SUBJECTS = 300, 12
# Of the claims on one subject, how many of the latest are tried for a quote.
MAX_TRIED = 8
# Of the latest conversations, how many are searched for statements, and how many of those are listed.
MAX_SEARCHED, MAX_STATEMENTS = 20, 5


def reader_of(catalog: "Catalog") -> ContributionReader:
    return ContributionReader(catalog.view.db, catalog.view.reader, catalog.view.team)


def section(heading: str, items: Sequence[Line], depth: int = 2) -> list[Part]:
    return [Heading(heading, depth), Bullets(items)] if items else []


class PageWriter:
    """Makes the lines of one page, and remembers what they rest on."""

    def __init__(self, catalog: "Catalog") -> None:
        self.catalog, self.reader = catalog, reader_of(catalog)
        self.units: set[int] = set()
        self.quoted: set[Claim] = set()
        self.targets: dict[str, list[PageMeta]] = {}

    def used(self, found: list[StoredContribution]) -> list[StoredContribution]:
        self.units.update(one.unit for one in found)
        return found

    def finished(self, page: AssembledPage) -> AssembledPage:
        return replace(page, units=page.units | self.units, targets=self.targets | page.targets)

    def resolve(self, keys: Iterable[str], *, shared: bool) -> dict[str, list[PageMeta]]:
        """What is shown to the whole team links only to its pages."""
        found = self.catalog.resolve(keys)
        self.targets |= found
        return {key: [meta for meta in metas if meta.shared or not shared] for key, metas in found.items()}

    def people(self, found: Iterable[StoredContribution]) -> dict[str | None, Span]:
        """Each author's name, which links to their page if they have one."""
        latest = {one.record.account: one for one in reversed(list(found)) if one.record.account}
        pages = cast("PersonPages", self.catalog.kinds["person"]).of_accounts(latest.keys())
        names: dict[str | None, Span] = {}
        for account, one in latest.items():
            for key in (stale_key(account), stale_key(name_account(key_of(one.record.name))), key_of(one.record.name)):
                self.targets.setdefault(key, [])
            page = pages.get(account)
            names[account] = PageLink(page) if page and (page.shared or not one.shared) else one.record.name
        return names

    def channel(self, one: StoredContribution) -> Span:
        page = cast("ChannelPages", self.catalog.kinds["channel"]).of_origin(one.record.origin or "")
        return PageLink(page) if page else f"#{one.record.path}"

    def subjects(self, messages: Sequence[StoredContribution], *, shared: bool, by_one: bool) -> list[Line]:
        """The subjects with a page that these messages speak of, each with the latest statement on it."""
        rank = {one.unit: -position for position, one in reversed(list(enumerate(messages)))}
        places: dict[str, set[Reference]] = defaultdict(set)
        for key, at in self.reader.subjects(messages):
            places[key].add(at)
        common = sorted(places, key=lambda key: (-len({unit for unit, _ in places[key]}), key))[:MAX_PHRASES]
        pages: dict[str, PageMeta] = {}
        about: dict[str, set[Reference]] = defaultdict(set)
        for key, metas in self.resolve(common, shared=shared).items():
            if len(metas) == 1 and metas[0].type != "person":
                pages[metas[0].slug] = metas[0]
                about[metas[0].slug] |= places[key]
        counts = {slug: len({unit for unit, _ in found}) for slug, found in about.items()}
        listed = sorted(counts, key=lambda slug: (-counts[slug], slug))[:MAX_SUBJECTS]
        tried = {slug: sorted(about[slug], key=lambda at: (rank[at[0]], at[1]))[::-1][:MAX_TRIED] for slug in listed}
        wanted = {at for some in tried.values() for at in some}
        claims = {stored.at: stored.claim for stored in self.catalog.view.claims_at(wanted)} if wanted else {}
        lines: list[Line] = []
        for slug in listed:
            usable = [claims[at] for at in tried[slug] if at in claims and _is_quotable(claims[at].text)]
            if not usable:
                continue
            key = pages[slug].key
            claim = min(usable, key=lambda c: (c in self.quoted, c.kind == "link", key not in "".join(words(c.text))))
            source, opening = claim.evidence.source, f", in {counted(counts[slug], 'conversation')}"
            who = "On" if by_one else f"{source.author}, on"
            said = [claim.evidence] if claim in self.quoted else [f". {who} {source.dated}: ", claim]
            lines.append([PageLink(pages[slug]), opening, *said])
            self.quoted.add(claim)
        return lines

    def statements(self, messages: Sequence[StoredContribution], answers: Sequence[StoredContribution]) -> list[Line]:
        """Of each of the latest conversations, the first statement that gives a figure, and that the page lacks."""
        latest = messages[:MAX_SEARCHED]
        answering = {one.record.parsed_texts[0] for one in answers}
        claims = defaultdict(list)
        for stored in self.catalog.view.claims_in(one.unit for one in latest) if latest else ():
            claim = stored.claim
            is_new = claim not in self.quoted and claim.evidence.parsed_text not in answering
            if is_new and claim.kind == "statement" and has_figure(claim.text) and _is_quotable(claim.text):
                claims[claim.evidence.parsed_text].append(claim)
        lines: list[Line] = []
        for one in latest:
            if first := next((claim for text in one.record.parsed_texts for claim in claims[text]), None):
                lines.append([f"{first.evidence.source.dated}, in ", self.channel(one), ": ", first])
        return lines[:MAX_STATEMENTS]

    def questions(self, answers: Sequence[StoredContribution], *, by_one: bool = False) -> Iterator[Part]:
        """Each question, who asked it and when, and the answer."""
        names = {} if by_one else self.people(answers)
        for one in answers:
            if not (found := one.record.answered):
                continue
            asked: list[Span] = [Strong(" ".join(found.question.quote.split())), found.question]
            asked += [f" Asked by {_signature(found.question)}", *([" in ", self.channel(one)] if by_one else [])]
            if found.opening:
                asked += [f", in a thread that begins “{' '.join(found.opening.quote.split())}”", found.opening]
            yield Paragraph([*asked, "."])
            replies = [span for reply in found.replies for span in (" ", reply)]
            day = found.replies[0].evidence.source.dated
            yield Bullets([[names.get(one.record.account, one.record.name), f", {day}:", *replies]])


def _is_quotable(text: str) -> bool:
    return not is_about_others(text) and not text.startswith(SETTINGS)


def _signature(quote: Evidence) -> str:
    return f"{quote.source.author} on {quote.source.dated}"
