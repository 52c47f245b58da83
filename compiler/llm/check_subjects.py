"""Checks the subjects that a model proposes, since their names become titles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import islice

from compiler.extract import title_and_type
from compiler.llm.prompt_parts import Part
from compiler.llm.reply_schemas import About, ProposedSubject
from compiler.verify.details import unknown_detail
from compiler.verify.evidence import EvidenceEntry, Statement, Verdict
from compiler.verify.known_values import KnownValues
from inference.llm.prompts import one_line
from schema.conventions import SUMMARY, Conventions
from schema.derived import OVERVIEW, Entity, Placement, Provenance, RejectedText, Subject
from text.naming.names import RARE
from text.word_lists import FORM_WORDS, FUNCTION_WORDS, GENERIC_WORDS
from text.words import URL, commonness, key_of, shorten, stem, words

LONGEST, MAX_ALIASES, MAX_SUBJECTS, MAX_TITLE_EVIDENCE = 90, 6, 4, 5


@dataclass(kw_only=True, eq=False)
class Named:
    """An entity while its unit is being read."""

    name: str
    type: str
    description: str = ""
    aliases: dict[str, bool] = field(default_factory=dict)  # with whether each is a former name
    placements: dict[int, Placement] = field(default_factory=dict)
    evidence: list[EvidenceEntry] = field(default_factory=list)  # the lines that the model filed under it


Filed = Mapping[Named, str | None]  # the subjects of a claim, the main one first, each with the section


class Subjects:
    """The subjects of one unit, over all its parts."""

    def __init__(self, parts: Sequence[Part], conventions: Conventions) -> None:
        self._parts, self._conventions = parts, conventions
        lines = [line for part in parts for line in part.lines]
        sources = {line.parsed_text.id: line.parsed_text.source for line in lines}.values()
        places = {text for line in lines for text in line.headings}
        places |= {text for source in sources for text in (source.title, source.author) if text}
        self._source = parts[0].unit.parsed_texts[0].source
        self._texts = [*(line.text for line in lines), *sorted(places)]
        self._spelled = "\n".join(map(_spelling, self._texts))
        self._symbols = set("’–—").union(*self._texts)
        self._dates = [source.dated for source in sources if source.dated]
        self._all: dict[str, Named] = {}
        self._main: Named | None = None
        self.rejects: list[RejectedText] = []

    def of_chat(self, proposed: Sequence[ProposedSubject]) -> dict[str, Named]:
        """One reply's subjects, by the keys that its claims may call them."""
        found: dict[str, Named] = {}
        for subject in proposed:
            if named := self._add(
                subject.model_copy(update={"type": "topic"}) if subject.type == "source" else subject
            ):
                found = {key_of(name): named for name in subject.aliases} | found | {key_of(subject.name): named}
        return found

    def of_document(self, proposed: Sequence[ProposedSubject], plain_type: str) -> dict[str, Named]:
        """Likewise. The first is what the document is about, and its title stands in if that is no usable name."""
        for first in proposed[:1] if not self._main else ():
            self._main = self._add(
                first.model_copy(update={"name": self._source.title}) if first.type == "source" else first
            )
        if not self._main:
            titled = Named(name=self._source.title, type=plain_type)
            self._main = self._all.setdefault(key_of(titled.name), titled)
        return self.of_chat(proposed[1:]) | {key_of(first.name): self._main for first in proposed[:1]}

    def filed(self, about: Sequence[About], named: Mapping[str, Named], lines: Sequence[EvidenceEntry]) -> Filed:
        chosen = {named[key]: one.section for one in about[:MAX_SUBJECTS] if (key := key_of(one.subject)) in named}
        for subject in chosen:
            subject.evidence += lines
        return chosen

    def written_names(self, subjects: Iterable[Named]) -> list[str]:
        """Those of their names that stand in the source."""
        return [name for named in subjects for name in (named.name, *named.aliases) if self.stands(name)]

    def place(self, position: int, about: Filed, said: date | None = None) -> None:
        for rank, (named, section) in enumerate(about.items()):
            known = {name.casefold(): name for name in (SUMMARY, *self._conventions.template(named.type).own_sections)}
            heading = known.get((section or "").strip().casefold())
            named.placements.setdefault(
                position, Placement(position=position, section=heading, primary=not rank, said=said)
            )

    def place_on_main(self, count: int) -> None:
        """All of a document's claims stand on its own page, under its own headings."""
        assert self._main, "only a document has one"
        self._main.placements = {position: Placement(position=position, primary=True) for position in range(count)}

    def statements(self) -> list[Statement]:
        return [statement for _, _, statement in self._doubts]

    def entities(self, verdicts: Mapping[Statement, Verdict], document: Subject | None) -> Iterator[Entity]:
        """The subjects with claims, under the names that have passed the check."""
        for named, alias, statement in self._doubts:
            if not (verdict := verdicts[statement]).has_passed(statement):
                text = statement.text if alias else f"Subject: {statement.text}"
                self.rejects.append(RejectedText(text=text, quotes=(), reason=verdict.problem or "it was reworded"))
                if alias:
                    del named.aliases[alias]
                elif named is self._main:
                    named.name = self._source.title
                elif verdict.problem or self._objection(name := verdict.statement.text.strip(" .")):
                    named.placements.clear()
                else:
                    named.name = name
        aside = self._main is not None and self._main.type not in ("source", "meeting")
        for named in filter(lambda named: named.placements, self._all.values()):
            yield _entity(named, self._source, document if named is self._main else None, aside=aside)

    @cached_property
    def _doubts(self) -> list[tuple[Named, str | None, Statement]]:
        """Each title that may say something, and each alias that is not plainly one."""
        found: list[tuple[Named, str | None, Statement]] = []
        origin = self._parts[0].origin
        for named in (named for named in self._all.values() if named.evidence or named is self._main):
            if named.type != "overview" and self._may_assert(named):
                filed = [*named.evidence, *map(self._parts[0].entry, self._parts[0].lines[:MAX_TITLE_EVIDENCE])]
                facts = tuple(dict.fromkeys([*self._uses(named.name), *filed]))[:MAX_TITLE_EVIDENCE]
                found.append((named, None, Statement(text=named.name, kind="label", evidence=facts, origin=origin)))
            for alias, former in named.aliases.items():
                if former or not _abbreviates(alias, named.name):
                    text = f"“{alias}” is {'a former' if former else 'another'} name for {named.name}."
                    uses = tuple(dict.fromkeys([*self._uses(alias), *self._uses(named.name), *named.evidence[:1]]))
                    found.append((named, alias, Statement(text=text, evidence=uses, origin=origin)))
        return found

    def _may_assert(self, named: Named) -> bool:
        """A plain name cannot. A phrase can, even a copied one: "Bo is fired" is in "it is false that Bo is fired"."""
        if key_of(named.name) == key_of(self._source.title):
            return False
        phrase = len(words(named.name)) > 4 or FUNCTION_WORDS.intersection(words(named.name)) - {"of", "and", "the"}
        return bool(phrase) or named.type == "decision" or not self.stands(named.name)

    def _add(self, proposed: ProposedSubject) -> Named | None:
        kind = proposed.type.strip().lower()
        kind = kind if kind in self._conventions.templates else "topic"
        name = OVERVIEW if kind == "overview" else one_line(proposed.name).strip(" .")
        if kind != "overview" and (reason := self._objection(name)):
            self.rejects.append(RejectedText(text=f"Subject: {shorten(name, 200)}", quotes=(), reason=reason))
            return None
        description = shorten(one_line(proposed.description), 120)
        named = self._all.setdefault(key_of(name), Named(name=name, type=kind, description=description))
        others = [*((alias, False) for alias in proposed.aliases), *((old, True) for old in proposed.former_names)]
        for alias, former in others[:MAX_ALIASES] if kind != "overview" else ():
            if key_of(alias) != key_of(name) and self.stands(alias) and not self._objection(alias):
                named.aliases[one_line(alias)] = former
        return named

    def stands(self, name: str) -> bool:
        return _spelling(name) in self._spelled

    def is_named_in(self, named: Named, lines: Sequence[EvidenceEntry]) -> bool:
        """By the lines or their headings. A document's own subject needs no naming."""
        said = _spelling(" ".join(f"{line.place} {line.text}" for line in lines))
        return named is self._main or any(_spelling(name) in said for name in (named.name, *named.aliases))

    def _uses(self, name: str) -> list[EvidenceEntry]:
        lines = ((part, line) for part in self._parts for line in part.lines)
        return [*islice((part.entry(line) for part, line in lines if _spelling(name) in _spelling(line.text)), 2)]

    def _objection(self, name: str) -> str | None:
        if not key_of(name) or title_and_type.is_generic(name) or len(name) > LONGEST or URL.search(name):
            return "it is no usable title"
        if any(not each.isascii() and not each.isalnum() and each not in self._symbols for each in name):
            return "it has a symbol that the source lacks"
        return None if self.stands(name) else unknown_detail(name, KnownValues(self._texts, self._dates))


