"""An answer while it is being put together, and how it is turned into text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from answers.retrieve.search import Hit
from compiler.render import answer_layout
from schema.api.answer_blocks import AnswerBlock, AnswerSentence
from schema.api.responses import Notice, Text
from schema.derived import Evidence, Opening, Sentence
from schema.documents import Hyperlink
from text import markup

NOT_FOUND = "No clear answer was found."
NOTHING_CLOSE = "No passage comes close, so try other words."


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One sentence or table cell of an answer, with the evidence that it cites."""

    text: str
    cited: Sequence[Evidence] = ()
    # What it begins. With None, it continues the list item before it if `level` is set, or else the paragraph.
    # A row's first cell needs "table" only to part its table from one just before it.
    opens: Opening | None = None
    level: int = 0  # its depth in a list, from 1
    number: int | None = None  # a step's number
    links: Sequence[Hyperlink] = ()  # taken from the sources by code
    concluded: bool = False  # it follows from its evidence, which does not state it
    quoted: bool = False  # the source's own words, without quotation marks, for a sentence that failed its check
    working: Sequence[str] = ()  # the calculations behind its figures
    attributed: bool = False  # its text already names the author and the date
    disputed: bool = False  # one of two quotes that disagree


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
    def found_nothing(self) -> bool:
        return not self.lines and not self.question_back

    @property
    def citations(self) -> list[Evidence]:
        return list(dict.fromkeys(quote for line in self.lines for piece in line for quote in piece.cited))

    def sentences(self) -> tuple[tuple[Sentence, ...], ...]:
        positions = {evidence: position for position, evidence in enumerate(self.citations)}

        def sentence(piece: Piece) -> Sentence:
            cited = tuple(dict.fromkeys(positions[quote] for quote in piece.cited))
            return Sentence(
                text=piece.text,
                claims=cited,
                opens=piece.opens,
                level=piece.level,
                number=piece.number,
                links=tuple(piece.links),
                concluded=piece.concluded,
                quoted=piece.quoted,
                working=tuple(piece.working),
            )

        return tuple(tuple(map(sentence, line)) for line in self.lines)

    def blocks(self) -> list[AnswerBlock]:
        declined = f"{NOT_FOUND} {NOTHING_CLOSE}" if self.searched and not self.closest else NOT_FOUND
        return answer_layout.blocks(self.sentences() or [[Sentence(text=self.question_back or declined, claims=())]])

    def parts(self) -> Iterator[Text]:
        """The answer's text, block by block, each with the break that goes before it."""
        for position, block in enumerate(self.blocks()):
            yield Text(text=("\n\n" if position else "") + answer_layout.markdown(block, _marked), block=block)
        if self.found_nothing and self.searched:
            yield Text(text=f"\n\nSearched for: {_without_marks('; '.join(self.searched))}")
        if self.found_nothing and self.people_to_ask:
            yield Text(text=f"\n\nLikely to know: {_without_marks(', '.join(self.people_to_ask))}")
        yield from (Text(text=f"\n\n{notice.text}") for notice in self.notices)


def _marked(sentence: AnswerSentence) -> str:
    text = _without_marks(
        "".join(
            markup.link(run.text, run.url) if run.url and run.url != run.text else run.text for run in sentence.runs
        )
    )
    return f"{answer_layout.labelled(sentence, text)} {''.join(f'[{n}]' for n in sentence.marks)}".strip()


def _without_marks(text: str) -> str:
    # A word joiner keeps a source's own [1] from being read as a citation.
    return re.sub(r"\[(?=\d+\])", "[\u2060", text)
