"""An answer while it is being put together, and how it is turned into text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from answers.retrieve.search import Hit
from compiler.render import answer_layout
from compiler.verify import checked_text
from compiler.verify.checked_text import Piece
from schema.api.answer_blocks import AnswerBlock, AnswerSentence
from schema.api.responses import Notice, Text
from schema.derived import Evidence, Sentence
from text import markup

NOT_FOUND = "No clear answer was found."
NOTHING_CLOSE = "No passage comes close, so try other words."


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
        return checked_text.citations_of(self.lines)

    def sentences(self) -> tuple[tuple[Sentence, ...], ...]:
        return checked_text.as_sentences(self.lines, self.citations)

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
