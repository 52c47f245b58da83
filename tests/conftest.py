import gc
import itertools
import shutil
import tempfile
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import dict_row

from inference.local.runtime import Network
from schema.progress import SILENT
from schema.settings import Settings, variable
from store.db import binaries, embedded, pool
from store.db.database import open_store
from store.db.migrations import migrate
from tests.fakes.drive.drive_server import DriveServer
from tests.fakes.llm.fake_llm import FakeLlm
from tests.fakes.llm.llm_server import ModelServer
from tests.fakes.slack.slack_server import SlackServer
from tests.support.installation import Installation


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=1, help="random companies for each property test")


def pytest_generate_tests(metafunc):
    if "company_seed" in metafunc.fixturenames:
        seeds = metafunc.config.getoption("seeds")
        # With a model, each case takes much longer.
        metafunc.parametrize("company_seed", range(max(seeds // 2, 1) if "server" in metafunc.fixturenames else seeds))


@pytest.fixture(scope="session", autouse=True)
def _own_environment():
    """Tests must never reach the developer's own installation, or their model."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as home:
        for name in {variable(name) for name in Settings.model_fields} - {"BIBLE_CACHE"}:
            patch.delenv(name, raising=False)
        patch.setenv("BIBLE_HOME", home)
        yield


@pytest.fixture(scope="session", autouse=True)
def _remembering_models():
    """The real embedder and reranker, which need not work out one text twice."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "run", lru_cache(16384)(Network.run))
        yield


@pytest.fixture(scope="session", autouse=True)
def _remembering_plans():
    """On tables this small, planning a query takes far longer than running it with any plan."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(pool.CONNECTION_OPTIONS, "prepare_threshold", 1)
        patch.setattr("psycopg._preparing.PrepareManager.prepared_max", 1000)
        yield


@pytest.fixture(scope="session")
def new_database():
    """Makes migrated, empty databases on one real server, and gives their addresses. Its `drop` deletes one."""
    # Not under tmp_path, whose name may be too long for a socket.
    settings = Settings(home=Path(tempfile.mkdtemp(prefix="bible-")))
    numbers = itertools.count()
    try:
        with embedded.connect(settings, SILENT) as address, psycopg.connect(address, autocommit=True) as admin:
            for setting in ("fsync", "synchronous_commit", "full_page_writes", "autovacuum"):
                admin.execute(f"ALTER SYSTEM SET {setting} = off")
            admin.execute("ALTER SYSTEM SET plan_cache_mode = force_generic_plan")
            admin.execute("SELECT pg_reload_conf()")

            def create(name=None, template="migrated"):
                name = name or f"test_{next(numbers)}"
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
                return make_conninfo(address, host=str(settings.home / "postgres"), dbname=name)

            with psycopg.connect(create("migrated", "template0"), autocommit=True, row_factory=dict_row) as db:
                migrate(db)
            create.drop = lambda url: admin.execute(f"DROP DATABASE {conninfo_to_dict(url)['dbname']} (FORCE)")
            yield create
    finally:
        embedded.stop(settings)
        shutil.rmtree(settings.home)


@pytest.fixture
def install(new_database, tmp_path_factory):
    with ExitStack() as stack:

        def create():
            settings = Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())
            # Files that never reached the disk are far quicker to delete.
            stack.callback(new_database.drop, settings.database_url)
            made = Installation(stack.enter_context(open_store(settings)))
            stack.callback(made.close)
            return made

        yield create


@pytest.fixture
def bible(install):
    return install()


@pytest.fixture
def fake_llm():
    return FakeLlm()


@pytest.fixture
def server(fake_llm, monkeypatch):
    monkeypatch.setattr("inference.llm.client.sleep", lambda _: None)
    with ModelServer(fake_llm) as served:
        yield served


@pytest.fixture
def llm_bible(bible, server):
    """An installation whose model is the fake LLM, behind the real SDK."""
    return bible.using(llm_model="fake-llm", openai_base_url=server.url)


@pytest.fixture
def slack():
    with SlackServer() as served:
        yield served


@pytest.fixture
def google():
    with DriveServer() as served:
        yield served


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture(scope="session")
def tesseract():
    """The real program's path."""
    return binaries.tesseract(Settings().cache, SILENT)


def pytest_collection_finish():
    # The collector would otherwise walk every imported module again and again.
    gc.freeze()
    gc.set_threshold(50_000)
