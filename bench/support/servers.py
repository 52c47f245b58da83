"""A real `bible serve` for the benchmarks."""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from bench.support.homes import BIBLE, environment


@dataclass(frozen=True, kw_only=True)
class Server:
    address: str
    pid: int

    def client(self, token: str, timeout: float) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=self.address, headers=headers, timeout=timeout, trust_env=False)


@contextmanager
def serving(
    home: Path, settings: Mapping[str, str], program: Sequence[str | Path] = (BIBLE,), *options: str
) -> Iterator[Server]:
    """Runs `bible serve` on a free port. Afterwards, prints the warnings and errors that it logged."""
    log, variables = home.with_name("serve.log"), {**environment(home), "BIBLE_LOG_FORMAT": "json", **settings}
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*program, "serve", "--port", "0", *options],
            env=variables,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as server,
    ):
        try:
            address = re.search(r"http://[\d.:]+", server.stdout.readline())
            if not address:
                sys.exit(f"bible serve did not start:\n{log.read_text()}")
            yield Server(address=address[0], pid=server.pid)
        finally:
            server.terminate()
    lines = (json.loads(line) for line in log.read_text().splitlines() if line.startswith("{"))
    for fault, count in Counter(_described(line) for line in lines if line["level"] != "info").most_common():
        print(f"The server logged {count} of: {fault}")


def _described(line: dict) -> str:
    causes = (f"\n  {error['type']} at {', '.join(error['frames'][-7:])}" for error in line.get("errors", []))
    return line["message"] + "".join(causes)
