"""The numbered evidence that a model has been shown while it researches one question."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from answers.tools.tool import Excerpt, ToolResult
from compiler.verify.evidence import EvidenceEntry
from inference.llm.prompts import one_line
from inference.llm.tokens import estimate
from schema.derived import Evidence


@dataclass(kw_only=True)
class _Part:
    text: str
    numbers: range = range(0)
    short_form: str = ""  # what stays when it is dropped to make room
    is_dropped: bool = False


@dataclass(kw_only=True)
class EvidenceLog:
    """It only grows until room runs out, so that a provider can cache each prompt's start."""

    entries: dict[int, EvidenceEntry] = field(default_factory=dict)
    parsed_texts: set[int] = field(default_factory=set)
    _parts: list[_Part] = field(default_factory=list)

    @property
    def quotes(self) -> list[Evidence]:
        return [quote for entry in self.entries.values() for quote in entry.quotes]

    def note(self, line: str) -> None:
        self._parts.append(_Part(text=one_line(line), short_form=one_line(line)))

    def add(self, result: ToolResult) -> None:
        self.parsed_texts |= result.parsed_texts
        for excerpt in result.excerpts:
            self._add_excerpt(excerpt)
        if result.notes or not result.excerpts:
            lines = [f"({one_line(note)})" for note in result.notes or ["Nothing was found."]]
            self._parts.append(_Part(text="\n".join(lines)))

    def text(self, max_tokens: int, keep: Collection[int] = ()) -> str:
        """The log, after dropping its oldest parts until it fits. Parts with a number in `keep` go last."""
        size = sum(estimate(self._shown(part)) for part in self._parts)
        for part in sorted(self._parts, key=lambda part: any(number in part.numbers for number in keep)):
            if size > max_tokens and not part.is_dropped:
                size -= estimate(part.text) - estimate(part.short_form)
                part.is_dropped = True
        # In a very small context, even the list of earlier calls may not fit.
        while size > max_tokens and self._parts:
            size -= estimate(self._shown(self._parts.pop(0)))
        return "\n".join(filter(None, map(self._shown, self._parts)))

    @staticmethod
    def _shown(part: _Part) -> str:
        return part.short_form if part.is_dropped else part.text

    def _add_excerpt(self, excerpt: Excerpt) -> None:
        shown = {self.entries[n]: n for part in self._parts if not part.is_dropped for n in part.numbers}
        if all(entry in shown for entry in excerpt.entries):
            numbers = ", ".join(str(shown[entry]) for entry in excerpt.entries)
            self._parts.append(_Part(text=one_line(f"(Shown above: {numbers}. {excerpt.note}".strip() + ")")))
            return
        # The whole excerpt gets new numbers, so that a run of its entries can be included.
        numbers_given = range(len(self.entries) + 1, len(self.entries) + 1 + len(excerpt.entries))
        self.entries.update(zip(numbers_given, excerpt.entries, strict=True))
        self._parts.append(_Part(text="\n".join(_lines(excerpt, numbers_given.start)), numbers=numbers_given))


def _lines(excerpt: Excerpt, first: int) -> Iterator[str]:
    handle = "".join(f" | {part}" for part in (excerpt.handle, excerpt.note) if part)
    for heading, group in groupby(enumerate(excerpt.entries, first), lambda pair: _heading(pair[1])):
        yield one_line(f"## {heading}{handle}")
        handle = ""
        for number, entry in group:
            yield f"[{number}] {one_line(_entry_text(entry))}"


def _heading(entry: EvidenceEntry) -> str:
    if entry.kind == "result":
        return entry.place
    source = entry.quotes[0].source
    return f"{entry.place} ({source.dated or 'undated'}{', marked outdated' if source.outdated else ''})"


def _entry_text(entry: EvidenceEntry) -> str:
    parts = ["(superseded)"] if entry.superseded_by else [f"({entry.note})"] if entry.note else []
    if entry.kind == "message":
        parts.append(f"{entry.quotes[0].source.author or 'Someone'}:")
    elif entry.kind == "item":
        parts.append("-" if entry.number is None else f"{entry.number}.")
    parts.append(entry.text)
    parts += [f"(link: {link.url})" for link in entry.links if link.url not in entry.text]
    if entry.working:
        parts.append(f"({entry.working})")
    return " ".join(parts)
