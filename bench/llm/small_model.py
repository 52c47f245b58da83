"""Compiles the sample company with a real, very weak model: python -m bench.llm.small_model FOLDER

FOLDER keeps llama.cpp and the model. It takes most of an hour on two cores, and exits 1 if the model costs an answer
or `verify` finds damage. It prints every model-written sentence that reached a page, with its evidence.
With `--questions N`, it builds without the model and asks only the first N questions, which takes minutes.
"""

import argparse
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path

from bench.llm import llama_server
from bench.support.homes import temporary_home
from schema.settings import Settings
from services.integrity import verify
from store.db.database import open_store
from store.wiki.extractions import CLAIM, PROSE
from tests.support import sample_company
from tests.support.installation import Installation

# It writes about ten tokens a second, and may not stop.
LIMITS = {"llm_context": 8000, "llm_max_output": 400, "llm_timeout": 900, "answer_timeout": 900, "llm_concurrency": 1}


def report_pages(bible: Installation) -> None:
    state = bible.status().model
    reasons = [row["reason"] for row in bible.sql("SELECT record::jsonb ->> 'reason' AS reason FROM rejects")]
    replies = [row["reply"] for row in bible.sql("SELECT reply FROM replies WHERE step = 'extract'")]
    claims = [CLAIM.validate_json(row["record"]) for row in bible.sql("SELECT record::text FROM claims")]
    (passed,) = bible.sql("SELECT count(*) FROM claims WHERE unit_id IN (SELECT unit_id FROM entities)")
    print(f"{state.total.calls} calls; {len(replies)} whole readings; {state.pending} units still pending")
    print(f"{sum(len(reply['claims']) for reply in replies)} claims proposed; {passed['count']} on the model's pages")
    print("Rejects:", *Counter(reasons).most_common(), sep="\n  ")
    print("Failures:", *((failure.count, failure.reason) for failure in state.setbacks), sep="\n  ")
    print(
        "In the model's words:",
        *(f"{claim.wording} <- {claim.evidence.quote}" for claim in claims if claim.wording),
        sep="\n  ",
    )
    for row in bible.sql("SELECT record::text FROM prose"):
        print(*(f"  {sentence.text}\n" for sentence in PROSE.validate_json(row["record"]).sentences), end="")
    print("Titles:", sorted(row["title"] for row in bible.sql("SELECT title FROM pages")))

    facts = sample_company.table("demo_facts.txt")
    print(f"Facts on pages: {len(facts) - len(sample_company.missing_facts(bible.files()))} of {len(facts)}")


def report_answers(bible: Installation, count: int | None) -> bool:
    quoted = islice(sample_company.answers(bible.using(llm_model=None)), count)
    plain = {question: answer["answered"] for question, answer, _ in quoted}
    lost = []
    for question, answer, right in islice(sample_company.answers(bible), count):
        print(f"{question} ({answer['mode']}, {'right' if right else 'wrong'}): {answer['answer']!r}", flush=True)
        lost += [question] if plain[question] and not answer["answered"] else []
    for row in bible.sql("SELECT step, sum(calls) AS calls, sum(sent + received) AS tokens FROM spend GROUP BY step"):
        print(f"{row['step']}: {row['calls']} calls, {row['tokens']} tokens")
    damage = verify(bible.store).damage
    print(f"Answered without the model, but not with it: {lost}\nDamage: {damage}")
    return not lost and not damage


def main(folder: Path, questions: int | None) -> None:
    with llama_server.serve(folder) as url, temporary_home() as home:
        model = {"openai_base_url": url, "llm_model": llama_server.MODEL, "llm_send_restricted": True, **LIMITS}
        with open_store(Settings(home=home, database_url=None, **model)) as store:
            bible, start = Installation(store), time.perf_counter()
            sample_company.compile_sample(bible.using(llm_model=None).store if questions else store)
            print(f"The build ended after {time.perf_counter() - start:.0f} s", flush=True)
            if not questions:
                report_pages(bible)
            sys.exit(0 if report_answers(bible, questions) else 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, metavar="N")
    main(**vars(parser.parse_args()))
