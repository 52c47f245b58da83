"""What each stage adds, by going without it: python -m bench.quality.stages PATH QUESTIONS.jsonl..."""

import random
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from answers.reader_service import ReaderService
from answers.retrieve import search
from answers.retrieve.rankers import load_models
from bench.support.homes import temporary_home
from compiler.chunk import passages
from inference.local.runtime import Network
from schema.api.responses import Question
from schema.derived import Passage, Subject
from schema.parsed_texts import ParsedText, Unit
from schema.settings import Settings
from services import evaluation
from services.build.full_build import build
from services.evaluation import Case
from store.acl import access
from store.db.database import open_store
from store.search.ranking import PassageRanker
from text.words import commonness

OF_DOCUMENT, OF_CHAT = passages.of_document, passages.of_chat


def without_keywords() -> AbstractContextManager[object]:
    return patch.multiple(PassageRanker, by_keywords=lambda *_: [], matches=lambda _, __, ids: dict.fromkeys(ids, 0))


def without_vectors() -> AbstractContextManager[object]:
    return patch.multiple(PassageRanker, by_vector=lambda *_: [], similarities=lambda *_: {})


def without_reranking() -> AbstractContextManager[object]:
    return patch.object(search, "_reranked", lambda _, __, hits: hits)


def without_the_wiki() -> AbstractContextManager[object]:
    """Passages keep their own headings, but lose their page's name, aliases and keywords, or their channel."""

    def of_document(parsed_text: ParsedText, subject: Subject) -> Iterator[Passage]:
        for each in OF_DOCUMENT(parsed_text, subject):
            yield replace(each, context=each.context.partition(" › ")[2], hints="")

    def of_chat(unit: Unit) -> Iterator[Passage]:
        return (replace(each, context="") for each in OF_CHAT(unit))

    return patch.multiple(passages, of_document=of_document, of_chat=of_chat)


def mistyped(case: Case) -> Case:
    """One seeded slip in its rarest long word."""
    chance, word = (
        random.Random(case.question),
        min(re.findall(r"\b[a-z]{5,}\b", case.question), key=commonness, default=""),
    )
    if not word:
        return case
    at = chance.randrange(1, len(word) - 1)
    middle = chance.choice([word[at + 1], word[at + 1] + word[at], chance.choice("aeiourst") + word[at + 1]])
    return case.model_copy(update={"question": case.question.replace(word, word[:at] + middle + word[at + 2 :], 1)})


@contextmanager
def built(path: Path) -> Iterator[ReaderService]:
    with temporary_home() as home, open_store(Settings(home=home, database_url=None)) as store:
        build(store, "bench", [path])
        with store.reading() as db:
            reader = access.reader(db, None)
        yield ReaderService(store=store, reader=reader, load_models=partial(load_models, store))


def show(
    name: str, desk: ReaderService, cases: Sequence[Case], change: AbstractContextManager[object] | None = None
) -> None:
    with change or nullcontext():
        ask, find = lambda text: desk.ask(Question(question=text)), partial(desk.search, limit=evaluation.RESULTS)
        scores = evaluation.scores(list(evaluation.attempts(cases, ask, find)))
    print(f"{name:28} found {scores.found}, answered {scores.answered}, declined {scores.declined}", flush=True)


def main(path: Path, cases: Sequence[Case]) -> None:
    slips = [*map(mistyped, cases)]
    with built(path) as desk:
        show("Everything", desk, cases)
        show("No QA model", desk, cases, patch("inference.span_reader.load", lambda *_: None))
        show("No reranking of passages", desk, cases, without_reranking())
        show("No keywords", desk, cases, without_keywords())
        show("No vectors", desk, cases, without_vectors())
        show("No replies in results", desk, cases, patch.object(search, "_with_replies", iter))
        show("Mistyped", desk, slips)
        show("Mistyped, and not mended", desk, slips, patch("answers.retrieve.spelling.mended", lambda _, text: text))
    with without_the_wiki(), built(path) as desk:
        show("Raw passages", desk, cases)


if __name__ == "__main__":
    # Nothing is timed here, so no text need be worked out twice.
    with patch.object(Network, "run", cache(Network.run)):
        main(Path(sys.argv[1]), [case for each in sys.argv[2:] for case in evaluation.read_cases(Path(each))])
