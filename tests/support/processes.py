"""Real `bible serve` and `bible worker` processes."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from tests.support.live_sources import eventually

BIBLE = Path(sys.executable).with_name("bible")


def samples(text):
    """By name and label values, as in `bible_backlog items`. The values are in the order of the labels' names."""
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {
        " ".join([sample.name, *(sample.labels[key] for key in sorted(sample.labels))]): sample.value
        for sample in found
    }


def announced(server):
    """Its address, once it is ready, and all that it printed until then."""
    printed = ""
    while not (found := re.search(r"Serving on (\S+),", printed)):
        line = server.stdout.readline()
        assert line, printed
        printed += line
    return found[1], printed


class Service:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def lines(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def logged(self, words):
        """The first line with these words, once there is one."""
        eventually(lambda: words in self._log.read_text() or self.process.poll() is not None)
        return next(line for line in self.lines if words in json.dumps(line))

    def probe(self, path):
        address = re.search(r"http://[\d.:]*\d", self.logged("Metrics and probes")["message"])[0]
        return httpx2.get(address + path, trust_env=False, verify=False, timeout=60)

    def metrics(self):
        return samples(self.probe("/metrics").raise_for_status().text)

    def client(self, headers):
        return httpx2.Client(base_url=announced(self.process)[0], headers=headers, timeout=60, trust_env=False)

    def end(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def running(settings, log, *arguments, first="", **variables):
    """`first` is code that the process runs before the command."""
    command = [sys.executable, "-c", f"{first}\nfrom cli.main import run\nrun()", *arguments, "--metrics-port", "0"]
    given = {"BIBLE_HOME": str(settings.home), "BIBLE_DATABASE_URL": settings.database_url, "BIBLE_QA_MODEL": "false"}
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            command, env=os.environ | given | variables, stdout=subprocess.PIPE, stderr=stderr, text=True
        ) as process,
    ):
        try:
            yield Service(process, log)
        finally:
            process.kill()
