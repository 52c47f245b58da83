"""Asks questions about the fictional company, and has a model grade the answers.

python -m bench.answers.run QUESTIONS.jsonl FOLDER [--baseline] [--program PATH] [--every N] [--home PATH]

With BIBLE_LLM_MODEL set, it runs unattended against that model, and BIBLE_JUDGE_MODEL grades. Otherwise the prompts
appear in FOLDER, as bench.relay describes. Without --home, the wiki is built without a model.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
from pydantic import BaseModel

from bench import relay
from bench.answers import grading
from bench.answers.models import Model
from bench.support.homes import environment, temporary_home
from bench.support.servers import serving
from schema.settings import Settings, variable
from store.db.database import open_store

COMPANY = Path(__file__).parent / "company"
BASELINE_PASSAGES, RELAYED_AT_ONCE = 20, 32
BASELINE = """Answer the employee's question from these passages of their company's documents and chat, in the \
question's language. Be complete and brief. If the passages do not answer it, set answered to false.
Reply with JSON alone: {"answered": true, "answer": "..."}"""


class BaselineAnswer(BaseModel):
    answered: bool
    answer: str


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--baseline", action="store_true", help="Put the top 20 passages in one prompt instead.")
    parser.add_argument("--program", help="Another version's `bible` command.")
    parser.add_argument("--home", type=Path, help="Ask the wiki that bench.wiki.build left in this home.")
    parser.add_argument("--without-articles", action="store_true", help="Delete its written pages first.")
    parser.add_argument("--every", type=int, default=1, help="Ask only every Nth question.")
    options = parser.parse_args()
    questions = [*map(json.loads, options.questions.read_text("utf-8").splitlines())][:: options.every]
    options.folder.mkdir(parents=True, exist_ok=True)
    with relay.model_settings(options.folder) as given:
        settings = Settings(**given)
        at_once = RELAYED_AT_ONCE if given else settings.llm_concurrency
        with _client(options, given) as client, ThreadPoolExecutor(at_once) as pool:
            baseline = Model(settings.writer)
            ask = _ask_baseline if options.baseline else _ask_product
            answers = list(pool.map(lambda question: ask(client, baseline, question["question"]), questions))
            spent = baseline.spent if options.baseline else client.get("/v1/admin/status").json()["model"]["total"]
        (options.folder / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1), "utf-8")
        grades = grading.grade(Model(settings.judge), questions, answers)
    each_question = (f"{spent[name] / len(questions):,.1f} {name}" for name in ("calls", "sent", "received"))
    report = f"{grading.report(questions, grades)}\nFor each question: {', '.join(each_question)}"
    (options.folder / "report.txt").write_text(f"{report}\n\n{grading.misses(questions, answers, grades)}", "utf-8")
    print(report)


@contextmanager
def _client(options: argparse.Namespace, model: Mapping[str, object]) -> Iterator[httpx2.Client]:
    program = [options.program] if options.program else [sys.executable, "-m", "bench.support.on_day", grading.TODAY]
    with temporary_home() as home:

        def command(*arguments: str | Path) -> str:
            without_model = environment(home) | {"BIBLE_LLM_MODEL": ""}
            return subprocess.check_output([*program, *arguments], env=without_model, text=True).strip()

        if options.home:
            subprocess.run(["cp", "-a", options.home, home], check=True)  # the database's files keep their owner
            with open_store(Settings(home=home, database_url=None)) as store, store.writing() as db:
                db.execute("DELETE FROM spend" + "; DELETE FROM articles" * options.without_articles)
        else:
            command("build", COMPANY / "documents", COMPANY / "slack", "--everyone")
        token = command("token", "create", "asker@example.com", "--role", "admin")
        variables = {variable(name): str(value) for name, value in model.items()}
        # One person asks everything here.
        variables["BIBLE_PERSON_DAILY_TOKENS"] = os.environ.get("BIBLE_PERSON_DAILY_TOKENS", str(10**9))
        with serving(home, variables, program, "--no-worker") as server, server.client(token, 7200) as client:
            yield client


def _ask_product(client: httpx2.Client, _: Model, question: str) -> dict:
    return client.post("/v1/ask", json={"question": question}).raise_for_status().json()


def _ask_baseline(client: httpx2.Client, model: Model, question: str) -> dict:
    found = client.get("/v1/search", params={"q": question, "limit": BASELINE_PASSAGES}).raise_for_status().json()
    passages = (f"({result['sources'][0]['date'] or 'undated'}) {result['text']}" for result in found["results"])
    prompt = "\n\n".join([f"Today: {grading.TODAY}\nQuestion: {question}", *passages])
    return model.ask(BASELINE, prompt, BaselineAnswer).model_dump()


if __name__ == "__main__":
    main()
