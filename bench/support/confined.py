"""Runs `bible` without DNS, and lets it connect only to the given loopback ports.

    python -m bench.support.confined PORT,... ARGUMENTS

That holds for Python's sockets, which Slack's, Google's and the models' clients all use.
"""

import sys
from collections.abc import Collection
from typing import Any

LOOPBACK = "127.0.0.1"


def confine(ports: Collection[int]) -> None:
    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] != LOOPBACK:
            raise PermissionError("This process may look up no name.")
        if event in ("socket.connect", "socket.sendto") and arguments[1] not in [(LOOPBACK, port) for port in ports]:
            raise PermissionError("This process may connect only to the stand-ins.")

    sys.addaudithook(check)


if __name__ == "__main__":
    confine([int(port) for port in sys.argv.pop(1).split(",")])
    from cli.main import run

    run()
