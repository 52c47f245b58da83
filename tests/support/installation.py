"""Drives one installation in the test's own process, reading it through the real routes."""

import re
import subprocess
from dataclasses import replace
from functools import cached_property

from fastapi.testclient import TestClient
from starlette.routing import Mount, Route
from typer.testing import CliRunner

from answers.retrieve.rankers import load_models
from api.app import create_app
from cli.main import app
from schema.settings import Settings
from services.build import full_build
from services.monitoring import status
from services.people import teams
from services.sources import folders
from store.people import tokens

_ROUTERS = {}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(repo, *arguments):
    return subprocess.run(["git", *arguments], cwd=repo, check=True, capture_output=True, text=True).stdout


class Installation:
    def __init__(self, store):
        self.store, self.settings = store, store.settings
        self._tokens = {}

    def using(self, **settings):
        """The same home and database, as a process with other settings would open them."""
        return Installation(replace(self.store, settings=Settings(**self.settings.model_dump() | settings)))

    @cached_property
    def client(self):
        made = create_app(self.store, load_models(self.store))
        # Routers hold no state, and take longer to prepare than most tests take to run.
        for at, route in enumerate(made.routes):
            if not isinstance(route, Route | Mount):
                made.routes[at] = _ROUTERS.setdefault(at, route)
        return TestClient(made)

    def close(self):
        if "client" in vars(self):
            self.client.app.state.bots.close()

    def build(self, *paths, team=None, readers=None, everyone=False, **options):
        readers = teams.principals(readers and ",".join(f"{name}@example.com" for name in readers), everyone)
        return full_build.build(self.store, "test", paths, team=team, readers=readers, **options)

    def remove(self, path):
        with self.store.building() as db:
            folders.remove(db, "test", folders.find(db, str(path)))
        full_build.compile_now(self.store)

    def status(self):
        with self.store.reading() as db:
            return status.status(self.store, db)

    def sql(self, statement, parameters=None):
        with self.store.writing() as db:
            cursor = db.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def shell(self, line, status=0):
        """What the `bible` command prints, run in this process."""
        environment = {"BIBLE_HOME": str(self.settings.home), "BIBLE_DATABASE_URL": self.settings.database_url}
        done = CliRunner().invoke(app, line, env=environment, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.stdout

    def tamper(self, statement):
        """As a database superuser could, past the triggers."""
        self.sql(f"SET LOCAL session_replication_role = replica; {statement}")

    def headers(self, who):
        """Root is the admin."""
        if who not in self._tokens:
            with self.store.writing() as db:
                address = who if "@" in who else f"{who}@example.com"
                self._tokens[who] = tokens.create(db, "test", address, "admin" if who == "root" else None)
        return {"Authorization": f"Bearer {self._tokens[who]}"}

    def browser(self, who):
        """A client that is signed in to the web app. `submit` posts a form with its CSRF token."""
        client = TestClient(self.client.app, headers={"Accept": "text/html"})
        with self.store.writing() as db:
            address = who if "@" in who else f"{who}@example.com"
            link = tokens.create(db, "test", address, "admin" if who == "root" else None, kind="link")
        csrf = re.search(r'name="csrf" value="(\w+)"', client.post(f"/login/link/{link}").text)[1]
        client.submit = lambda path, /, **fields: client.post(path, data={"csrf": csrf, **fields})
        return client

    def get(self, route, who="eve", **parameters):
        return self.client.get(route, headers=self.headers(who), params=parameters or None)

    def admin(self, method, path, /, who="root", **body):
        return self.client.request(method, f"/v1/admin{path}", headers=self.headers(who), json=body or None)

    def ask(self, question, who="eve", **fields):
        reply = self.client.post("/v1/ask", headers=self.headers(who), json={"question": question, **fields})
        return reply.raise_for_status().json()

    def search(self, query, who="eve", **parameters):
        return self.get("/v1/search", who, q=query, **parameters).raise_for_status().json()["results"]

    def found(self, query, who="eve"):
        return "\n".join(result["text"] for result in self.search(query, who, limit=50))

    def pages(self, who="eve"):
        """Every page that the API gives this person, by team and slug."""
        found = {}
        for team in (listed["name"] for listed in self.get("/v1/teams", who).raise_for_status().json()["teams"]):
            cursor = ""
            while cursor is not None:
                listing = self.get(f"/v1/teams/{team}/pages", who, cursor=cursor, limit=7).raise_for_status().json()
                cursor = listing["next_cursor"]
                for slug in (page["slug"] for page in listing["pages"]):
                    assert f"{team}/{slug}" not in found
                    found[f"{team}/{slug}"] = self.get(f"/v1/teams/{team}/pages/{slug}", who).raise_for_status().json()
        return found

    def areas(self, who="eve"):
        """Every area that this person can reach from a front page, by team and id."""
        found = {}
        for team in (listed["name"] for listed in self.get("/v1/teams", who).raise_for_status().json()["teams"]):
            areas, waiting = found.setdefault(team, {}), [""]
            for area in waiting:
                areas[area] = self.get(f"/v1/teams/{team}/areas", who, area=area).raise_for_status().json()
                entries = (entry for section in areas[area]["sections"] for entry in section["entries"])
                waiting += [entry["area"] for entry in entries if entry["area"]]
                waiting += [above["id"] for above in areas[area]["breadcrumbs"] if above["id"] not in waiting]
        return found

    def files(self, *, log=True):
        """Every file of every repo, by its path below wiki/."""
        root = self.settings.home / "wiki"
        paths = (path for path in sorted(root.rglob("*.md")) if log or path.name != "log.md")
        return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}

    def page(self, slug, team="company"):
        return self.files()[f"{team}/pages/{slug}.md"]

    def slugs(self, team="company", *, people=False):
        """Nearly any chat makes pages for its people and channels, so those are left out unless they are asked for."""
        found = {path.stem for path in self.settings.wiki(team).glob("pages/*.md")}
        return {slug for slug in found if people or not re.search(r"--(person|channel|questions)\b", slug)}

    def commits(self, team="company"):
        return git(self.settings.wiki(team), "rev-list", "HEAD").split()
