"""The glossary: the terms, acronyms and former names that the reader's sources define."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import groupby

from compiler.pages.generated.kind import PageKind
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.parts import Bullets, Heading, Line, PageLink, Paragraph, Part, Span, Strong
from schema.derived import Definition
from store.search import definitions
from store.search.definitions import StoredDefinition
from text.plurals import counted
from text.words import fold, key_of

TITLE, KEY = "Glossary", "glossary"
MIN_TERMS, MAX_MEANINGS = 3, 3
# With more terms than this, each initial gets a heading.
MAX_UNDIVIDED = 30
_INTRODUCTIONS = {"former": "the former name of ", "alias": "another name for "}


class Glossary(PageKind):
    name = "glossary"

    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        return [KEY]

    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        if KEY not in keys or not definitions.at_least(self.view.db, self.view.reader, MIN_TERMS, team=self.view.team):
            return []
        shared = definitions.at_least(self.view.db, self.view.reader, MIN_TERMS, team=self.view.team, shared=True)
        return [self.meta(TITLE, named_from=(), shared=shared)]

    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        return [KEY] if definitions.STALE_KEY in stale else []

    def assemble(self, meta: PageMeta) -> AssembledPage:
        terms = sorted(self._terms.values(), key=lambda own: (_initial(own), fold(own[0].definition.name)))
        shown = [stored for own in terms for stored in own]
        targets = self.catalog.resolve({KEY, *(key for stored in shown for key in _keys(stored.definition))})
        parts: list[Part] = [
            Paragraph(["It includes the terms of ", PageLink(page, f"the document “{page.title}”"), "."])
            for page in targets[KEY]
            if page.documents or page.entities
        ]
        if len(terms) <= MAX_UNDIVIDED:
            parts.append(Bullets([_entry(own, targets) for own in terms]))
        else:
            for initial, some in groupby(terms, _initial):
                parts += [Heading(initial), Bullets([_entry(own, targets) for own in some])]
        return AssembledPage(
            meta=meta,
            parts=parts,
            description=f"{counted(len(terms), 'term')} and what the sources say they mean.",
            units=frozenset(stored.unit for stored in shown),
            targets=targets,
            wholly_restricted=not meta.shared,
        )

    @cached_property
    def _terms(self) -> dict[str, list[StoredDefinition]]:
        """The first definition of each of a term's meanings."""
        found: dict[str, dict[str, StoredDefinition]] = defaultdict(dict)
        for stored in definitions.readable(self.view.db, self.view.reader, team=self.view.team):
            found[key_of(stored.definition.name)].setdefault(key_of(stored.definition.meaning), stored)
        return {key: [*meanings.values()][:MAX_MEANINGS] for key, meanings in found.items()}


def _entry(own: Sequence[StoredDefinition], targets: Mapping[str, Sequence[PageMeta]]) -> Line:
    line: list[Span] = [Strong(own[0].definition.name), ": "]
    pages: dict[str, PageMeta] = {}
    for at, definition in enumerate(stored.definition for stored in own):
        meaning = _INTRODUCTIONS.get(definition.kind, "") + definition.meaning.rstrip(".")
        line += [f"{' Also: ' if at else ''}{meaning}.", definition.evidence]
        # Where a name leads to several pages, none is known to be the one meant.
        only = (targets[key][0] for key in _keys(definition) if len(targets[key]) == 1)
        pages |= {page.slug: page for page in [*only][:1]}
    return [*line, *(span for page in pages.values() for span in (" See ", PageLink(page), "."))]


def _keys(definition: Definition) -> list[str]:
    """The keys that may lead to its page, the more exact first."""
    return [key_of(name) for name in (definition.meaning, definition.name)[definition.kind == "term" :]]


def _initial(own: Sequence[StoredDefinition]) -> str:
    first = next(filter(str.isalnum, fold(own[0].definition.name)), "")
    return first.upper() if first.isalpha() else "0–9"
