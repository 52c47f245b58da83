"""Measures memory over a Slack backfill.

`python -m bench.speed.backfill [MESSAGES]`. It reads and indexes one channel.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from bench.support.homes import BIBLE, bible, environment, temporary_home
from tests.fakes.slack.slack_server import TOKEN, SlackServer

SAMPLES = 10


def megabytes(process: int, field: str) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith(field)), 0)


def main(count: int) -> None:
    os.environ["SLACK_TOKEN"] = TOKEN
    with SlackServer(page_size=1000) as slack, temporary_home() as home:
        ada = slack.add_user("ada").id
        slack.fill(slack.add_channel("general", [ada]).id, ada, count)
        bible(home, "source", "add", "slack", "chat", "--token-env", "SLACK_TOKEN", "--api-url", slack.url)
        began, resident, peak = time.monotonic(), [], 0.0
        with subprocess.Popen([BIBLE, "source", "sync", "chat"], env=environment(home)) as process:
            while process.poll() is None:
                resident.append(megabytes(process.pid, "VmRSS"))
                peak = max(peak, megabytes(process.pid, "VmHWM"))
                time.sleep(0.5)
        seconds, size = time.monotonic() - began, -(-len(resident) // SAMPLES)
        if process.returncode or f": {count:,} items" not in bible(home, "source", "list"):
            sys.exit("Not every message was stored.")
    tenths = ", ".join(f"{max(resident[at : at + size]):.0f}" for at in range(0, len(resident), size))
    print(f"{count:,} messages in {seconds:.0f} s. Peak {peak:.0f} MB; by tenths of the run: {tenths}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
