"""Has a model judge the wiki that bench.wiki.build left in FOLDER.

python -m bench.wiki.judge FOLDER FACTS.md --today DATE

FACTS.md is the answer key. Each of its table rows and list items is looked for, up to a heading that begins
"Spreadsheets". The prompts appear in FOLDER unless BIBLE_LLM_MODEL is set. Use another model than the one that wrote.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import log
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from bench import relay
from bench.answers.models import Model
from schema.derived import Article
from schema.settings import Settings
from store.db import Connection, embedded
from store.db.database import open_store
from store.wiki.articles import ARTICLE
from text.words import terms

PAIRS, STATEMENTS, LINES_PER_ENTRY, LINES_PER_CLAUSE, PAGES_AT_ONCE = 20, 200, 8, 2, 6
GENERATED = ("channel", "questions", "digest", "glossary", "part", "redirect")
Reply = TypeVar("Reply", bound=BaseModel)
Ask = Callable[[str, Sequence[str], type[Reply]], list[Reply]]

PREFERENCE = """A colleague wants to know about the named subject as it stands today. You get two texts, A and B. Say \
which they would rather read: which is more right, complete, current and quick to use. Length is no merit. Reply with \
JSON alone: {"reason": "...", "preferred": "A"}, or "B", or "neither" if they serve equally."""
COVERAGE = """You get one entry of an answer key, and the lines of a wiki that match it best, each after its page's \
title. Split the entry into its facts that hold today or are to come, leaving out old values, sources and figures that \
it merely derives from others. A fact is found if a line states it, on a page where a colleague would look for it. \
Reply with JSON alone: {"found": ["a few words for each"], "missing": ["..."]}"""
STALENESS = """You get an answer key's lists of what was replaced, is temporary or is to come, and some wiki \
pages. List each statement on the pages that gives a replaced value as current, or a future one as today's. \
What is dated as past, struck out or marked as overtaken or ended is no fault, and nor is the text of a document \
below a notice that corrects it. \
Reply with JSON alone: {"faults": [{"page": "...", "statement": "...", "kind": "replaced"}]}, or "future"."""
SUPPORT = """You get sources, and numbered statements from a wiki page that cite them. For each statement, say whether \
the sources support all of it. Be strict. Reply with JSON alone: \
{"statements": [{"n": 1, "supported": true, "reason": ""}]}"""
DUPLICATES = """You get the titles and summaries of a wiki's pages. List the groups of pages that are about the \
very same thing, and should be one. A thing and a part of it, a decision or incident about it, or a record of \
one day are not the same. Reply with JSON alone: {"groups": [["title", "title"]]}"""


class Preference(BaseModel):
    reason: str
    preferred: Literal["A", "B", "neither"]


class Coverage(BaseModel):
    found: list[str]
    missing: list[str]


class Fault(BaseModel):
    page: str
    statement: str
    kind: Literal["replaced", "future"]


class Staleness(BaseModel):
    faults: list[Fault]


class Checked(BaseModel):
    n: int
    supported: bool
    reason: str


class Supported(BaseModel):
    statements: list[Checked]


class Duplicates(BaseModel):
    groups: list[list[str]]


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    type: str
    summary: str
    text: str
    article: Article | None
    sources: list[str]  # the whole documents and threads that its article cites, the most cited first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("facts", type=Path)
    parser.add_argument("--today", required=True)
    options = parser.parse_args()
    settings = Settings(home=options.folder.resolve() / "home", database_url=None)
    try:
        with open_store(settings) as store, store.reading() as db:
            pages = _pages(db)
    finally:
        embedded.stop(settings)
    key = options.facts.read_text("utf-8").partition("\n## Spreadsheets")[0]
    with relay.model_settings(options.folder) as given, ThreadPoolExecutor(200 if given else 4) as pool:
        model = Model(Settings(**given).judge)

        def ask(instructions: str, prompts: Sequence[str], shape: type[Reply]) -> list[Reply]:
            return list(
                pool.map(lambda text: model.ask(instructions, f"Today is {options.today}.\n\n{text}", shape), prompts)
            )

        measures = (_preferences, _coverage, _staleness, _support, _duplicates)
        with ThreadPoolExecutor(len(measures)) as side_by_side:
            reports = list(side_by_side.map(lambda measure: measure(ask, pages, key), measures))
    (options.folder / "wiki-report.txt").write_text("\n\n".join("\n".join(lines) for lines in reports), "utf-8")
    print("\n".join(lines[0] for lines in reports))


