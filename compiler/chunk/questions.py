"""Gives passages the questions that a model says they answer. Search matches them, and nobody is shown them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from schema.derived import Evidence, Passage

MAX_PER_PASSAGE = 4
# A question, after the text that answers it.
Answered = tuple[Evidence, str]


def attached(passages: Iterable[Passage], questions: Iterable[Answered]) -> Iterator[Passage]:
    """The passages, each question with the first one in which its answer begins."""
    waiting = deque(sorted(questions, key=lambda question: question[0].start))
    for passage in passages:
        own = []
        end = max((piece.start + len(piece.quote) for piece in passage.pieces), default=0)
        while waiting and waiting[0][0].start < end:
            own.append(waiting.popleft()[1])
        yield replace(passage, questions=tuple(dict.fromkeys(own))[:MAX_PER_PASSAGE]) if own else passage


def of_passages(passages: Iterable[Passage]) -> list[Answered]:
    """The questions that stored passages have, to attach to the same text when it is cut again."""
    return [(passage.pieces[-1], text) for passage in passages for text in passage.questions]
