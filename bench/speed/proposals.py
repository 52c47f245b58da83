"""Times the listing of proposed pages as questions pile up, and what noting a question adds to an answer.

python -m bench.speed.proposals [QUESTIONS...]

This is the worst case: each question has a wording of its own, and all are answered by the same sentence.
"""

import random
import statistics
import sys
import time
from dataclasses import replace
from functools import partial

from answers.reader_service import ReaderService
from answers.retrieve.rankers import load_models
from bench.support.homes import bible, temporary_home
from schema.api.responses import Question
from schema.progress import SILENT
from schema.settings import Settings
from services.proposals import find_proposals
from services.proposals.embed_questions import embed_questions
from store.acl import access
from store.answers import conversations, proposals
from store.audit import audit_texts
from store.audit.audit_texts import ReadEvent
from store.db.database import open_store

OWNER, ASKED, PEOPLE = "owner@example.com", Question(question="What is the Falcon budget?"), 500


def time_answers(service: ReaderService) -> None:
    times: dict[bool, list[float]] = {True: [], False: []}
    for counts in [True, False] * 100:
        start = time.perf_counter()
        replace(service, counts_questions=counts).ask(ASKED)
        times[counts].append(1000 * (time.perf_counter() - start))
    noted, plain = (statistics.median(times[counts]) for counts in (True, False))
    print(f"An answer takes {noted:.1f} ms, and {plain:.1f} ms without noting its question.")


def time_listings(service: ReaderService, sizes: list[int]) -> None:
    from wordfreq import top_n_list

    vocabulary, chance, answer = top_n_list("en", 5000)[200:], random.Random(0), service.ask(ASKED).id
    for before, size in zip([0, *sizes], sizes, strict=False):
        with service.store.writing() as db:
            turn = conversations.find_turn(db, answer, OWNER, max_days=1)
            assert turn
            for _ in range(size - before):
                text = f"What is the Falcon budget for {' '.join(chance.sample(vocabulary, 2))}?"
                read = ReadEvent(action="question", shown=(), text=text)
                entry = audit_texts.record(db, f"{chance.randrange(PEOPLE)}@example.com", read)
                assert entry
                proposals.add_question(db, entry, answer, turn.citations, set(), stands_alone=True)
        start = time.perf_counter()
        with service.store.pool.connection() as db:
            embed_questions(service.store, db, SILENT)
        embedded = time.perf_counter()
        found = find_proposals.list_proposals(service).proposals
        print(
            f"{size:,} questions: {len(found)} proposals in {time.perf_counter() - embedded:.1f} s. "
            f"Embedding took {1000 * (embedded - start) / (size - before):.1f} ms for each new question."
        )


def main(sizes: list[int]) -> None:
    with temporary_home() as home:
        (folder := home.parent / "docs").mkdir()
        (folder / "falcon.md").write_text("# Falcon\n\nThe Falcon budget is $100 a month.\n")
        bible(home, "build", folder)
        bible(home, "team", "owner", "company", OWNER)
        with open_store(Settings(home=home)) as store:
            with store.reading() as db:
                reader = access.reader(db, OWNER)
            service = ReaderService(store=store, reader=reader, load_models=partial(load_models, store))
            time_answers(service)
            time_listings(service, sorted(sizes))


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [1000, 4000, 16_000])
