"""`serve` and `worker` as real processes: their log, their probes, and how they end."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from schema.settings import Settings
from store.db import session
from tests.fakes.llm.llm_server import error
from tests.support.installation import write
from tests.support.live_sources import eventually
from tests.support.processes import running

LEAVE = {"zqfile.md": "# Zqtitle leave\n\nZqstaff get 20 days of zqleave."}
QUESTION = {"question": "How many days of zqleave do zqstaff get?"}
SERVE = ("serve", "--port", "0")
REFUSE = """CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE EXCEPTION 'zqrefused %', NEW USING DETAIL = NEW::text, ERRCODE = '23514'; END $$;
    CREATE TRIGGER refuse BEFORE INSERT ON pages FOR EACH ROW EXECUTE FUNCTION refuse();
    CREATE TRIGGER refuse BEFORE INSERT ON audit FOR EACH ROW EXECUTE FUNCTION refuse()"""
NOISE = """
import logging, os, signal, sys, threading, warnings
def noise():
    word = "zq" + "noise"
    os.write(2, word.encode())
    print(word, file=sys.stderr)
    warnings.warn(word)
    logging.getLogger("botocore").error(f"It holds {word}", exc_info=KeyError(word))
    logging.getLogger("jobs").error("It holds %s", word)
    raise ZeroDivisionError(word)
