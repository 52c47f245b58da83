"""The sample company, with the facts and questions that its wiki is measured by."""

import re
from pathlib import Path

from cli.commands.demo import SAMPLE
from services.build.sample_company import build

RECORDINGS = Path(__file__).parents[1] / "recordings"


def compile_sample(store, *, replay=False, folder=SAMPLE):
    return build(store, "test", folder, replay=replay)


def table(name):
    lines = (RECORDINGS / name).read_text().splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def statements(markdown):
    """What a page says, a statement at a time, without its footnotes and what it strikes out."""
    text = re.sub(r"~~.*?~~|\]\([^)]*\)|\\", "", markdown.split("\n---\n", 1)[1].split("\n[^1]: ")[0])
    return [statement.strip(" \n[") for statement in re.split(r"(?:\[\^\d+\])+", re.sub(r"(?m)^#.*", "", text))[:-1]]


def missing_facts(files):
    pages = {path: statements(text) for path, text in files.items() if "/pages/" in path}

    def held(team, *patterns):
        said = (statement for path, page in pages.items() if path.startswith(team) for statement in page)
        return any(all(re.search(pattern, statement, re.IGNORECASE) for pattern in patterns) for statement in said)

    return [fact for fact in table("demo_facts.txt") if not held(*fact)]


def answers(bible):
    """Each question with its answer, and whether that is right."""
    answer = None
    for who, question, *patterns in table("demo_questions.txt"):
        follows = {"follows": answer["id"]} if question.startswith(">") else {}
        answer = bible.ask(question.lstrip("> "), f"{who}@quillfeather.example", **follows)
        right = answer["answered"] == bool(patterns) and all(
            re.search(pattern, answer["answer"]) for pattern in patterns
        )
        yield question, answer, right
