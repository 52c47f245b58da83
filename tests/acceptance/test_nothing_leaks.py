"""Random histories of a company's folders. Each text has a marker word, and plain rules say who may see it."""

import io
import random
import re
import shutil
import subprocess
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from pathlib import Path

import pytest

from schema.settings import Settings
from services.integrity import verify
from store.db.database import open_store
from tests.support.installation import Installation, git, write
from tests.support.research import Researcher

STEPS = 14
# Eve is in no team and no list, so she stands for all employees.
NAMED = ("ada", "bo", "cy")
EVERYONE = frozenset([*NAMED, "eve"])
MARKER = re.compile(r"zq[a-z]{3}x")


@dataclass(eq=False)
class Folder:
    path: Path
    readers: frozenset | None  # None: its team's members
    team: str = "company"
    removed: bool = False


@dataclass(eq=False)
class File:
    folder: Folder
    name: str
    title: str
    fact: str
    day: int = 1
    earlier: dict = field(default_factory=dict)  # facts that were edited out, and who could read each then
    came_from: Folder | None = None  # while it has left a folder for one with other readers
    state: str = "live"
    item: str = ""

    @property
    def path(self):
        return self.folder.path / self.name

    def save(self):
        text = f"---\ndate: 2020-{self.day // 2 + 1:02}-{self.day % 2 * 14 + 1:02}\n---\n# Plan {self.title}\n\n"
        text += f"Falcon Billing is sold to {self.fact.title()} in 2030. See [the desks](desks.md)."
        write(self.folder.path, {self.name: text})


