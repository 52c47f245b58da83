"""An answer while it is being put together, and how it is turned into text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from answers.retrieve.search import Hit
from schema.api.responses import Notice
from schema.derived import Evidence, Sentence
from schema.documents import Hyperlink

DECLINED = "The sources that you can read do not say."


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One sentence or table cell of an answer, with the evidence that it cites."""

    text: str
    cited: Sequence[Evidence] = ()
    # What it begins. With None, it continues the list item before it if `level` is set, or else the paragraph.
    opens: Literal["paragraph", "heading", "bullet", "step"] | None = None
    level: int = 0  # its depth in a list, from 1
    number: int | None = None  # a step's number
    links: Sequence[Hyperlink] = ()  # taken from the sources by code
    concluded: bool = False  # it follows from its evidence, which does not state it
    quoted: bool = False  # the source's own words, in place of a sentence that failed its check
    working: Sequence[str] = ()  # the calculations behind its figures
    attributed: bool = False  # its text already names the author and the date
    disputed: bool = False  # one of two quotes that disagree
    tally: bool = False  # it is the count of the list that follows, and was written by code


@dataclass(kw_only=True)
class Draft:
    """Each line is one sentence, or the cells of a table row. A draft with no lines declines to answer."""

    lines: list[tuple[Piece, ...]] = field(default_factory=list)
    mode: Literal["model", "extractive"] = "extractive"
    notices: list[Notice] = field(default_factory=list)
    parsed_texts: set[int] = field(default_factory=set)  # everything that the answer was made from, cited or not
    # These are for a draft with no lines.
    question_back: str = ""  # asked because the question could mean several things
    searched: Sequence[str] = ()
    closest: Sequence[Hit] = ()
    people_to_ask: Sequence[str] = ()  # authors and owners of the closest sources

    @property
    def citations(self) -> list[Evidence]:
        return list(dict.fromkeys(quote for line in self.lines for piece in line for quote in piece.cited))

    def sentences(self) -> tuple[tuple[Sentence, ...], ...]:
        positions = {evidence: position for position, evidence in enumerate(self.citations)}

        def sentence(piece: Piece) -> Sentence:
            cited = tuple(dict.fromkeys(positions[quote] for quote in piece.cited))
            return Sentence(text=piece.text, claims=cited, opens="bullet" if piece.opens == "bullet" else None)

        return tuple(tuple(map(sentence, line)) for line in self.lines)

    def parts(self) -> Iterator[str]:
        """The answer's text, sentence by sentence, each with the space or break that goes before it."""
        if not self.lines:
            yield DECLINED
        runs = groupby(self.sentences(), lambda line: "row" if len(line) > 1 else line[0].opens)
        for run, (kind, lines) in enumerate(runs):
            for position, line in enumerate(lines):
                gap = ("\n" if kind else " ") if position else "\n\n" if run else ""
                if kind != "row":
                    yield gap + ("- " if kind == "bullet" else "") + _marked(line[0])
                    continue
                cells = " | ".join(_marked(cell).replace("|", r"\|") for cell in line)
                yield f"{gap}| {cells} |" + ("" if position else "\n|" + " --- |" * len(line))
        yield from (f"\n\n{notice.text}" for notice in self.notices)


def _marked(sentence: Sentence) -> str:
    # A word joiner keeps a source's own [1] from being read as a citation.
    text = re.sub(r"\[(?=\d+\])", "[\u2060", sentence.text)
    return f"{text} {''.join(f'[{position + 1}]' for position in sentence.claims)}".strip()
