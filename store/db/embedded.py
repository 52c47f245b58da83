"""The embedded Postgres: one background server per home, on a socket inside its data directory."""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from filelock import FileLock
from psycopg.conninfo import make_conninfo

from schema.errors import BibleError
from schema.logs import Public
from schema.progress import Progress
from schema.settings import Settings
from store.db.binaries import postgres_programs

ROLE = "bible"
TIMEOUT_SECONDS = 120
# Postgres cannot go on without room for its next file of write-ahead log, which takes 16 MB.
MIN_FREE = 17 * 2**20
# Left in the data directory by `bible stop`, so that a running server can tell that from a crash.
STOPPED = "bible.stopped"
# Megabytes: an eighth of the memory, within bounds. Only as much is taken as the data fills.
BUFFERS = min(max(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 8 >> 20, 128), 2048)
OPTIONS = ["listen_addresses=", "unix_socket_permissions=0700", "port=5432", f"shared_buffers={BUFFERS}MB"]
# Failed statements would put source text in the log.
OPTIONS += ["log_min_error_statement=panic", "log_error_verbosity=terse"]


@contextmanager
def connect(settings: Settings, progress: Progress) -> Iterator[str]:
    """Starts the server unless it is running, and gives its address. The server outlives this process."""
    data = settings.home / "postgres"
    with FileLock(settings.home / "postgres.lock"):
        if not data.exists():
            _create(data, postgres_programs(settings.cache, progress))
    with address_of(settings) as address:
        with FileLock(settings.home / "postgres.lock"):
            _ensure_running(settings, data, address, progress)
        yield address


@contextmanager
def address_of(settings: Settings) -> Iterator[str]:
    """The server's address, whether it runs or not. It is valid only in this process, and inside this block."""
    data = settings.home / "postgres"
    with _opened(data) as handle:
        yield make_conninfo(host=_short_path(data, handle), port=5432, user=ROLE, dbname="postgres")


class StoppedError(BibleError):
    """An admin has stopped the database."""


def restart(settings: Settings, address: str, progress: Progress) -> None:
    """Restarts the server for a process that already has its address, unless `bible stop` stopped it."""
    data = settings.home / "postgres"
    with FileLock(settings.home / "postgres.lock"):
        if (data / STOPPED).exists():
            raise StoppedError
        _ensure_running(settings, data, address, progress)


def check_disk_space(settings: Settings) -> None:
    """Raises DiskFull if the embedded database has no space. Call it after a failure, which it could not log."""
    if settings.database_url:
        return
    data = settings.home / "postgres"
    try:
        disk = os.statvfs(data if data.exists() else settings.home)
    except OSError:
        return
    if disk.f_bavail * disk.f_frsize < MIN_FREE or (disk.f_files and not disk.f_favail):
        raise psycopg.errors.DiskFull(f"The database has no room in {data}.")


def stop(settings: Settings) -> bool:
    """Stops the server. Returns whether one was running."""
    data = settings.home / "postgres"
    if not data.exists():
        return False
    with FileLock(settings.home / "postgres.lock"), _opened(data) as handle:
        with suppress(OSError):  # a full disk must not keep it from stopping
            (data / STOPPED).touch()
        if _try_lock(handle):
            return False
        for _ in _poll(settings, f"The database did not stop. See {settings.home / 'postgres.log'}."):
            with suppress(FileNotFoundError, IndexError, ProcessLookupError):
                os.kill(int((data / "postmaster.pid").read_text().split()[0]), signal.SIGINT)
            if _try_lock(handle):
                break
    return True


def _ensure_running(settings: Settings, data: Path, address: str, progress: Progress) -> None:
    log = settings.home / "postgres.log"
    server = None
    (data / STOPPED).unlink(missing_ok=True)
    for _ in _poll(settings, f"The database does not answer. See {log}, or run `bible stop` and try again."):
        with suppress(psycopg.OperationalError):
            psycopg.connect(address, connect_timeout=15).close()
            return
        with _opened(data) as handle:
            if not _try_lock(handle):
                continue
            if server:
                check_disk_space(settings)
                reason = "\n".join(log.read_text(errors="replace").splitlines()[-3:])
                raise BibleError(f"The database failed to start. From {log}:\n{reason}")
            server = postgres_programs(settings.cache, progress) / "postgres"
            progress.announce(Public("Starting the database in the background. `bible stop` stops it."))
            _start(server, data, handle, log)


def _start(server: Path, data: Path, handle: int, log: Path) -> None:
    # Nothing holds the directory, so these are left from a crash or a copy.
    for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
        (data / stale).unlink(missing_ok=True)
    where = _short_path(data, handle)
    command = [str(server), "-D", where, "-k", f'"{where}"', *(f"--{option}" for option in OPTIONS)]
    with log.open("ab") as output:
        # The shell exits at once, which detaches the server from this process.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command],
            stdout=output,
            stderr=output,
            start_new_session=True,
            check=True,
            **_as_server(handle),
        )


def _create(data: Path, programs: Path) -> None:
    # Made under another name and then renamed, so that a killed first run leaves no half database.
    for leftover in data.parent.glob("postgres.new-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    draft = data.with_name(f"postgres.new-{os.getpid()}")
    draft.mkdir(mode=0o700)
    if user := _server_user():
        os.chown(draft, user.pw_uid, user.pw_gid)
    with _opened(draft) as handle:
        command = [str(programs / "initdb"), "-D", _short_path(draft, handle), "-U", ROLE, "--auth-local=trust"]
        command += ["--auth-host=reject", "--encoding=UTF8", "--locale=C"]
        try:
            subprocess.run(command, capture_output=True, text=True, check=True, **_as_server(handle))
        except (OSError, subprocess.CalledProcessError) as error:
            raise BibleError(
                f"Could not create the database: {getattr(error, 'stderr', error)}\nUnder root, the user "
                f"`nobody` must be able to run {programs}; BIBLE_CACHE chooses that place."
            ) from error
    draft.rename(data)


def _server_user() -> pwd.struct_passwd | None:
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def _as_server(handle: int) -> dict[str, Any]:
    options: dict[str, Any] = {
        "cwd": "/",
        "env": {"PATH": os.defpath, "LC_ALL": "C"},
        "stdin": subprocess.DEVNULL,
        "pass_fds": [handle],
    }
    if user := _server_user():
        options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    return options


def _short_path(data: Path, handle: int) -> str:
    """A path to `data` that fits a socket's name and does not cross its private parents."""
    return f"/proc/self/fd/{handle}" if sys.platform == "linux" else str(data)


def _try_lock(handle: int) -> bool:
    """Locks the data directory. The server inherits the lock, so it is free only when none runs."""
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _opened(directory: Path) -> Iterator[int]:
    handle = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield handle
    finally:
        os.close(handle)


def _poll(settings: Settings, timeout_message: str) -> Iterator[None]:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
    check_disk_space(settings)
    raise BibleError(timeout_message)
