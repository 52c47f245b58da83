"""A query's words, names and identifiers, and how much of them a text has."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from answers.retrieve.queries import identifiers
from answers.retrieve.queries.identifiers import Identifier
from answers.retrieve.queries.other_names import NamedSpan, OtherName
from text.naming import acronyms
from text.word_lists import CALENDAR
from text.words import WORD, commonness, terms, words

# On the Zipf scale: a word this common weighs nothing, and one below the second is taken for a name.
COMMONEST, RARE = 7.0, 2.5
_SUBJECT = re.compile(r"(?<=\w )[A-Z]\w+(?=['’]s\b)|(?:(?<=\b[Dd]id )|(?<=\b[Dd]oes )|(?<=\b[Hh]as ))[A-Z]\w+")


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    spans: Sequence[NamedSpan] = ()  # that the reader's sources have other names for

    @cached_property
    def terms(self) -> list[str]:
        """In order. "FY23" counts as its year."""
        years = [found.value for found in self.identifiers if found.kind == "year"]
        own = terms(re.sub(r"(?i)\bFY ?['’]?\d{2,4}\b", " ", self.text))
        return [*own, *(year for year in years if year not in own)]

    @cached_property
    def identifiers(self) -> list[Identifier]:
        return identifiers.find(self.text)

    @cached_property
    def weights(self) -> dict[str, float]:
        """Each term's rarity in the language, which does not depend on what others can read."""
        rarity = {term: COMMONEST - commonness(word) for word in words(self.text) for term in terms(word)}
        return {term: min(max(rarity.get(term, 3.0), 0.5), 5.0) for term in self.terms}

    @cached_property
    def names(self) -> set[str]:
        """The terms of words that are written like names."""
        # Where most words have a capital, that tells nothing.
        said = WORD.findall(self.text)
        is_cased = len(said) < 4 or sum(word.islower() for word in said) > 1
        inner = re.findall(r"(?<=[\w,;] )[A-Z]\w*|\b[A-Z]\w*[A-Z]\w*", self.text) if is_cased else []
        rare = (word for word in said if word.isalpha() and commonness(word) < RARE)
        return {term for word in (*inner, *rare) if word.lower() not in CALENDAR for term in terms(word)} & {
            *self.terms
        }

    @cached_property
    def subjects(self) -> set[str]:
        """The terms of the names that it asks about, as in "Acme's revenue" or "did Acme pay"."""
        return {term for name in _SUBJECT.findall(self.text) if name.lower() not in CALENDAR for term in terms(name)}

    @cached_property
    def topic(self) -> set[str]:
        """Its subjects, or the capitalised word that opens a few keywords, as in "Acme revenue 2026"."""
        return self.subjects or set(terms(" ".join(re.findall(r"^[A-Z]\w+(?= [^?]*$)", self.text))))

    def coverage(self, found: Collection[str]) -> float:
        """The share of the query's weight that these terms have."""
        return sum(weight for term, weight in self.weights.items() if term in found) / (sum(self.weights.values()) or 1)

    def share_of(self, found: Collection[str]) -> float:
        """The share of these terms that the query has."""
        return sum(term in self.weights for term in found) / max(len(found), 1)

    @cached_property
    def has_words(self) -> bool:
        """Whether it has a real word, as far as English word counts and other scripts show."""
        return any(acronyms.is_word(word) or not word.isascii() for word in words(self.text) if terms(word))

    def narrowed(self, text: str) -> "Query":
        """The query for a part of its text, such as a follow-up without the question before it."""
        at = self.text.rfind(text)
        inside = (span for span in self.spans if 0 <= at <= span.start and span.end <= at + len(text))
        return Query(text=text, spans=[replace(span, start=span.start - at, end=span.end - at) for span in inside])

    def with_acronyms_of(self, texts: Iterable[str]) -> "Query":
        """Takes a word in capitals for an acronym if one of the texts has it so, though nothing defines it."""
        known, whole = {span.start for span in self.spans}, "\n".join(texts)
        found = [
            NamedSpan(start=match.start(), end=match.end(), names=())
            for match in re.finditer(r"\b[A-Z]{3,}\b", "" if self.text.isupper() and " " in self.text else self.text)
            if match.start() not in known and _as_name(match[0]).search(whole)
        ]
        return replace(self, spans=sorted([*self.spans, *found], key=lambda span: span.start)) if found else self

    def reworded(self) -> str:
        """With the sources' other names in place of its own."""
        text = self.text
        for span in reversed(self.spans):
            if span.names:
                text = f"{text[: span.start]}{', '.join(other.name for other in span.names[:3])}{text[span.end :]}"
        return text

    def other_names_in(self, text: str) -> list[OtherName]:
        """The names that the text uses in place of the query's."""
        return [other for _, other in self._replacements(text)]

    def adapted(self, text: str, whole: str) -> str:
        """Part of a text, worded as the query is, since the models know neither a company's names nor case."""
        if whole not in self._rewordings:
            self._rewordings[whole] = [
                *((other, "…") for written, other in self._lookalikes if not _as_name(written).search(whole)),
                *((_as_name(other.name), written.replace("\\", "")) for written, other in self._replacements(whole)),
            ]
        for pattern, replacement in self._rewordings[whole]:
            text = pattern.sub(replacement, text)
        return text

    @cached_property
    def _rewordings(self) -> dict[str, list[tuple[re.Pattern[str], str]]]:
        """By the whole text, each of whose parts is adapted in turn."""
        return {}

    def is_worded_like(self, text: str) -> bool:
        """Whether the text uses the query's own names, and not the sources' other ones."""
        return all(_as_name(self.text[span.start : span.end]).search(text) for span in self.spans if span.names)

    def _replacements(self, text: str) -> Iterator[tuple[str, OtherName]]:
        for span in self.spans:
            written = self.text[span.start : span.end]
            if span.names and not _as_name(written).search(text):
                yield from ((written, other) for other in span.names if _as_name(other.name).search(text))

    @cached_property
    def _lookalikes(self) -> list[tuple[str, re.Pattern[str]]]:
        """For "CAB", a pattern for "cab", and the other way round."""
        written = (self.text[span.start : span.end] for span in self.spans)
        return [
            (
                word,
                re.compile(rf"\b(?:{word.lower()}|{word.title()})s?\b" if word.isupper() else rf"\b{word.upper()}\b"),
            )
            for word in written
            if word.isalpha() and acronyms.is_word(word)
        ]


@lru_cache(maxsize=256)
def _as_name(name: str) -> re.Pattern[str]:
    """Case counts only where an acronym spells an ordinary word."""
    body = r"[\s-]+".join(map(re.escape, re.split(r"[\s-]+", name)))
    if " " in name or not acronyms.is_word(name):
        return re.compile(rf"(?i)(?<!\w){body}(?=s?(?!\w))")
    return re.compile(rf"\b(?:{body}|{body.title() if name.islower() else body})(?=s?\b)")
