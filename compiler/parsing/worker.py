"""A worker process: `python -m compiler.parsing.worker SOCKET MEGABYTES` parses files until that socket closes."""

import gc
import os
import resource
import select
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from compiler import parse
from compiler.parsing.wire import REPLY, TASK, Reply
from connectors.parsers.options import NeedsTesseractError, Options
from schema.errors import UnreadableError


def serve(parent: Connection) -> None:
    def say(reply: Reply) -> None:
        parent.send_bytes(REPLY.dump_json(reply, exclude_defaults=True))

    say(Reply(state="working"))
    while True:
        given = dict(vars(TASK.validate_json(parent.recv_bytes())))
        try:
            kind, content = given.pop("media_type"), parent.recv_bytes()
            options = Options(advance=lambda: say(Reply(state="working")), **given)
            document, redactions = parse.parse(kind, content, options)
            say(Reply(state="done", document=document, redactions=redactions))
        except UnreadableError as error:
            say(Reply(state="unreadable", cause=str(error)))
        except NeedsTesseractError:
            say(Reply(state="needs-tesseract"))
        except ImportError as error:
            say(Reply(state="broken", cause=str(error)))
        except MemoryError:
            break
    say(Reply(state="out-of-memory"))


def _die_with(parent: Connection) -> None:
    """Even in the middle of a file, and with any program that was started for it."""
    hang_up = select.poll()
    hang_up.register(parent, select.POLLHUP)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    parent, most = Connection(int(sys.argv[1])), int(sys.argv[2]) * 2**20
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()
    # A core dump would leave a file's text on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    # Parsers make millions of small objects that all live to the end.
    gc.set_threshold(50_000)
    with suppress(EOFError, BrokenPipeError):
        serve(parent)


if __name__ == "__main__":
    main()
