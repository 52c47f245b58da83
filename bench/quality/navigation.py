"""Follows a wiki's links from its front page, in git and in the web app: python -m bench.quality.navigation FOLDER...

Each folder is built into a wiki of its own. A number stands for a flat folder of that many documents. The run fails if
a page is more than three clicks away, or a list on the way has more than 40 entries.
"""

import posixpath
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Set
from pathlib import Path
from urllib.parse import unquote, urljoin

from bs4 import BeautifulSoup, Tag
from fastapi.testclient import TestClient
from markdown_it import MarkdownIt
from wordfreq import top_n_list

from answers.retrieve.rankers import load_models
from api.app import create_app
from bench.speed.edits import build_unembedded
from bench.support.homes import temporary_home
from schema.settings import Settings
from store.db.database import Store, open_store
from store.people import tokens

MAX_CLICKS, MAX_ENTRIES = 3, 40


def longest_list(screen: Tag) -> int:
    return max((len(one.find_all("li", recursive=False)) for one in screen.select("ul, ol")), default=0)


def walk(name: str, front: str, pages: Set[str], links: Callable[[str], tuple[Iterable[str], int]]) -> bool:
    """Opens a page only if the areas alone do not lead to all pages."""
    clicks, longest, waiting, opened = {front: 0}, 0, [front], 0
    while waiting and not clicks.keys() >= pages:
        waiting.remove(place := min(waiting, key=lambda place: (place in pages, clicks[place])))
        targets, size = links(place)
        if place not in pages:
            longest, opened = max(longest, size), opened + 1
        for target in targets:
            if clicks[place] + 1 < clicks.get(target, sys.maxsize):
                clicks[target] = clicks[place] + 1
                waiting.append(target)
    counts = Counter(clicks.get(page, sys.maxsize) for page in pages)
    shown = ", ".join(f"{counts[n]} at {n if n < sys.maxsize else 'no number of clicks'}" for n in sorted(counts))
    print(f"  {name}: {len(pages)} pages: {shown}. The longest list of {opened} screens has {longest} entries.")
    return max(counts) <= MAX_CLICKS and longest <= MAX_ENTRIES


def in_git(repo: Path, slugs: Set[str]) -> bool:
    def links(file: str) -> tuple[list[str], int]:
        screen = BeautifulSoup(MarkdownIt().render((repo / file).read_text(encoding="utf-8")), "lxml")
        targets = (posixpath.normpath(f"{file}/../{unquote(str(link['href']))}") for link in screen.select("a[href]"))
        return [t for t in targets if t.startswith(("index", "pages/")) and t.endswith(".md")], longest_list(screen)

    return walk("Git", "index.md", {f"pages/{slug}.md" for slug in slugs}, links)


def in_web_app(client: TestClient, team: str, slugs: Set[str]) -> bool:
    front, seconds = f"/wiki/{team}", dict[str, float]()

    def links(place: str) -> tuple[list[str], int]:
        began = time.monotonic()
        screen = BeautifulSoup(client.get(place).raise_for_status().text, "lxml")
        seconds[place] = time.monotonic() - began
        targets = (unquote(urljoin(place, str(link["href"]))) for link in screen.select("main a[href]"))
        return [t for t in targets if t in pages or t.startswith(f"{front}?area=")], longest_list(screen)

    pages = {f"{front}/{slug}" for slug in slugs}
    links(front)  # the first request also loads the templates
    passed = walk("Web app", front, pages, links)
    areas = [took for place, took in seconds.items() if place not in pages]
    sample = random.Random(0).sample(sorted(pages), min(len(pages), 20))
    for page in sample:
        links(page)
    print(
        f"  Front page {seconds[front]:.2f} s; areas {statistics.median(areas):.2f} s, at most {max(areas):.2f} s; "
        f"pages {statistics.median(seconds[page] for page in sample):.2f} s."
    )
    return passed


def check(store: Store, repo: Path) -> bool:
    client = TestClient(create_app(store, load_models(store)), headers={"Accept": "text/html"})
    with store.writing() as db:
        link = tokens.create(db, "bench", "reader@example.com", None, kind="link")
    client.post(f"/login/link/{link}").raise_for_status()
    # A long document's later parts belong to its page.
    slugs = {file.stem for file in repo.glob("pages/*.md") if "--part--" not in file.stem}
    return all([in_git(repo, slugs), in_web_app(client, repo.name, slugs)])


def flat_folder(folder: Path, size: int) -> Path:
    draw, words = random.Random(0), top_n_list("en", 4000)[200:]
    folder.mkdir()
    for at in range(size):
        # A few words recur in titles, as in any company, and most do not.
        title = " ".join([*draw.sample(words, 2), draw.choice(words[: draw.choice([12, len(words)])])]).capitalize()
        (folder / f"{at}.md").write_text(f"# {title}\n\nThis is note number {at}.\n", encoding="utf-8")
    return folder


def main(arguments: list[str]) -> None:
    passed = []
    for argument in arguments:
        print(argument)
        with temporary_home() as home:
            folder = flat_folder(home.parent / "documents", int(argument)) if argument.isdigit() else Path(argument)
            with open_store(Settings(home=home, database_url=None)) as store:
                passed.append(check(store, build_unembedded(store, folder)))
    if not all(passed):
        sys.exit("A page is too far from the front page, or a list is too long.")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
