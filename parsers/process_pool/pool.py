"""The pool of parser processes. Workers start on demand, and stop after a minute without work."""

import atexit
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from parsers.process_pool import sandbox
from parsers.process_pool.messages import REPLY, SETUP, TASK, Reply, Setup, Task
from schema.errors import BibleError
from schema.machine import cores

SIZE, IDLE_SECONDS = min(cores(), 8), 60
# No credential or database address reaches a process that handles untrusted files. These are whole names:
# LANGFUSE_SECRET_KEY also begins with LANG.
_INHERITED = re.compile(
    r"PATH|HOME|LANG|LC_(ALL|CTYPE)|LD_LIBRARY_PATH|TESSDATA_PREFIX"
    r"|PYTHON(PATH|HOME|USERBASE|NOUSERSITE|UTF8|DONTWRITEBYTECODE|HASHSEED)"
)
_SINGLE_THREADED = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}


class _Worker:
    def __init__(self, megabytes: int) -> None:
        self.megabytes, self._scratch = megabytes, Path(tempfile.mkdtemp(prefix="bible-parse-"))
        self._socket, theirs = socket.socketpair()
        environment = {name: given for name, given in os.environ.items() if _INHERITED.fullmatch(name)}
        sandbox.shield_caller()
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "parsers.process_pool.worker",
                    str(theirs.fileno()),
                    str(megabytes),
                    self._scratch,
                ],
                cwd=sandbox.ROOT,
                env=environment | _SINGLE_THREADED | {"TMPDIR": str(self._scratch)},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                # Libraries' warnings may quote the file.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self.idle_timer: threading.Timer | None = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self) -> None:
        """Waits until the worker is ready, so that a broken installation is not blamed on a file."""
        with suppress(OSError):
            if self._socket.recv(16):
                return
        self.stop()
        raise BibleError("The parser's process does not start. Reinstall Company Bible.")

    def run(self, setup: Setup, task: Task, content: bytes, seconds: float) -> Reply:
        connection, theirs = Pipe()
        try:
            with connection:
                with theirs:
                    socket.send_fds(self._socket, [SETUP.dump_json(setup)], [theirs.fileno()])
                connection.send_bytes(TASK.dump_json(task))
                connection.send_bytes(content)
                while connection.poll(seconds):
                    if (reply := REPLY.validate_json(connection.recv_bytes())).state != "working":
                        return reply
            cause = f"reading it took over {seconds:g} s; split it up, or raise BIBLE_PARSE_SECONDS"
        except (EOFError, OSError, ValueError):
            cause = "the parser crashed on it; it may be damaged, or need more than BIBLE_PARSE_MEGABYTES"
        self.stop()
        return Reply(state="unreadable", cause=cause)

    def kill(self) -> None:
        """Kills the worker and every program that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        if self._process.returncode is None:
            self.kill()
        self._process.wait()
        self._socket.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


_idle: list[_Worker] = []
_busy: dict[int, _Worker] = {}  # by the thread that waits for it
_lock, _slots = threading.Lock(), threading.Semaphore(SIZE + 1)  # one more, so that an upload need not wait


def run(setup: Setup, task: Task, content: bytes, *, seconds: float, megabytes: int) -> Reply:
    """Runs one task in a worker. A crash or a timeout gives a reply in the state "unreadable"."""
    with _slots:
        worker = _busy[threading.get_ident()] = _acquire(megabytes)
        try:
            reply = worker.run(setup, task, content, seconds)
        except BaseException:
            worker.stop()
            raise
        finally:
            del _busy[threading.get_ident()]
        if reply.state == "out-of-memory" or not worker.is_alive:
            worker.stop()
        else:
            _release(worker)
    return reply


def start_spare_worker(megabytes: int) -> None:
    """Starts a worker for the next file. It has loaded no parser yet, so it may stay idle indefinitely."""
    if not _idle and not _busy:
        worker = _acquire(megabytes)
        with _lock:
            _idle.append(worker)


def kill_workers_of(threads: Iterable[int]) -> None:
    """Kills the workers that these threads wait for, so that a long scan does not delay shutdown."""
    for worker in filter(None, map(_busy.get, list(threads))):
        worker.kill()


def _acquire(megabytes: int) -> _Worker:
    with _lock:
        while _idle:
            worker = _idle.pop()
            if worker.idle_timer:
                worker.idle_timer.cancel()
            if worker.is_alive and worker.megabytes == megabytes:
                return worker
            worker.stop()
    (worker := _Worker(megabytes)).start()
    return worker


def _release(worker: _Worker) -> None:
    worker.idle_timer = threading.Timer(IDLE_SECONDS, _stop_if_idle, [worker])
    worker.idle_timer.daemon = True
    with _lock:
        _idle.append(worker)
        worker.idle_timer.start()


def _stop_if_idle(worker: _Worker) -> None:
    with _lock:
        if worker in _idle:
            _idle.remove(worker)
            worker.stop()


@atexit.register
def close() -> None:
    for worker in list(_idle):
        _stop_if_idle(worker)
