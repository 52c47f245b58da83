import json
import os
import re
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import psycopg
import pytest
from huggingface_hub import constants
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from typer.testing import CliRunner

from cli.main import app
from inference.local.inventory import needed
from inference.local.runtime import Network
from parsers.ocr import tesseract_ocr
from schema.api.erasure import Purge
from schema.progress import SILENT
from schema.settings import Settings
from services.doctor import programs
from services.erasure import erasures
from store.db import binaries, encryption
from store.db.database import LEADER, advisory_lock
from store.monitoring import diagnostics
from store.sources import file_passwords
from tests.fakes.llm import llm_server
from tests.support.installation import write
from tests.support.live_sources import connect

SECRET = "zq-never-to-be-printed-0123456789abcdef"


def faults():
    """The warnings and failures, each as `check level: text`."""
    done = CliRunner().invoke(app, ["doctor", "--json"], catch_exceptions=False)
    assert SECRET not in done.output
    findings = json.loads(done.stdout)["findings"]
    assert done.exit_code == any(finding["level"] == "failure" for finding in findings)
    return [
        f"{finding['check']} {finding['level']}: {finding['text']}" for finding in findings if finding["level"] != "ok"
    ]


def assert_named(*patterns):
    found = faults()
    assert len(found) == len(patterns) and all(map(re.match, patterns, found)), found


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


