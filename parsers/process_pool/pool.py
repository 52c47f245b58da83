"""The worker processes of this process. They start when needed, and end after a rest."""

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

SIZE, REST_SECONDS = min(cores(), 8), 60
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
        self._line, theirs = socket.socketpair()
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
        self.rest: threading.Timer | None = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self) -> None:
        """A worker that cannot even start must not pass for a file that crashes it."""
        with suppress(OSError):
            if self._line.recv(16):
                return
        self.end()
        raise BibleError("The parser's process does not start. Reinstall Company Bible.")

    def run(self, setup: Setup, task: Task, content: bytes, seconds: float) -> Reply:
        line, theirs = Pipe()
        try:
            with line:
                with theirs:
                    socket.send_fds(self._line, [SETUP.dump_json(setup)], [theirs.fileno()])
                line.send_bytes(TASK.dump_json(task))
                line.send_bytes(content)
                while line.poll(seconds):
                    if (reply := REPLY.validate_json(line.recv_bytes())).state != "working":
                        return reply
            cause = f"reading it took over {seconds:g} s; split it up, or raise BIBLE_PARSE_SECONDS"
        except (EOFError, OSError, ValueError):
            cause = "the parser crashed on it; it may be damaged, or need more than BIBLE_PARSE_MEGABYTES"
        self.end()
        return Reply(state="unreadable", cause=cause)

    def kill(self) -> None:
        """With any program that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def end(self) -> None:
        if self._process.returncode is None:
            self.kill()
        self._process.wait()
        self._line.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


_idle: list[_Worker] = []
_busy: dict[int, _Worker] = {}  # by the thread that waits for it
_changing, _places = threading.Lock(), threading.Semaphore(SIZE + 1)  # one more, so that an upload need not wait


def run(setup: Setup, task: Task, content: bytes, *, seconds: float, megabytes: int) -> Reply:
    with _places:
        worker = _busy[threading.get_ident()] = _taken(megabytes)
        try:
            reply = worker.run(setup, task, content, seconds)
        except BaseException:
            worker.end()
            raise
        finally:
            del _busy[threading.get_ident()]
        if reply.state == "out-of-memory" or not worker.is_alive:
            worker.end()
        else:
            _shelve(worker)
    return reply


def stand_by(megabytes: int) -> None:
    """Has a worker ready for the next file. It has loaded no library yet, so it needs no end after a rest."""
    if not _idle and not _busy:
        worker = _taken(megabytes)
        with _changing:
            _idle.append(worker)


def abandon(threads: Iterable[int]) -> None:
    """Frees these threads, whose files nobody waits for any more. A long scan would hold up the exit."""
    for worker in filter(None, map(_busy.get, list(threads))):
        worker.kill()


def _taken(megabytes: int) -> _Worker:
    with _changing:
        while _idle:
            worker = _idle.pop()
            if worker.rest:
                worker.rest.cancel()
            if worker.is_alive and worker.megabytes == megabytes:
                return worker
            worker.end()
    (worker := _Worker(megabytes)).start()
    return worker


def _shelve(worker: _Worker) -> None:
    worker.rest = threading.Timer(REST_SECONDS, _retire, [worker])
    worker.rest.daemon = True
    with _changing:
        _idle.append(worker)
        worker.rest.start()


def _retire(worker: _Worker) -> None:
    with _changing:
        if worker in _idle:
            _idle.remove(worker)
            worker.end()


@atexit.register
def close() -> None:
    for worker in list(_idle):
        _retire(worker)
