"""Behind a real PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict
from typer.testing import CliRunner

from cli.main import app
from schema.errors import UsageError
from schema.settings import Settings
from services.build import full_build
from store.db.database import BUILD, BusyError, advisory_lock, open_store
from store.db.pool import CONNECTION_OPTIONS
from tests.support.installation import Installation, write
from tests.support.live_sources import eventually

CHANGED = "SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('TimeZone', 'application_name')"


@pytest.fixture(autouse=True)
def _unprepared(monkeypatch):
    """As outside the tests. A pooler would give one client's prepared statements to another."""
    monkeypatch.setitem(CONNECTION_OPTIONS, "prepare_threshold", None)


@contextmanager
def pgbouncer(bible, **options):
    """Yields the address of the installation's database behind it."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("there is no PgBouncer on PATH")
    database = conninfo_to_dict(bible.settings.database_url)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        # Under root it must run as Postgres's user, who reaches the socket only through an open folder.
        handle = os.open(database["host"], os.O_RDONLY)
        stack.callback(os.close, handle)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        options |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"}
        lines = ["[databases]", f"wiki = host=/proc/self/fd/{handle} dbname={database['dbname']} user=bible"]
        write(folder, {"ini": "\n".join([*lines, "[pgbouncer]", *(f"{k} = {v}" for k, v in options.items()), ""])})
        user = "nobody" if os.geteuid() == 0 else None
        process = stack.enter_context(subprocess.Popen([program, "-q", folder / "ini"], user=user, pass_fds=[handle]))
        stack.callback(process.kill)
        address = f"postgresql://bible@127.0.0.1:{port}/wiki"

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(address):
                return True

        eventually(answers)
        yield address


def doctor(bible, address):
    environment = {"BIBLE_HOME": str(bible.settings.home), "BIBLE_DATABASE_URL": address}
    return CliRunner().invoke(app, ["doctor"], env=environment, catch_exceptions=False)


def changed_settings(address, sessions):
    """In each of so many sessions, which are all held at once."""
    with ExitStack() as stack:
        held = [stack.enter_context(psycopg.connect(address)) for _ in range(sessions)]
        return [name for db in held for name in db.execute(CHANGED).fetchall()]


@pytest.mark.parametrize(
    ("options", "sessions"),
    [
        ({"pool_mode": "transaction"}, 3),
        ({"pool_mode": "transaction", "server_round_robin": 1}, 2),
        ({"pool_mode": "transaction", "default_pool_size": 1}, 1),
        ({"pool_mode": "statement"}, 0),
    ],
)
def test_a_pooler_that_shares_sessions_is_refused_and_left_as_it_was(bible, options, sessions):
    with pgbouncer(bible, **options) as address:
        changed_settings(address, sessions)  # so that it has several to choose from
        refusal = pytest.raises(UsageError, match=r"pooler in transaction .* pool_mode = session")
        with refusal, open_store(Settings(home=bible.settings.home, database_url=address)):
            pass
        examined = doctor(bible, address)
        assert examined.exit_code == 1 and "pooler in transaction" in examined.stdout
        assert changed_settings(address, sessions) == []


def test_session_mode_works_and_doctor_and_a_dry_run_leave_its_sessions_as_they_were(bible, tmp_path):
    docs = write(tmp_path, {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."})
    with pgbouncer(bible, pool_mode="session", server_reset_query="") as address:
        assert "has every migration" in doctor(bible, address).stdout
        assert changed_settings(address, 3) == []
        with open_store(Settings(home=bible.settings.home, database_url=address)) as store:
            assert full_build.dry_run_build(store, [docs])[0]["added", "file"] == 1
            Installation(store).build(docs)
            with (
                store.building(),
                store.pool.connection() as other,
                pytest.raises(BusyError),
                advisory_lock(other, BUILD),
            ):
                pass
    assert bible.slugs() == {"kiln"}