def free_space(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """One that has all it needs, whatever this one has. Returns the only folder on its PATH."""
    for model in needed(Settings()):
        model.provide(Settings().cache, SILENT)
    binaries.postgres_programs(Settings().cache, SILENT)
    script(tmp_path / "bin" / "tesseract", "echo eng osd")
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    for name in [name for name in os.environ if name.startswith("BIBLE_") and name != "BIBLE_CACHE"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BIBLE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    # Loading them is slow, so only the tests that are about that do it.
    monkeypatch.setattr(programs, "Network", lambda *_, **__: SimpleNamespace(run=len))
    free_space(monkeypatch, 10**11)
    return tmp_path / "bin"


@pytest.fixture
def served(bible, monkeypatch):
    """An empty installation with a worker."""
    monkeypatch.setenv("BIBLE_HOME", str(bible.settings.home))
    monkeypatch.setenv("BIBLE_DATABASE_URL", bible.settings.database_url)
    with bible.store.pool.connection() as db, advisory_lock(db, LEADER):
        yield bible


@pytest.fixture
def built(served, tmp_path):
    served.build(write(tmp_path / "docs", {"lunch.md": "# Lunch\n\nLunch is served at 12:30 on Fridays."}))
    return served


def test_a_healthy_home_has_no_fault_and_is_left_as_it_was(built, server, monkeypatch):
    def state():
        files = {path: path.stat().st_mtime_ns for path in built.settings.home.rglob("*")}
        return files, built.sql("SELECT (SELECT count(*) FROM audit) AS audit, (SELECT count(*) FROM spend) AS spend")

    server.respond = lambda _: {"ready": True}
    for name, given in {
        "BIBLE_LLM_MODEL": "writer",
        "BIBLE_JUDGE_MODEL": "judge",
        "BIBLE_EMBEDDING_MODEL": "embedder",
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": SECRET,
        "BIBLE_PUBLIC_URL": "http://127.0.0.1:8000",
    }.items():
        monkeypatch.setenv(name, given)
    monkeypatch.setattr(programs, "Network", Network)
    before = state()
    told = built.shell("doctor")
    assert told.endswith("\n0 failures, 0 warnings.\n") and "A worker runs" in told and SECRET not in told
    assert [request.model for request in server.requests] == ["writer", "judge", "embedder"]
    assert state() == before


def test_a_new_machine_is_told_what_to_fetch_and_nothing_is_made(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("BIBLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    (machine / "tesseract").unlink()
    assert_named(
        *["models warning: .*bible fetch"] * 3, "tesseract warning: .*bible fetch", "database warning: Postgres"
    )
    assert list(tmp_path.iterdir()) == [machine]
    (tmp_path / "cache").touch()
    assert_named(*["models failure: .*cannot be downloaded"] * 3, "tesseract warning", "database failure: Postgres")


def test_a_damaged_model(tmp_path, monkeypatch):
    write(tmp_path / "cache", {model.graph(Settings().cache).name: "half" for model in needed(Settings())})
    monkeypatch.setenv("BIBLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(programs, "Network", Network)
    assert_named(*["models failure: .*does not load"] * 3, "database warning")


@pytest.mark.parametrize(
    ("name", "given", "pattern"),
    [
        ("BIBLE_SECRET_KY", SECRET, "variables warning: BIBLE_SECRET_KY .*Did you mean BIBLE_SECRET_KEY"),
        ("BIBLE_OPENAI_API_KEY", SECRET, "variables warning: .*Did you mean OPENAI_API_KEY"),
        ("BIBLE_COLOUR", "red", "variables warning: .*Unset it"),
        ("BIBLE_LLM_TIMEOUT", SECRET, "settings failure: .*BIBLE_LLM_TIMEOUT"),
        ("BIBLE_PUBLIC_URL", "http://bible.example.com", "address warning: .*no TLS"),
        ("BIBLE_HOME", f"{os.devnull}/home", "home failure: .*BIBLE_HOME"),
        ("BIBLE_OCR_LANGUAGES", "eng+deu", "tesseract failure: .*no language pack for deu"),
        ("BIBLE_DATABASE_URL", SECRET, "database failure: .*not of the form"),
        ("BIBLE_DATABASE_URL", f"postgresql://ada:{SECRET}@%2Fnowhere/x", "database failure: .*does not answer"),
        ("BIBLE_DATABASE_URL", f"host=/nowhere port={SECRET}", "database failure"),
    ],
)
def test_a_bad_variable(monkeypatch, name, given, pattern):
    monkeypatch.setenv(name, given)
    assert_named(pattern)


def test_missing_and_broken_programs(machine, monkeypatch):
    (machine / "git").unlink()
    assert_named("git failure: git is not on PATH")
    script(machine / "git", "echo git version 2.9.5")
    script(machine / "tesseract", "exit 127")
    tesseract_ocr._languages.cache_clear()
    monkeypatch.setenv("BIBLE_PDF_PARSER", "unstructured")
    monkeypatch.setattr("parsers.pdf.unstructured_reader.find_spec", lambda _: None)
    assert_named(
        "git failure: .*2.9.5 is too old", "tesseract failure: .*Reinstall", "converters failure: .*pip install"
    )


@pytest.mark.parametrize(("size", "level"), [(10**9, "warning"), (10**8, "failure")])
def test_a_disk_that_fills(monkeypatch, size, level):
    free_space(monkeypatch, size)
    assert {fault.partition(":")[0] for fault in faults()} == {f"disk {level}"}


def test_a_home_that_others_can_enter_or_that_another_owns(tmp_path, monkeypatch):
    home = write(tmp_path / "home", {"secret.key": SECRET, "wiki/company/.git/HEAD": ""})
    for path, mode in {home: 0o755, home / "wiki": 0o700, home / "secret.key": 0o644}.items():
        path.chmod(mode)
    assert_named(r"home warning: .*chmod go-rwx \S+/secret.key`")
    home.chmod(0o700)
    assert_named()
    monkeypatch.setenv("BIBLE_CACHE", str(Settings().cache))
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert_named("home failure: .*company belongs to another user")


def test_a_model_that_refuses_the_key(server, monkeypatch):
    server.respond = lambda _: llm_server.error(401, "invalid_api_key", f"{SECRET} is wrong")
    for name, given in {"BIBLE_LLM_MODEL": "writer", "OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": SECRET}.items():
        monkeypatch.setenv(name, given)
    assert_named("endpoints failure: .*refused the key.*OPENAI_API_KEY")


def test_the_embedded_database_is_reached_but_never_started(bible):
    data = Settings().home / "postgres"
    data.parent.mkdir(mode=0o700)
    data.mkdir()
    assert_named("database warning: .*not running")
    assert list(data.parent.rglob("*")) == [data]
    data.rmdir()
    data.symlink_to(conninfo_to_dict(bible.settings.database_url)["host"])  # the tests' own, which runs
    assert_named("migrations warning: .*bible migrate")


def test_a_database_that_is_older_or_newer(served):
    served.sql("UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'")
    served.sql("DELETE FROM migrations WHERE number = (SELECT max(number) FROM migrations)")
    for _ in range(2):  # so the first did not migrate it
        assert_named("database failure: pgvector 0.7.4 is too old", "migrations warning: .*lacks 1 migration")
    served.sql("INSERT INTO migrations VALUES (9999)")
    assert_named("database failure", "migrations failure: A newer")


def test_a_server_that_is_unfit(served, monkeypatch):
    unfit = {"major": 13, "is_standby": True, "pgvector_installed": None, "pgvector_available": None}
    real = diagnostics.server_info
    monkeypatch.setattr(diagnostics, "server_info", lambda db: replace(real(db), **unfit))
    assert_named("database warning: Postgres 13", "database failure: .*standby", "database failure: .*no pgvector")


def test_a_database_and_a_role_that_were_made_wrongly(bible, monkeypatch):
    address = bible.settings.database_url
    name = f"{conninfo_to_dict(address)['dbname']}_wrong"
    monkeypatch.setenv("BIBLE_DATABASE_URL", make_conninfo(address, user=name, dbname=name, password=SECRET))
    with psycopg.connect(address, autocommit=True) as admin:
        assert_named("database failure: .*refuses this user")
        admin.execute(f"CREATE ROLE {name} LOGIN CONNECTION LIMIT 5")
        assert_named("database failure: .*not on that server")
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1'")
        assert_named(
            "database failure: .*LATIN1",
            "database failure: .*may not create",
            "database warning: .*CREATE EXTENSION",
            "connections warning: .*5 more connections. Raise the role's CONNECTION LIMIT",
            "migrations warning",
        )
        admin.execute(f"ALTER ROLE {name} CONNECTION LIMIT 0")
        assert_named("database failure: .*no connection left")


def test_originals_in_the_wrong_place(served, tmp_path, monkeypatch):
    monkeypatch.setenv("BIBLE_BLOBS", str(tmp_path / "unmounted" / "blobs"))
    assert_named("originals failure: .*unmounted does not exist")
    (tmp_path / "unmounted").mkdir()
    with monkeypatch.context() as patch:  # root may write anywhere
        real = os.access
        patch.setattr(os, "access", lambda path, mode: "unmounted" not in str(path) and real(path, mode))
        assert_named("originals failure: No original can be stored")
    served.build(write(tmp_path / "docs", {"a.md": "Lunch is at noon."}))
    assert_named("originals failure: .*same BIBLE_BLOBS")


class Bucket(BaseHTTPRequestHandler):
    """An empty one, which answers as `server.replies` says."""

    def answer(self):
        kind = "versioning" if "?versioning" in self.path else self.command
        self.server.asked.append(kind)
        status, body = self.server.replies[kind]
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        return


def test_a_bucket_that_keeps_versions_or_refuses(served, monkeypatch):
    denied, unversioned = (403, "<Error><Code>AccessDenied</Code></Error>"), (200, "<VersioningConfiguration/>")
    with HTTPServer(("127.0.0.1", 0), Bucket) as store:
        store.asked = []
        store.replies = {"GET": (404, "<Error><Code>NoSuchKey</Code></Error>"), "PUT": (200, ""), "DELETE": (204, "")}
        threading.Thread(target=store.serve_forever, args=[0.01], daemon=True).start()
        for name, given in {
            "BLOBS": "s3://originals/bible",
            "S3_URL": f"http://127.0.0.1:{store.server_port}",
            "S3_REGION": "local",
            "S3_ACCESS_KEY": "tester",
            "S3_SECRET_KEY": SECRET,
        }.items():
            monkeypatch.setenv(f"BIBLE_{name}", given)
        try:
            store.replies["versioning"] = (
                200,
                "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>",
            )
            assert_named("originals warning: .*keeps old versions, so")
            assert "PUT" not in store.asked
            store.replies["versioning"] = unversioned
            assert_named()
            assert store.asked[-2:] == ["PUT", "DELETE"]
            store.replies |= {"versioning": denied, "PUT": denied}
            assert_named("originals warning: .*GetBucketVersioning", "originals failure: Cannot store.*AccessDenied")
        finally:
            store.shutdown()


def test_a_key_that_is_not_the_one(served, slack, monkeypatch):
    source = connect(served, "chat", slack.options(), slack.secrets())
    with served.store.pool.connection() as db:
        file_passwords.save(db, served.settings, "test", source.id, [SECRET])
    locked = encryption.encrypt(served.settings, SECRET)
    served.sql("INSERT INTO remotes (team_id, url, secret, pushed) SELECT id, '/wiki.git', %s, '' FROM teams", [locked])
    assert_named()
    monkeypatch.setenv("BIBLE_SECRET_KEY", SECRET)
    assert_named("key failure: .*credentials of chat", "key failure: .*remote of company", "key failure: .*passwords")


def test_no_worker(bible, monkeypatch):
    monkeypatch.setenv("BIBLE_DATABASE_URL", bible.settings.database_url)
    assert_named("worker warning: .*bible worker")


def test_sources_that_are_missing_failing_or_stale(built, tmp_path):
    (tmp_path / "docs").rename(tmp_path / "away")
    assert_named("sources failure: .*docs is missing")
    built.build()
    (tmp_path / "away").rename(tmp_path / "docs")
    assert_named("sources failure: .*failed its last sync.*bible source test docs")
    built.shell("source pause docs")
    assert_named()
    built.shell("source resume docs")
    built.build()
    built.sql("UPDATE syncs SET finished_at = NULL; UPDATE sources SET trusted_until = now()")
    assert_named("sources warning: .*not read in full", "sources warning: .*permissions are out of date")


def test_a_file_that_waits_for_libreoffice(built):
    reason = ".doc files need LibreOffice; install it, or save the file as .docx"
    built.sql("UPDATE items SET failure = %s", [reason])
    assert_named("sources warning: .*1 file in an old format. Install LibreOffice")


def test_an_erasure_that_is_not_finished(built):
    (item,) = built.sql("SELECT public_id FROM items")
    with built.store.pool.connection() as db:
        erasures.purge(db, "test", Purge(item=item["public_id"], reason="asked"))
    assert_named("erasures warning: Erasure 1 is unfinished")
    built.tamper("UPDATE audit SET at = at - interval '2 hours'")
    assert_named("erasures failure: .*after 2 hours")
    built.build()
    assert_named()


def test_pushes_that_fail_or_lag_behind_an_erasure(built):
    built.sql("INSERT INTO remotes (team_id, url, pushed, pushed_at) SELECT id, '/wiki.git', 'abc', now() FROM teams")
    built.sql("UPDATE remotes SET rewritten = 'never'")
    assert_named()
    built.sql("UPDATE teams SET rewritten = '0a1b'")
    assert_named("pushes warning: .*still holds what was erased")
    built.sql(
        "UPDATE remotes SET url = 'git@localhost:wiki', error = %s", [f"https://ada:{SECRET}@localhost/ refuses."]
    )
    assert_named("pushes failure: .*ssh client", "pushes failure: .*https://localhost/ refuses. It still holds")
