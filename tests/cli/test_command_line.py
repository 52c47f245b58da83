"""The `bible` command as a user runs it, each home with an embedded database of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.support.installation import git, write
from tests.support.processes import BIBLE, announced

ROOT = Path(__file__).parents[2]


def run(home, *arguments, status=0):
    environment = {**os.environ, "BIBLE_HOME": str(home)}
    done = subprocess.run(
        [BIBLE, *arguments], env=environment, cwd=home.parent, capture_output=True, text=True, input=""
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def serving(home, command):
    """The server's client, and what it printed before it was ready."""
    environment = {**os.environ, "BIBLE_HOME": str(home)}
    with subprocess.Popen(
        [BIBLE, command, "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address, printed = announced(server)
            with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client, printed
        finally:
            server.terminate()


@pytest.fixture
def home(tmp_path):
    # Longer than a socket's name may be, and awkward in a shell.
    home = tmp_path / ("a 'home', " + "x" * 100 if sys.platform == "linux" else "h")
    yield home
    run(home, "stop")


@pytest.mark.long
def test_from_a_first_build_to_removing_the_source(home, tmp_path):
    docs = write(tmp_path / "my docs", {"leave.md": "# Leave\n\nStaff get 20 days of leave.", "bad.pdf": b"no"})
    first = run(home, "build", "my docs", "--team", "HR", "--readers", "Ada@example.com")
    assert "Starting the database in the background" in first.stderr
    for expected in ("added 2 files", "Skipped bad.pdf", "Readable by ada@example.com", "source remove 'my docs'"):
        assert expected in first.stdout
    assert str(home / "wiki" / "hr") in first.stdout

    write(docs, {"leave.md": "# Leave\n\nStaff get 22 days of leave."})
    assert "changed 1 file" in run(home, "build").stdout

    token = run(home, "token", "create", "ada@example.com", "--role", "admin").stdout
    assert re.fullmatch(r"\S+\n", token)
    question = "How many days of leave do staff get?"
    with serving(home, "serve") as (client, _):
        client.headers["Authorization"] = f"Bearer {token.strip()}"
        assert client.get("/healthz").status_code == 200
        write(docs, {"leave.md": "# Leave\n\nStaff get 25 days of leave."})
        run(home, "build")  # either it or the server reads the change
        served = client.post("/v1/ask", json={"question": question}).json()
        assert "25 days" in served["answer"]
        printed = json.loads(run(home, "ask", question, "--as", "ada@example.com", "--json").stdout)
        assert printed | {"id": served["id"]} == served
    assert json.loads(run(home, "search", "leave", "--json").stdout)["results"] == []

    assert "Stopped" in run(home, "stop").stdout
    assert json.loads(run(home, "status", "--json").stdout)["sources"][0]["skipped"][0]["path"] == "bad.pdf"
    assert "No damage" in run(home, "verify").stdout
    erasing = ("erase", "--item", served["citations"][0]["source"]["id"], "--reason", "Asked for")
    assert "add --yes" in run(home, *erasing, status=1).stderr
    assert re.search(r"Repo hr: \d commits? rewritten", run(home, *erasing, "--yes").stdout)
    shutil.rmtree(docs)
    assert "mount it" in run(home, "build", status=1).stderr
    assert "removed 1 file" in run(home, "source", "remove", "my docs").stdout
    assert "No sources" in run(home, "source", "list").stdout
    assert "days of leave" not in git(home / "wiki" / "hr", "log", "--all", "--patch")
    next(home.glob("blobs/*/*")).unlink()
    assert "Damaged" in run(home, "verify", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["build", "absent"], "No such file"),
        (["build", ".", "--team", "../x", "--everyone"], "cannot name a team"),
        (["build", ".", "--readers", "ada"], "not an email address"),
        (["build", ".", "--readers", ""], "names nobody"),
        (["build", ".", "--readers", "a@example.com", "--everyone"], "not both"),
        (["build", "--everyone"], "apply to a PATH"),
        (["ask", " "], "question"),
        (["token", "create", "a@example.com", "--role", "king"], "king"),
    ],
)
@pytest.mark.long
def test_a_bad_path_or_option_exits_2_before_anything_is_made(tmp_path, arguments, cause):
    assert cause in run(tmp_path / "home", *arguments, status=2).stderr
    assert not (tmp_path / "home").exists()


def test_the_demo_answers_serves_and_leaves_nothing_running(home):
    with serving(home, "demo") as (client, printed):
        assert "The daily meal allowance is $55" in printed
        client.headers["Authorization"] = re.search(r"Bearer [\w-]+", printed)[0]
        assert client.get("/v1/teams").json() == {"teams": [{"name": "company"}, {"name": "engineering"}]}
        assert "Sources disagree" in client.get("/v1/teams/company/pages/remote-work-policy").json()["markdown"]
    assert not (home / "postgres").exists()
    assert "No embedded database" in run(home / "demo" / "home", "stop").stdout


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = set(wheel.namelist())
    packages = [path.parent for path in ROOT.glob("*/__init__.py") if path.parent.name not in ("tests", "bench")]
    files = (path for package in packages for path in package.rglob("*.*") if path.suffix != ".pyc")
    assert {path.relative_to(ROOT).as_posix() for path in files} <= shipped


@pytest.mark.long
def test_with_a_model_from_the_estimate_to_an_edited_schema(home, tmp_path, server, monkeypatch):
    settings = {"BIBLE_LLM_MODEL": "fake-llm", "BIBLE_LLM_PRICE_IN": "2", "BIBLE_LLM_PRICE_OUT": "8"}
    for name, value in (settings | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "zq-key"}).items():
        monkeypatch.setenv(name, value)
    write(tmp_path / "docs", {"leave.md": "---\ndate: 2026-01-05\n---\n# Leave\n\nStaff get 20 days of leave."})
    estimated = run(home, "build", "docs", "--dry-run")
    assert server.url.split("/")[2] in estimated.stderr and "zq-key" not in estimated.stderr
    assert "Estimated cost: 0.0" in estimated.stdout and server.requests == []

    assert "Spent today: " in run(home, "build", "docs").stdout
    asked = run(home, "ask", "How many days of leave do staff get?").stdout
    assert asked.startswith("Staff get 20 days of leave. [1]") and server.requests[-2].shape == "Step"
    slug = re.search(r"company/(\S+),", run(home, "save", asked.split()[-1], "--title", "Days off").stdout)[1]
    assert "20 days" in run(home, "page", slug).stdout
    assert "Added: Staff get 20 days" in run(home, "page", "leave", "--since", "2025-12-31").stdout
    assert "not a date" in run(home, "page", "leave", "--as-of", "March", status=2).stderr

    run(home, "schema", "export", "mine")
    write(tmp_path / "mine", {"AGENTS.md": "Keep only figures.\n"})
    server.requests.clear()
    priced = run(home, "schema", "apply", "mine").stdout
    assert "to read: 1," in priced and "add --yes" in priced and server.requests == []
    run(home, "schema", "apply", "mine", "--yes")
    assert "Keep only figures." in server.requests[0].system
    assert (home / "wiki" / "company" / "AGENTS.md").read_text() == "Keep only figures.\n"


def test_help_loads_no_heavy_library():
    code = "import sys, cli.main; cli.main.app(['--help'], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stderr
    packages = {name.partition(".")[0] for name in loaded.split() if not name.startswith("_")}
    light = {"cli", "schema", "text", "typer", "annotated_doc", "shellingham", "typing_extensions", "sitecustomize"}
    assert packages - sys.stdlib_module_names <= light