def _pages(db: Connection) -> list[Page]:
    texts, unit_of = defaultdict(list), {}
    for row in db.execute(
        "SELECT m.unit_id, n.id, n.text, c.about FROM unit_items m JOIN renditions n ON n.id = m.rendition_id "
        "JOIN revision_contents c USING (revision_id) ORDER BY c.about->>'ts'"
    ):
        about, unit_of[row["id"]] = row["about"], row["unit_id"]
        said = [about["path"], about.get("author"), (about.get("authored_at") or "")[:10]]
        texts[row["unit_id"]].append(f"({', '.join(map(str, filter(None, said)))}) {row['text']}")
    pages = []
    for row in db.execute(
        "SELECT p.*, a.record::text FROM pages p LEFT JOIN articles a USING (team_id, slug) ORDER BY slug"
    ):
        article = ARTICLE.validate_json(row["record"]) if row["record"] else None
        cited = Counter(unit_of[quote.parsed_text] for quote in article.citations) if article else Counter()
        text = re.split(r"\n## (?:Related pages|Backlinks)|\n\[\^1\]: ", row["markdown"].split("\n---\n", 1)[1])[0]
        plain = re.sub(r"\[\^\d+\]|\\|(?<=\])\([^)]*\.md\)", "", text).replace("\n\n", "\n").strip()
        about = {unit_of[quote.parsed_text]: quote.source for quote in article.citations} if article else {}
        sources = [
            "\n".join([f"{about[unit].title}, {about[unit].dated or 'undated'}", *texts[unit]])
            for unit, _ in cited.most_common()
        ]
        if row["type"] not in GENERATED:
            named = {name: row[name] for name in ("title", "type", "summary")}
            pages.append(Page(**named, text=plain, article=article, sources=sources))
    return pages


def _preferences(ask: Ask, pages: Sequence[Page], _: str) -> list[str]:
    chance = random.Random(0)
    several = [page for page in pages if page.sources[1:]]
    chosen = [(page, chance.choice("AB")) for page in chance.sample(several, min(PAIRS, len(several)))]

    def prompt(page: Page, side: str) -> str:
        first, second = (page.text, page.sources[0]) if side == "A" else (page.sources[0], page.text)
        return f"Subject: {page.title}\n\n===== A\n{first}\n\n===== B\n{second}"

    replies = ask(PREFERENCE, [prompt(*pair) for pair in chosen], Preference)
    outcomes = [
        "neither" if reply.preferred == "neither" else "page" if reply.preferred == side else "source"
        for (_, side), reply in zip(chosen, replies, strict=True)
    ]
    lost = zip(chosen, outcomes, replies, strict=True)
    return [
        f"Of {len(chosen)} pages beside their best source, preferred: {dict(Counter(outcomes))}",
        *(f"{page.title}: {outcome}. {reply.reason}" for (page, _), outcome, reply in lost if outcome != "page"),
    ]


def _entries(key: str) -> Iterable[str]:
    """Each list item, and each table row with its headers."""
    heading, headers = "", ""
    for line, following in zip(lines := key.splitlines(), [*lines[1:], ""], strict=True):
        heading = line.removeprefix("## ") if line.startswith("## ") else heading
        if following.startswith("|--"):
            headers = line
        elif line.startswith("| "):
            yield f"{heading}\n{headers}\n{line}"
        elif line.startswith("- "):
            yield f"{heading}\n{line}"


