"""Checks the subjects that a model proposes, since their names become titles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from compiler.extract import title_and_type
from compiler.llm.prompt_parts import PromptLine
from compiler.llm.reply_schemas import ProposedSubject
from compiler.verify.details import unknown_detail
from compiler.verify.known_values import KnownValues
from inference.llm.prompts import one_line
from schema.conventions import Conventions
from schema.derived import OVERVIEW, Entity, Placement, Provenance, Subject
from text import sentences
from text.naming.names import RARE
from text.word_lists import FORM_WORDS, FUNCTION_WORDS, GENERIC_WORDS
from text.words import URL, commonness, key_of, shorten, stem, words

LONGEST, MAX_ALIASES = 90, 6


@dataclass(kw_only=True, eq=False)
class Named:
    """An entity while its unit is being read."""

    name: str
    type: str
    description: str = ""
    aliases: dict[str, bool] = field(default_factory=dict)  # with whether each is a former name
    placements: list[Placement] = field(default_factory=list)


class Names:
    """The subjects of one unit, over all its parts."""

    def __init__(self, lines: Sequence[PromptLine], conventions: Conventions) -> None:
        self._conventions = conventions
        sources = {line.parsed_text.id: line.parsed_text.source for line in lines}.values()
        places = {text for line in lines for text in line.headings}
        places |= {text for each in sources for text in (each.title, each.author) if text}
        self._texts = [*(line.text for line in lines), *sorted(places)]
        self._spelled = "\n".join(map(_spelling, self._texts))
        self._symbols = set("’–—").union(*self._texts)
        self._dates = [each.dated for each in sources if each.dated]
        self.all: dict[str, Named] = {}

    def add(self, proposed: ProposedSubject) -> Named | str:
        """The subject, or why it cannot be one."""
        kind = proposed.type.strip().lower()
        kind = kind if kind in self._conventions.templates else "topic"
        name = OVERVIEW if kind == "overview" else one_line(proposed.name).strip(" .")
        if kind != "overview" and (reason := self._objection(name)):
            return reason
        description = shorten(one_line(proposed.description), 120)
        named = self.all.setdefault(key_of(name), Named(name=name, type=kind, description=description))
        others = [*((each, False) for each in proposed.aliases), *((each, True) for each in proposed.former_names)]
        for alias, former in others[:MAX_ALIASES] if kind != "overview" else ():
            if key_of(alias) != key_of(name) and self.stands(alias) and not self._objection(alias):
                named.aliases[one_line(alias)] = former
        return named

    def stands(self, name: str) -> bool:
        return _spelling(name) in self._spelled

    def sentences_with(self, name: str) -> Iterator[str]:
        found = (text[a:b] for text in self._texts for a, b in sentences.sentences(text))
        return (each for each in found if _spelling(name) in _spelling(each))

    def _objection(self, name: str) -> str | None:
        if not key_of(name) or title_and_type.is_generic(name) or len(name) > LONGEST or URL.search(name):
            return "it is no usable title"
        if any(not each.isascii() and not each.isalnum() and each not in self._symbols for each in name):
            return "it has a symbol that the source lacks"
        return None if self.stands(name) else unknown_detail(name, KnownValues(self._texts, self._dates))


def abbreviates(alias: str, name: str) -> bool:
    """Part of the name, or its initials, which need no judge."""
    return _spelling(alias) in _spelling(name) or key_of(alias) == _initials(name)


def entity(named: Named, source: Provenance, document: Subject | None, *, aside: bool) -> Entity:
    """`document` is given for the subject that it is about."""
    title = named.name[0].upper() + named.name[1:] if _is_plain(named.name) else named.name
    names = [title, *named.aliases]
    keys = {key_of(name) for name in names}
    handles = keys | {handle for name in names for handle in (*name_words(name), _initials(name)) if len(handle) > 1}
    return Entity(
        source=source,
        key=key_of(title),
        name=title,
        type=named.type,
        description=named.description,
        aliases=tuple(sorted(named.aliases)),
        former=tuple(sorted(alias for alias, former in named.aliases.items() if former)),
        keys=tuple(sorted(keys | set(document.keys if document else ()))),
        handles=() if named.type in ("source", "overview") else tuple(sorted(handles)),
        main=document is not None,
        aside=aside,
        refers=document.refers if document else (),
        placements=tuple(named.placements),
    )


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
