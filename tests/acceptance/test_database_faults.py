"""The embedded Postgres is killed, stopped, or left without room, under a real `bible serve`."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import psycopg
import pytest

from schema.progress import SILENT
from schema.settings import Settings
from store.db import embedded
from tests.support.installation import write
from tests.support.live_sources import eventually
from tests.support.processes import BIBLE, running

SERVE = ("serve", "--port", "0")


def shell(home, *arguments):
    environment = os.environ | {"BIBLE_HOME": str(home)}
    return subprocess.run([BIBLE, *arguments], env=environment, capture_output=True, text=True, check=False)


@contextmanager
def served(home, folder):
    settings = Settings(home=home)
    try:
        headers = {"Authorization": f"Bearer {shell(home, 'token', 'create', 'eve@example.com').stdout.strip()}"}
        with (
            running(settings, folder / "log", *SERVE, BIBLE_DATABASE_URL="") as service,
            service.client(headers) as client,
        ):
            yield service, client
    finally:
        embedded.stop(settings)


def postmaster(home):
    return int((home / "postgres" / "postmaster.pid").read_text().split()[0])


@pytest.mark.long
def test_a_server_starts_a_killed_database_again_but_not_one_that_was_stopped(tmp_path):
    home = tmp_path / "home"
    with served(home, tmp_path) as (service, client):
        os.kill(postmaster(home), signal.SIGKILL)
        service.logged("The database answers again.")
        assert client.get("/v1/teams").is_success and client.get("/livez").is_success
        note = {"name": "kiln.md", "text": "# Kiln\n\nThe kiln fires at 900 degrees.", "everyone": True}
        client.post("/v1/documents", json=note).raise_for_status()

        assert embedded.stop(Settings(home=home))
        service.logged("stopped with `bible stop`")
        for probe in (client.get("/livez"), client.get("/healthz"), service.probe("/livez")):
            assert probe.status_code == 503 and "bible stop" in probe.json()["detail"]
        assert not (home / "postgres" / "postmaster.pid").exists()
        assert shell(home, "status").returncode == 0
        eventually(lambda: client.get("/livez").is_success and client.get("/v1/teams").is_success)

        (home / "postgres" / "PG_VERSION").write_text("0\n")
        os.kill(postmaster(home), signal.SIGKILL)
        eventually(lambda: client.get("/livez").status_code == 503)
        assert "could not be started again" in client.get("/livez").json()["detail"]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "none", disk], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(filler):
    with filler.open("ab", buffering=0) as file, suppress(OSError):
        while file.write(bytes(2**20)):
            pass


@pytest.mark.long
def test_a_full_disk_is_named_everywhere_and_making_room_is_all_that_it_takes(small_disk, tmp_path):
    home, filler = small_disk / "home", small_disk / "filler"
    docs = write(tmp_path / "docs", {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."})
    note = {"name": "glaze.md", "text": "Glaze dries overnight.", "everyone": True}
    with served(home, tmp_path) as (service, client):
        fill(filler)
        refused = client.post("/v1/documents", json=note)
        assert (refused.status_code, "disk is full" in refused.json()["detail"]) == (503, True)

        # The next record needs a new file of the write-ahead log, for lack of which Postgres panics.
        with embedded.connect(Settings(home=home), SILENT) as address, pytest.raises(psycopg.OperationalError):
            psycopg.connect(address, autocommit=True).execute(
                "SELECT pg_logical_emit_message(true, '', repeat('x', 90000000))"
            )
        eventually(lambda: fill(filler) or client.get("/healthz").status_code == 503)
        for path, accept in (("/healthz", "*/*"), ("/v1/teams", "*/*"), ("/login/link/unknown", "text/html")):
            reply = client.get(path, headers={"Accept": accept})
            assert (reply.status_code, "disk is full" in reply.text) == (503, True), path
        assert client.get("/livez").is_success
        service.logged("The database has stopped. A disk is full.")
        built, examined = shell(home, "build", docs), shell(home, "doctor")
        assert (built.returncode, "disk is full" in built.stderr) == (1, True)
        assert "The database has stopped, because its disk is full." in examined.stdout

        filler.unlink()
        eventually(lambda: client.post("/v1/documents", json=note).is_success)
        assert "does not answer" not in str(service.lines) + built.stderr + examined.stdout