def _coverage(ask: Ask, pages: Sequence[Page], key: str) -> list[str]:
    subjects = (page for page in pages if page.type not in ("area", "overview"))
    lines = [f"({page.title}) {line[:600]}" for page in subjects for line in page.text.splitlines()[2:]]
    counted = [set(terms(line)) for line in lines]
    spread = Counter(term for own in counted for term in own)

    def best(entry: str, missed: Sequence[str] = ()) -> list[str]:
        """For the whole entry, for each of its clauses, and for each fact that a first look missed."""
        text, found = entry.rpartition("\n")[2], set()
        for clause, count in [
            (text, LINES_PER_ENTRY),
            *((part, LINES_PER_CLAUSE) for part in re.split(r"[;.,] ", text)),
            *((fact, LINES_PER_ENTRY) for fact in missed),
        ]:
            wanted = set(terms(clause))
            scores = [
                sum(log(len(lines) / spread[term]) for term in wanted & own) / len(own or "1") ** 0.2 for own in counted
            ]
            found.update(sorted(range(len(lines)), key=lambda at: -scores[at])[:count])
        return [lines[at] for at in sorted(found)]

    entries = list(_entries(key))
    replies = [Coverage(found=[], missing=[]) for _ in entries]
    for is_first in (True, False):  # the search for lines can miss what the wiki has
        asked = [at for at, reply in enumerate(replies) if is_first or reply.missing]
        prompts = ["\n".join([entries[at], "", "=====", *best(entries[at], replies[at].missing)]) for at in asked]
        for at, reply in zip(asked, ask(COVERAGE, prompts, Coverage), strict=True):
            replies[at] = reply
    found, missing = (sum(len(getattr(reply, name)) for reply in replies) for name in ("found", "missing"))
    return [
        f"Facts on the right page: {found} of {found + missing}",
        *(
            f"{entry.rpartition(chr(10))[2][:80]}: {r.missing}"
            for entry, r in zip(entries, replies, strict=True)
            if r.missing
        ),
    ]


def _staleness(ask: Ask, pages: Sequence[Page], key: str) -> list[str]:
    dated = key.partition("\n## Reasons")[0] + "".join(re.findall(r"(?s)\n## Who\n.*?(?=\n## |\Z)", key))
    groups = (pages[start : start + PAGES_AT_ONCE] for start in range(0, len(pages), PAGES_AT_ONCE))
    prompts = ["\n\n=====\n".join([dated, *(page.text[:12_000] for page in group)]) for group in groups]
    faults = [fault for reply in ask(STALENESS, prompts, Staleness) for fault in reply.faults]
    return [
        f"On {len(pages)} pages, given as current: {dict(Counter(fault.kind for fault in faults)) or 'nothing wrong'}",
        *(f"{fault.page} ({fault.kind}): {fault.statement}" for fault in faults),
    ]


def _support(ask: Ask, pages: Sequence[Page], _: str) -> list[str]:
    def statements(article: Article) -> list[str]:
        lines = (line for line in (*article.lead, *article.body) if any(said.claims for said in line))
        facts = (f"{fact.label}: {fact.value.text}" for fact in article.facts)
        return [*(" | ".join(said.text for said in line) for line in lines), *facts]

    every = [(at, text) for at, page in enumerate(pages) if page.article for text in statements(page.article)]
    by_page = defaultdict(list)
    for at, text in sorted(random.Random(0).sample(every, min(STATEMENTS, len(every)))):
        by_page[at].append(text)
    prompts = [
        "\n\n".join(
            [*pages[at].sources, f"===== Page: {pages[at].title}", *(f"[{n}] {t}" for n, t in enumerate(own, 1))]
        )
        for at, own in by_page.items()
    ]
    replies = zip(by_page.items(), ask(SUPPORT, prompts, Supported), strict=True)
    wrong = [
        f"{pages[at].title}: {own[one.n - 1]} ({one.reason})"
        for (at, own), reply in replies
        for one in reply.statements
        if not one.supported
    ]
    count = sum(map(len, by_page.values()))
    return [f"Supported statements: {count - len(wrong)} of {count}", *wrong]


def _duplicates(ask: Ask, pages: Sequence[Page], _: str) -> list[str]:
    (reply,) = ask(DUPLICATES, ["\n".join(f"{page.title} ({page.type}): {page.summary}" for page in pages)], Duplicates)
    return [
        f"Duplicates: {sum(len(group) - 1 for group in reply.groups)} of {len(pages)} pages",
        *map(str, reply.groups),
    ]


if __name__ == "__main__":
    main()
