"""Chooses the statements of a passage that a model reads, since its time grows with every word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from answers.retrieve.queries.query import Query
from compiler.index import condense
from schema.derived import Evidence, Passage
from text import sentences
from text.word_lists import FUNCTION_WORDS, NEGATIONS
from text.words import WORD, readable, terms

MAX_STATEMENT = 500
# A statement counts this much of its best neighbour's match, since an answer often stands beside the asked words.
NEIGHBOUR_SHARE = 0.3
_FILLER = re.compile(r"[,;](?!\d)|[()\[\]\"“”*]|['’](?:s|ll|re|ve|d|m)\b")
# All-capital forms are left out, so that "IT" and "US" stay.
_STOP_WORDS = {form for word in FUNCTION_WORDS - NEGATIONS for form in (word, word.capitalize())} - {"May", "Will"}


def statements(passage: Passage) -> Iterator[Evidence]:
    """Splits a passage into quotable statements. A row is one."""
    for piece in passage.pieces:
        if piece.start in passage.rows:
            yield piece
            continue
        for start, end in sentences.short_statements(piece.quote, MAX_STATEMENT, chat=piece.source.kind == "message"):
            yield replace(piece, start=piece.start + start, quote=piece.quote[start:end])


def best_statements(query: Query, passage: Passage, found: Sequence[Evidence], size: int) -> list[Evidence]:
    """Those that share most with the query, in their own order, until they fill `size` characters."""
    if sum(len(statement.quote) for statement in found) <= size:
        return list(found)
    whole, known = passage.text, set(terms(passage.context))
    own = [query.coverage(set(terms(query.adapted(statement.quote, whole))) - known) for statement in found]
    scores = [
        score + NEIGHBOUR_SHARE * (found[at].start not in passage.rows) * max(own[max(at - 1, 0) : at + 2])
        for at, score in enumerate(own)
    ]
    kept: set[int] = set()
    for at in sorted(range(len(found)), key=lambda at: -scores[at]):
        if size > len(found[at].quote) / 2 or not kept:
            kept.add(at)
            size -= len(found[at].quote)
    return [statement for at, statement in enumerate(found) if at in kept]


def for_reranker(query: Query, passage: Passage, size: int) -> str:
    """Without stop words, a text ranks as well in two thirds of the time."""
    kept = best_statements(query, passage, [*statements(passage)], size)
    short = replace(passage, pieces=tuple(kept))
    text = "\n".join([condense.text(short), *map(readable, passage.questions)])
    text = query.adapted(text, passage.text)
    return " ".join(WORD.sub(lambda word: "" if word[0] in _STOP_WORDS else word[0], _FILLER.sub(" ", text)).split())
