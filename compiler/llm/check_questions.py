"""Checks the questions that a model says a part of a document answers, and finds their answers in its text."""

from collections.abc import Iterator, Sequence

from compiler.chunk.questions import Answered
from compiler.llm.locate_quotes import Finder
from compiler.llm.prompt_parts import Part
from compiler.llm.reply_schemas import ProposedQuestion
from inference.llm.prompts import one_line
from text.words import words

MAX_PER_PART, MAX_LENGTH = 12, 200


def located(part: Part, proposed: Sequence[ProposedQuestion]) -> Iterator[Answered]:
    """The questions whose quotes are in the part. Chat is in everyday words already."""
    if part.unit.is_chat or not proposed:
        return
    finder, known = Finder(part.lines), set(words(part.prompt))
    for question in proposed[:MAX_PER_PART]:
        text = one_line(question.text)
        # A number or code that the source lacks must not come to match it.
        invents = any(word not in known for word in words(text) if not word.isalpha())
        if words(text) and len(text) <= MAX_LENGTH and text.isprintable() and not invents:
            yield from ((quote.evidence, text) for quote in (finder.find(question.quote) or ())[:1])