def _abbreviates(alias: str, name: str) -> bool:
    """Part of the name, or its initials, which need no judge."""
    return _spelling(alias) in _spelling(name) or key_of(alias) == _initials(name)


def _entity(named: Named, source: Provenance, document: Subject | None, *, aside: bool) -> Entity:
    """`document` is given for the subject that it is about."""
    title = named.name[0].upper() + named.name[1:] if _is_plain(named.name) else named.name
    names = [*names_without_type(title, named.type), *named.aliases]
    keys = {key_of(name) for name in names}
    handles = keys | {handle for name in names for handle in (*name_words(name), _initials(name)) if len(handle) > 1}
    if named.type in ("theme", "incident"):
        handles |= name_words(named.description)
    is_record = named.type in ("source", "overview") or (named.type == "meeting" and document is not None)
    return Entity(
        source=source,
        key=key_of(title),
        name=title,
        type=named.type,
        description=named.description,
        aliases=tuple(sorted(named.aliases)),
        former=tuple(sorted(alias for alias, former in named.aliases.items() if former)),
        keys=tuple(sorted(keys | set(document.keys if document else ()))),
        handles=() if is_record else tuple(sorted(handles)),
        main=document is not None,
        aside=aside,
        refers=document.refers if document else (),
        placements=tuple(named.placements[position] for position in sorted(named.placements)),
    )


def names_without_type(name: str, page_type: str) -> list[str]:
    """The name, and also "Atlas" for "Project Atlas"."""
    return [name, re.sub(r"(?i)^project +(?=\S)| +project$", "", name)] if page_type == "project" else [name]


def name_words(name: str) -> set[str]:
    return {stem(word) for word in words(name) if word not in FUNCTION_WORDS | FORM_WORDS | GENERIC_WORDS}


def _is_plain(name: str) -> bool:
    """Lower case is how chat types ordinary words, but how some tools are spelled."""
    return name.islower() and commonness(name.split()[0]) >= RARE


def _initials(name: str) -> str:
    found = [word for word in words(re.sub(r"\(.*?\)", "", name)) if word not in FUNCTION_WORDS]
    return "".join(word[0] for word in found) if len(found) > 1 else ""


def _spelling(text: str) -> str:
    """With spaces around each word, except in scripts that have none."""
    spelled = " ".join(word.removesuffix("s") for word in words(text))
    return spelled if re.search(r"[\u3040-\u9fff]", spelled) else f" {spelled} "
