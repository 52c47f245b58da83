"""A worker process, which parses files until its socket closes. Its arguments are that, megabytes and a folder."""

import gc
import os
import resource
import select
import shutil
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


def _die_with(parent: Connection, scratch: str) -> None:
    """Even in the middle of a file, and with any program that was started for it."""
    hang_up = select.poll()
    hang_up.register(parent, select.POLLHUP)
    hang_up.poll()
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    parent, most = Connection(int(sys.argv[1])), int(sys.argv[2]) * 2**20
    # Not a daemon, so that it also tidies up after an idle worker.
    threading.Thread(target=_die_with, args=[parent, sys.argv[3]]).start()
    # A core dump would leave a file's text on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    # Parsers make millions of small objects that all live to the end.
    gc.set_threshold(50_000)
    try:
        serve(parent)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        os._exit(1)  # the parent sees a crash, and tidies up


if __name__ == "__main__":
    main()
