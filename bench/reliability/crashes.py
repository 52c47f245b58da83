"""Kills first builds at evenly spread moments, and compares: python -m bench.reliability.crashes KILLS PATH...

Every other kill takes the database down as well.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from bench.support.homes import BIBLE, bible, environment, temporary_home, wiki


def kill_database(home: Path) -> None:
    with suppress(FileNotFoundError, IndexError, ProcessLookupError):
        server = int((home / "postgres" / "postmaster.pid").read_text().split()[0])
        subprocess.run(["pkill", "-9", "-P", str(server)])
        os.kill(server, signal.SIGKILL)


def main(kills: int, paths: list[str]) -> None:
    with temporary_home() as home:
        start = time.perf_counter()
        bible(home, "build", *paths)
        duration, expected = time.perf_counter() - start, wiki(home)
    same = interrupted = 0
    for index in range(kills):
        with temporary_home() as home:
            with subprocess.Popen(
                [BIBLE, "build", *paths],
                env=environment(home),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as doomed:
                time.sleep(duration * (index + 0.5) / kills)
                os.killpg(doomed.pid, signal.SIGKILL)
            interrupted += doomed.returncode == -signal.SIGKILL
            if index % 2:
                kill_database(home)
            bible(home, "build", *paths)
            bible(home, "verify")
            same += wiki(home) == expected
    print(f"{same} of {kills} gave the same pages; {interrupted} were killed before the end of {duration:.1f} s")
    sys.exit(same != kills)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
