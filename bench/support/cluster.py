"""Real API and worker processes around one Postgres, with a supervisor that restarts any that exits."""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from bench.support.homes import BIBLE, environment, temporary_home
from schema.progress import SILENT
from schema.settings import Settings
from store.db import embedded


class Cluster:
    """The workers share a home, as they would a volume. Each API process has its own."""

    def __init__(self, database: Path, settings: Mapping[str, str], apis: int, workers: int) -> None:
        self.database, self.home = database, database.with_name("workers")
        self.url = make_conninfo(host=str(database / "postgres"), user=embedded.ROLE, dbname="postgres")
        self._settings = {"BIBLE_DATABASE_URL": self.url, "BIBLE_SECRET_KEY": "k" * 32, **settings}
        ports = [_free_port() for _ in range(apis)]
        self.apis = [f"http://127.0.0.1:{port}" for port in ports]
        self._commands = {f"api{n}": ["serve", "--no-worker", "--port", str(port)] for n, port in enumerate(ports)}
        self._commands |= {f"worker{n}": ["worker"] for n in range(workers)}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.starts = dict.fromkeys(self._commands, 0)

    def start_database(self) -> None:
        with embedded.connect(Settings(home=self.database), SILENT):
            pass

    def kill_database(self) -> None:
        """Kills this cluster's Postgres and its child processes, as a crash would."""
        server = (self.database / "postgres" / "postmaster.pid").read_text().split()[0]
        for pid in (server, *Path(f"/proc/{server}/task/{server}/children").read_text().split()):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)

    def sql(self, statement: str, *parameters: object) -> list[tuple[Any, ...]] | None:
        """Returns the rows, or None while the database is down."""
        try:
            with psycopg.connect(self.url, autocommit=True, connect_timeout=5) as db:
                return db.execute(statement, parameters or None).fetchall()
        except psycopg.OperationalError:
            return None

    def bible(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([BIBLE, *arguments], env=self._environment("shell"), capture_output=True, text=True)

    def log(self) -> str:
        return self.database.with_name("log").read_text(errors="replace")

    @contextmanager
    def running(self) -> Iterator[None]:
        stopping = threading.Event()

        def supervise() -> None:
            while not stopping.wait(0.2):
                for name in self._commands:
                    if name not in self.processes or self.processes[name].poll() is not None:
                        self._start(name)

        (thread := threading.Thread(target=supervise)).start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()
            for process in self.processes.values():
                process.terminate()
            for process in self.processes.values():
                process.wait()

    def _start(self, name: str) -> None:
        with self.database.with_name("log").open("ab") as log:
            command, given = [BIBLE, *self._commands[name]], self._environment(name)
            self.processes[name] = subprocess.Popen(command, env=given, stdout=log, stderr=log, start_new_session=True)
        self.starts[name] += 1

    def _environment(self, name: str) -> dict[str, str]:
        home = self.home.with_name(name) if name.startswith("api") else self.home
        return environment(home) | self._settings | {"PGAPPNAME": name}


@contextmanager
def cluster(settings: Mapping[str, str], *, apis: int, workers: int) -> Iterator[Cluster]:
    with temporary_home() as database:
        database.mkdir()
        made = Cluster(database, settings, apis, workers)
        made.start_database()
        yield made


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