signal.signal(signal.SIGUSR1, lambda *_: threading.Thread(target=noise).start())
"""


@pytest.fixture
def docs(bible, tmp_path):
    bible.build(folder := write(tmp_path / "zqfolder", LEAVE))
    return folder


@contextmanager
def outage(bible):
    """To its clients, as a restart: every connection is cut, and none is accepted for a while."""
    name = conninfo_to_dict(bible.store.address)["dbname"]
    with psycopg.connect(bible.store.address, dbname="postgres", autocommit=True) as db:
        db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
        try:
            yield
        finally:
            db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_whatever_fails_the_log_is_json_without_content_or_secrets(bible, docs, server, tmp_path):
    server.respond = lambda request: error(401, message=f"zqserver cannot take {request.body}")
    variables = {"BIBLE_LLM_MODEL": "m", "OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "zqkey"}
    variables |= {"BIBLE_DATABASE_URL": make_conninfo(bible.store.address, password="zqpassword")}
    headers, log = bible.headers("zqperson"), tmp_path / "log"
    with (
        running(bible.settings, log, *SERVE, first=NOISE, BIBLE_SYNC_SECONDS="0.2", **variables) as service,
        service.client(headers) as client,
    ):
        answer = client.post("/v1/ask", json=QUESTION, headers={"X-Request-ID": "a1" * 16})
        assert answer.json()["notices"][0]["kind"] == "model_failed"
        assert service.logged("the model gave no answer")["request"] == "a1" * 16
        client.get("/v1/teams/zqteam/pages/zqslug?cursor=zqcursor", headers={"X-Request-ID": "zqid"})
        client.get("/v1/teams", headers={"Authorization": "Bearer zqtoken"})
        client.get("/login/link/zqlink")
        client.request("ZQMETHOD", "/zqpath")
        assert client.get("/healthz").is_success and client.get("/livez").is_success
        next(bible.settings.home.glob("blobs/*/*")).unlink()
        assert client.get(f"/v1/items/{answer.json()['citations'][0]['source']['id']}/original").status_code == 503

        bible.sql(REFUSE)
        identifier = client.get("/v1/search", params={"q": "zqquery"}).headers["x-request-id"]
        assert service.logged(identifier)["errors"][0]["code"] == "23514"
        write(docs, {"zqnew.md": "# Zqkiln\n\nThe zqkiln fires at 900 degrees."})
        failure = service.logged("A job failed")
        assert failure["errors"][0]["type"] == "CheckViolation"
        assert service.metrics()[f"bible_job_failures_total {failure['job']}"] >= 1
        docs.rename(tmp_path / "zqmoved")
        assert service.logged("The sync of")["source"] == 1
        service.process.send_signal(signal.SIGUSR1)
        for words in ("bytes to stderr", "UserWarning", "botocore", "ZeroDivisionError"):
            service.logged(words)
        scraped = service.probe("/metrics").text
        assert service.end() == 0
    assert "zq" not in (log.read_text() + scraped).lower() and headers["Authorization"][7:] not in log.read_text()
    assert [(line["method"], line["route"], line["status"]) for line in service.lines if "ms" in line] == [
        ("POST", "/v1/ask", 200),
        ("GET", "/v1/teams/{team}/pages/{slug}", 404),
        ("GET", "/v1/teams", 401),
        ("GET", "/login/link/{token}", 403),
        ("other", "unmatched", 404),
        ("GET", "/v1/items/{item}/original", 503),
        ("GET", "/v1/search", 500),
    ]


@pytest.mark.long
def test_it_outlasts_an_outage_and_gives_way_to_a_newer_version(bible, docs, tmp_path):
    with running(bible.settings, tmp_path / "log", *SERVE) as service, service.client(bible.headers("eve")) as client:
        eventually(lambda: bible.status().scheduled)
        with outage(bible):
            for reply in (client.get("/v1/teams"), client.get("/healthz")):
                assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")
            assert client.get("/livez").is_success and service.probe("/livez").is_success
            assert service.metrics()["bible_database_up"] == 0
        eventually(lambda: client.get("/v1/teams").is_success and service.probe("/healthz").is_success)
        write(docs, {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."})
        eventually(lambda: "kiln" in bible.slugs())

        bible.sql("INSERT INTO migrations VALUES (9999)")
        service.logged("A newer Company Bible")
        for reply in (client.get("/v1/teams"), client.get("/healthz"), service.probe("/healthz")):
            assert reply.status_code == 503 and "Upgrade it" in reply.json()["detail"]
        eventually(lambda: not bible.status().scheduled)
        assert service.probe("/livez").is_success and service.metrics()["bible_outdated"] == 1
        assert service.end() == 0


@pytest.mark.long
def test_at_sigterm_a_request_finishes_and_one_that_hangs_is_cut_off(bible, docs, server, tmp_path):
    arrived, release = threading.Semaphore(0), threading.Event()

    def respond(request):
        arrived.release()
        (server.closing if "forever" in str(request.body) else release).wait()
        return error(401)

    server.respond = respond
    brief = "from cli.service import lifetime; lifetime.GRACE_SECONDS, lifetime.EXIT_SECONDS = 3, 1"
    variables = {"BIBLE_LLM_MODEL": "m", "OPENAI_BASE_URL": server.url}
    with (
        running(bible.settings, tmp_path / "log", *SERVE, "--no-worker", first=brief, **variables) as service,
        service.client(bible.headers("eve")) as client,
        ThreadPoolExecutor() as threads,
    ):
        asked = [
            threads.submit(client.post, "/v1/ask", json={"question": f"Zqleave {end}?"}) for end in ("days", "forever")
        ]
        assert arrived.acquire(timeout=60) and arrived.acquire(timeout=60)
        service.process.terminate()
        service.logged("Stopping")
        assert service.probe("/healthz").json()["detail"] == "It is stopping."
        release.set()
        assert [future.result().status_code for future in asked] == [200, 503]
        assert service.process.wait(60) == 0
        service.logged("did not end in time")


def test_while_it_starts_it_is_alive_but_unready_and_ends_at_sigterm(bible, tmp_path):
    with bible.store.writing() as db, running(bible.settings, tmp_path / "log", "worker") as service:
        session.lock_transaction(db, "migrate")
        eventually(lambda: bible.sql("SELECT pid FROM pg_locks WHERE NOT granted"))
        assert service.probe("/livez").is_success and service.probe("/healthz").json()["detail"] == "It is starting."
        assert service.probe("/v1/teams").status_code == 404
        assert service.end() == 0


def test_a_worker_whose_loop_has_died_is_not_alive(bible, tmp_path):
    fatal = "import signal, jobs.worker as w; signal.signal(signal.SIGUSR1, lambda *_: setattr(w, 'time', None))"
    with running(bible.settings, tmp_path / "log", "worker", first=fatal) as service:
        eventually(lambda: service.probe("/healthz").is_success)
        service.process.send_signal(signal.SIGUSR1)
        service.logged("An error was not caught")
        assert [service.probe(path).status_code for path in ("/livez", "/healthz")] == [503, 503]
        assert service.end() == 0


def test_a_failure_to_start_names_its_cause_but_no_password(tmp_path):
    # The driver takes the password's end for part of the port, which it refuses before it connects to anything.
    settings = Settings(home=tmp_path / "home", database_url="postgresql://bible:zqone@127.0.0.1:zqtwo@127.0.0.1/db")
    with running(settings, tmp_path / "log", "worker") as service:
        assert service.process.wait(60) == 1
    assert "check BIBLE_DATABASE_URL" in service.lines[-1]["message"] and "zq" not in json.dumps(service.lines)