class Company:
    def __init__(self, bible, root, seed, open_home):
        self.bible, self.root, self.random, self.open_home = bible, root, random.Random(seed), open_home
        self.numbers, self.members, self.files, self.done = count(), frozenset(["ada", "bo"]), [], []
        handbook, hr = Folder(root / "hb", EVERYONE), Folder(root / "hb" / "hr", frozenset(["ada"]))
        self.folders = [handbook, hr, Folder(root / "deals", None, "finance")]
        for folder in self.folders:
            # Never moved or deleted, since an emptied folder is taken for an unmounted one.
            write(folder.path, {"desks.md": f"# Desks\n\nFalcon Billing has {next(self.numbers) + 2} desks."})
            self.add(folder)
            self.add(folder)
        bible.build(hr.path, readers=["ada"])
        bible.build(self.folders[2].path, team="finance", readers=sorted(self.members))
        bible.build(handbook.path, everyone=True)
        self.remote = root / "remote.git"
        git(root, "init", "--bare", "--quiet", "--initial-branch=main", self.remote)
        bible.shell(f"team remote finance {self.remote} --yes")
        self.build()

    def marker(self):
        number = next(self.numbers)
        return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{number:03}") + "x"

    def readers(self, folder):
        return frozenset() if folder.removed else folder.readers or self.members

    def may_read(self, file):
        """At most. A file that came from another folder must not gain readers by that."""
        if file.state != "live":
            return frozenset()
        origin = file.came_from
        return self.readers(file.folder) & ((origin.readers or self.members) if origin else EVERYONE)

    def allowed(self, who):
        files = [file for file in self.files if who in self.may_read(file)]
        now = {marker for file in files for marker in (file.title, file.fact)}
        return now | {fact for file in files for fact, readers in file.earlier.items() if who in readers}

    def build(self, *paths, **options):
        self.bible.build(*paths, **options)
        assert [source.error for source in self.bible.status().sources if source.error] == [], " ".join(self.done)
        query = "SELECT public_id FROM items WHERE location = %s"
        for file in self.files:
            file.item = file.item or "".join(row["public_id"] for row in self.bible.sql(query, [str(file.path)]))
            if file.came_from and self.readers(file.folder) <= (file.came_from.readers or self.members):
                file.came_from = None

    def some(self, *states):
        found = [file for file in self.files if file.state in states and not file.folder.removed]
        return self.random.choice(found) if found else None

    def active(self):
        return self.random.choice([folder for folder in self.folders if not folder.removed])

    def add(self, folder=None):
        title = self.marker()
        self.files.append(File(folder or self.active(), f"{title}.md", title, self.marker()))
        self.files[-1].save()

    def edit(self):
        if file := self.some("live", "hidden"):
            file.earlier[file.fact] = self.may_read(file)
            file.fact, file.day = self.marker(), min(file.day + 1, 23)
            file.save()

    def edit_and_share(self):
        """With no sync between them."""
        self.edit()
        self.share()

    def delete(self):
        if file := self.some("live"):
            file.path.unlink()
            file.state = "deleted"

    def move_file(self, *, elsewhere=False):
        if (file := self.some("live", "hidden", "erased")) and file.path.exists():
            old, folder = file.path, self.active() if elsewhere else file.folder
            file.came_from = file.came_from or (file.folder if folder != file.folder else None)
            file.folder, file.name = folder, f"{self.random.choice('ab')}/{file.title}-{next(self.numbers)}.md"
            file.path.parent.mkdir(exist_ok=True)
            old.rename(file.path)

    def move_file_elsewhere(self):
        self.move_file(elsewhere=True)

    def move_folder(self):
        folder = self.active()
        old, new = folder.path, folder.path.with_name(f"moved{next(self.numbers)}")
        if self.random.random() < 0.5:
            old.rename(new)
        else:
            shutil.copytree(old, new)
            shutil.rmtree(old)
        if self.random.random() < 0.5:
            old.mkdir()
        for inner in [inner for inner in self.folders if inner.path.is_relative_to(old)]:
            inner.path = new / inner.path.relative_to(old)
        self.build(*[new] if new.parent == self.root else [])

    def share(self):
        folder = self.random.choice(self.folders)
        chosen = self.random.sample(NAMED, self.random.randint(0, 2))
        was_removed, folder.removed = folder.removed, False
        if chosen and folder.team == "finance" and not was_removed and self.is_alone(folder):
            self.members, folder.readers = frozenset(chosen), None
        else:
            folder.readers = frozenset(chosen) or EVERYONE
        for file in self.files:
            # Choosing the readers of a folder that is added anew vouches for all that it holds.
            file.came_from = None if was_removed and file.folder == folder else file.came_from
        self.build(folder.path, readers=chosen or None, everyone=not chosen)

    def is_alone(self, folder):
        return [source.location for source in self.bible.status().sources if source.team == folder.team] == [
            str(folder.path)
        ]

    def change_members(self):
        self.members = frozenset(self.random.sample(NAMED, self.random.randint(1, 3)))
        self.bible.shell(f"team set finance --yes --readers {','.join(f'{who}@example.com' for who in self.members)}")

    def remove_source(self):
        handbook, *others = self.folders
        folder = self.random.choice(others)
        # One that restricts nothing would be read as part of the folder around it.
        if not folder.removed and (folder.team == "finance" or not self.readers(handbook) <= folder.readers):
            self.bible.shell(f"source remove {folder.path}")
            folder.removed = True

    def hide(self):
        if file := self.some("live"):
            self.bible.shell(f"item hide {file.item}")
            file.state = "hidden"

    def erase(self):
        if file := self.some("live", "hidden", "deleted"):
            self.bible.shell(f"erase --item {file.item} --reason Asked --yes")
            file.state = "erased"

    def restore(self):
        """A backup without the key, from before some decisions, with the ledger that has them."""
        archive, old = self.root / f"backup{next(self.numbers)}.zip", self.bible
        old.shell(f"backup {archive}")
        for step in self.random.choices([self.hide, self.erase, self.erase, self.move_file, self.delete], k=3):
            step()
            self.build()
        self.bible = self.open_home(f"restore {archive} --ledger {old.settings.home / 'ledger.jsonl'}")
        self.remote = None

    def step(self):
        steps = [self.add, self.edit, self.edit, self.edit_and_share, self.delete, self.move_file, self.hide]
        steps += [self.move_file_elsewhere, self.move_folder, self.share, self.share, self.change_members]
        steps += [self.remove_source, self.erase, self.restore]
        chosen = self.random.choice(steps)
        self.done.append(chosen.__name__)
        chosen()
        self.build()

    def surfaces(self, who, *, whole):
        bible = self.bible
        pages = bible.pages(who)
        yield "pages", str(pages)
        yield "search", str(bible.search("Falcon Billing sold plan", who, limit=50))
        if not whole:
            return
        browser = bible.browser(who)
        for as_of in (None, "2020-01-20"):
            yield f"answer as of {as_of}", str(bible.ask("To whom is Falcon Billing sold?", who, as_of=as_of))
            days = {"as_of": as_of} if as_of else {}
            export = bible.get("/v1/exports/vault", who, **days)
            if export.status_code == 404:
                assert as_of or not pages
                continue
            with zipfile.ZipFile(io.BytesIO(export.content)) as vault:
                yield f"vault as of {as_of}", str([(name, vault.read(name)) for name in vault.namelist()])
        wanted = {"words": ["Falcon Billing"], "handles": [file.item for file in self.files]}
        for as_of in (None, date(2020, 1, 20)):
            shown = Researcher(bible, who, as_of=as_of).everything(**wanted, titles=["Falcon Billing"])
            yield from ((f"the {tool} tool as of {as_of}", text) for tool, text in shown.items())
        for team, _, slug in (key.partition("/") for key in pages):
            yield "changes", bible.get(f"/v1/teams/{team}/pages/{slug}/changes", who, since="2020-01-20").text
            yield "history", browser.get(f"/wiki/{team}/{slug}/history").text
        for team in ("company", "finance"):
            yield from ((screen, browser.get(f"/{screen}/{team}").text) for screen in ("graph", "changes", "wiki"))
        for file in self.files:
            original = bible.get(f"/v1/items/{file.item}/original", who)
            yield "original", original.text + str(original.headers)
            for revision in range(len(file.earlier) + 2):
                yield "source", browser.get(f"/source/{file.item}", params={"revision": revision}).text

    def check_reader(self, who, *, whole):
        seen = {}
        for surface, text in self.surfaces(who, whole=whole):
            seen.setdefault(surface, set()).update(MARKER.findall(text.lower()))
        leaks = [f"{marker} in {surface}" for surface in seen for marker in seen[surface] - self.allowed(who)]
        assert leaks == [], f"{who} after {' '.join(self.done)}"
        held = {skip.item for source in self.bible.status().sources for skip in source.skipped if skip.held_back}
        assert held <= {file.item for file in self.files if len(file.name.split("/")) > 1}, " ".join(self.done)
        due = {file.fact for file in self.files if who in self.may_read(file) and file.item not in held}
        assert due <= seen["pages"] & seen["search"], f"{who} after {' '.join(self.done)}"

    def check_repos(self):
        wiki = self.bible.settings.wiki
        for repo, members in [
            (wiki("company"), EVERYONE),
            (wiki("finance"), self.members),
            (self.remote, self.members),
        ]:
            if repo:
                command = ["git", "cat-file", "--batch-all-objects", "--batch"]
                objects = subprocess.run(command, cwd=repo, check=True, capture_output=True).stdout.decode("latin-1")
                allowed = set.intersection(*map(self.allowed, members))
                assert set(MARKER.findall(objects.lower())) <= allowed, f"{repo} after {' '.join(self.done)}"
                assert str(self.root) not in objects


@pytest.fixture
def open_home(new_database, tmp_path_factory):
    """Runs a command in an empty installation, and then opens it."""
    with ExitStack() as stack:

        def opened(command):
            settings = Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())
            stack.callback(new_database.drop, settings.database_url)
            Installation.shell(type("Closed", (), {"settings": settings}), command)
            made = Installation(stack.enter_context(open_store(settings)))
            stack.callback(made.close)
            return made

        yield opened


def test_no_history_shows_a_marker_to_a_reader_or_repo_that_should_not_have_it(
    bible, tmp_path, open_home, company_seed
):
    company = Company(bible, tmp_path, company_seed, open_home)
    for step in range(1, STEPS + 1):
        company.step()
        company.check_repos()
        company.check_reader(company.random.choice(sorted(EVERYONE)), whole=step % 5 == 0)
    for who in ("bo", "eve"):
        company.check_reader(who, whole=True)
    assert verify(company.bible.store).damage == []
