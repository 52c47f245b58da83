"""A worker process. Its arguments are a socket, a memory limit and a folder. It runs until the socket closes.

It never sees a file. It loads the libraries, and forks a confined child for each file, which gets a socket of its
own. So a file that takes over its parser learns nothing of any file before or after it.
"""

import gc
import os
import resource
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NoReturn

from parsers import formats, media_types
from parsers.decoding import decode
from parsers.options import NeedsTesseractError, Options
from parsers.process_pool import sandbox
from parsers.process_pool.messages import REPLY, SETUP, TASK, Protection, Reply, Setup, Task
from parsers.redaction.documents import redact
from schema.errors import UnreadableError

# Parsing it once compiles the patterns that most texts need.
_SAMPLE = b"""---\ntitle: A\n---\n# B\n\nOne *two* [three](https://example.com/a.md), `4`: **five**. {% six %}

1. One
   - Two

| A | B |
| - | - |
| One | $2 |
"""


def serve(parent: socket.socket, scratch: str, max_bytes: int) -> None:
    bare = _mapped_bytes()
    parent.send(b"ready")
    while True:
        message, handles, _, _ = socket.recv_fds(parent, 2**16, 1)
        if not handles:
            return
        setup = SETUP.validate_json(message)
        _preload(setup.media_type, setup.pdf_parser)
        folder, (ended, alive) = tempfile.mkdtemp(dir=scratch), os.pipe()
        if not (child := os.fork()):
            parent.close()
            # The libraries do not count: those of the pdf extra map gigabytes that they never touch.
            limit = max_bytes + _mapped_bytes() - bare
            with suppress(ValueError):  # the limit is lower already
                resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
            _run_child(Connection(handles[0]), setup, folder)
        os.close(handles[0])
        os.close(alive)
        # Stop the child when it ends, or as soon as the parent sends the next task or disconnects.
        wait([parent, ended])
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(ended)
        shutil.rmtree(folder, ignore_errors=True)


def _mapped_bytes() -> int:
    statm = Path("/proc/self/statm")
    return int(statm.read_text().split()[0]) * resource.getpagesize() if statm.exists() else 0


@cache
def _preload(media_type: str, pdf_parser: str) -> None:
    """Loads the libraries once, so that no child has to. If that fails, the child fails too and reports why."""
    # chardet loads its models on first use, and these two texts use them all.
    for encoding in ("utf-8", "cp1252"):
        decode("The café is open.".encode(encoding), strict=False)
    with suppress(Exception):
        redact(formats.parse(media_type, _SAMPLE))
    if media_type == media_types.PDF or media_type.startswith("image/"):
        with suppress(Exception):
            from wordfreq import zipf_frequency

            zipf_frequency("the", "en")
            if media_type == media_types.PDF and pdf_parser == "unstructured":
                from parsers.pdf import unstructured_reader

                unstructured_reader.load()
    gc.freeze()


def _run_child(parent: Connection, setup: Setup, folder: str) -> NoReturn:
    def send(reply: Reply) -> None:
        parent.send_bytes(REPLY.dump_json(reply, exclude_defaults=True))

    try:
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = folder
        os.chdir(folder)
        protections = sandbox.confine(Path(folder), setup.programs, setup.private)
        try:
            task = TASK.validate_json(parent.recv_bytes())
            send(_run_task(task, parent.recv_bytes(), protections, lambda: send(Reply(state="working"))))
            os._exit(0)
        except MemoryError:
            pass
        send(Reply(state="out-of-memory"))  # only now that the failed work is freed
    finally:
        os._exit(1)


def _run_task(task: Task, content: bytes, protections: tuple[Protection, ...], advance: Callable[[], None]) -> Reply:
    try:
        if task.job == "report":
            return Reply(state="done", protections=protections)
        if task.job == "draw":
            from parsers.pdf.page_image import draw

            return Reply(state="done", picture=draw(content, task.page, task.quotes))
        if task.job in ("extract", "for_model") and task.picture:
            from parsers.pictures.extracting import extract, for_model

            encode = extract if task.job == "extract" else for_model
            return Reply(state="done", picture=encode(content, task.picture))
        options = Options(
            passwords=task.passwords,
            tesseract=task.tesseract,
            no_ocr=task.no_ocr,
            ocr_languages=task.ocr_languages,
            pdf_parser=task.pdf_parser,
            pandoc=task.pandoc,
            advance=advance,
        )
        document, redactions = redact(formats.parse(task.media_type, content, options))
        return Reply(state="done", document=document, redactions=redactions)
    except UnreadableError as error:
        return Reply(state="unreadable", cause=str(error))
    except NeedsTesseractError:
        return Reply(state="needs-tesseract")
    except ImportError as error:
        return Reply(state="broken", cause=str(error))


def main() -> None:
    max_bytes, scratch = int(sys.argv[2]) * 2**20, sys.argv[3]
    # A core dump would leave a file's text on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Parsers make millions of small objects that all live to the end.
    gc.set_threshold(50_000)
    try:
        serve(socket.socket(fileno=int(sys.argv[1])), scratch, max_bytes)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)  # with any program that was started for a file


if __name__ == "__main__":
    main()
