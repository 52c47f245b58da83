"""A seeded folder of short, interlinked Markdown documents, like a company's wiki.

Words follow their frequency in English. A few systems, teams and documents are named far more often than the rest,
and the more documents there are, the more of those names.
"""

import posixpath
import random
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from wordfreq import top_n_list

FORMS = ("policy", "guide", "runbook", "checklist", "review", "roadmap", "notes", "FAQ", "proposal", "standards")
HEADINGS = ("Background", "Scope", "Who decides", "Exceptions", "Costs", "Risks", "Next steps", "Access", "History")
VERBS = ("approves", "tracks", "replaces", "stores", "reviews", "limits", "reports", "owns", "covers", "schedules")
DONE = ("approved", "renewed", "archived", "reported", "tested", "signed", "reviewed", "paid", "logged", "returned")
UNITS = ("days", "weeks", "hours", "months", "business days")
SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
STATEMENTS = (
    "{thing} must be {done} within {number} {unit}.",
    "{system} {verb} the {thing} for {thing} and {thing}.",
    "The {team} team {verb} every {thing} above ${number}0.",
    "A {thing} is {done} in {system} before the {thing} starts.",
    "{thing} may not exceed {number}% of the {thing}, as {link} explains.",
    "When the {thing} changes, {team} {verb} the {thing} and its {thing}.",
    "{thing} and {thing} are described in {link}.",
    "Since {year}, the {thing} has been {done} every {number} {unit}.",
    "{thing} depends on the {thing}, which {system} {verb}.",
    "Most {thing} needs no {thing}, unless the {thing} is {done} late.",
)
# Documents that were made from one template share such lines.
STOCK = "Changes to this document must be approved by the {team} team."


class _Popular:
    """Draws by Zipf's law. The greater the `offset`, the less the first few stand out."""

    def __init__(self, rng: random.Random, choices: Sequence[str], offset: int) -> None:
        self._rng, self._choices = rng, choices
        self._weights = list(accumulate(1 / (rank + offset) for rank in range(len(choices))))

    def __call__(self) -> str:
        return self._rng.choices(self._choices, cum_weights=self._weights)[0]


class _Company:
    def __init__(self, size: int, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        words = [word for word in top_n_list("en", 30_000)[400:] if word.isascii() and word.isalpha() and len(word) > 3]
        self.word = _Popular(rng, words, 100)
        self.system = _Popular(rng, [self.name() for _ in range(10 + size // 8)], 5)
        self.team = _Popular(rng, [f"{self.word()} {self.word()}".title() for _ in range(5 + size // 40)], 5)
        self.titles: dict[str, str] = {}
        while len(self.titles) < size:
            title = f"{self.word()} {self.word()}".capitalize() + f" {rng.choice(FORMS)}"
            self.titles[f"{self.team()}/{title}.md".lower().replace(" ", "-")] = title
        self.target = _Popular(rng, list(self.titles), 10)

    def name(self) -> str:
        return "".join(self.rng.choices(SYLLABLES, k=3)).capitalize() + self.rng.choice("xnrl")

    def thing(self) -> str:
        return " ".join(self.word() for _ in range(self.rng.choice((1, 2, 2))))

    def link(self, path: str) -> str:
        target = self.target()
        return f"[{self.titles[target]}]({posixpath.relpath(target, posixpath.dirname(path))})"

    def sentence(self, path: str) -> str:
        rng, text = self.rng, self.rng.choice(STATEMENTS)
        while "{thing}" in text:
            text = text.replace("{thing}", self.thing(), 1)
        text = text.format(
            system=self.system(),
            team=self.team(),
            link=self.link(path),
            verb=rng.choice(VERBS),
            done=rng.choice(DONE),
            unit=rng.choice(UNITS),
            number=rng.randint(2, 90),
            year=rng.randint(2015, 2025),
        )
        return text[0].upper() + text[1:]

    def section(self, path: str) -> str:
        rng, shape = self.rng, self.rng.random()
        if shape < 0.1:
            rows = (f"| {self.thing().capitalize()} | {self.team()} | {rng.randint(1, 500)} |" for _ in range(3))
            return "\n".join(["| Item | Owner | Limit |", "| --- | --- | --- |", *rows])
        sentences = [self.sentence(path) for _ in range(rng.randint(2, 4))]
        return "\n".join(f"- {sentence}" for sentence in sentences) if shape < 0.35 else " ".join(sentences)

    def document(self, path: str) -> str:
        rng = self.rng
        parts = [f"# {self.titles[path]}", f"{self.sentence(path)} {self.sentence(path)}"]
        for heading in rng.sample(HEADINGS, rng.randint(2, 4)):
            parts += [f"## {heading}", self.section(path)]
        if rng.random() < 0.05:
            parts.append(STOCK.format(team=self.team()))
        return "\n\n".join(parts) + "\n"


def generate(folder: Path, size: int, seed: int = 0) -> None:
    company = _Company(size, seed)
    for path in company.titles:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(company.document(path), encoding="utf-8")
