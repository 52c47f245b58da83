"""Time and memory from a large file to its passages, and at ten times its size: `python -m bench.speed.large_files`."""

import os
import random
import subprocess
import sys
import time

from wordfreq import top_n_list

from bench.support.homes import BIBLE, bible, environment, temporary_home


def generated(kind: str, rows: int) -> str:
    chance, words = random.Random(1), top_n_list("en", 5000)

    def phrase(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    if kind == "csv":
        return "Item,Note,Cost\n" + "".join(f"{phrase(2)},{phrase(8)},{n}\n" for n in range(rows))
    return "".join(f"## {phrase(3)}\n\n" * (n % 10 == 0) + f"The {phrase(20)} is {n}.\n\n" for n in range(rows))


def measure(kind: str, rows: int) -> str:
    with temporary_home() as home:
        file = home.with_name(f"large.{kind}")
        size = file.write_text(generated(kind, rows), encoding="utf-8")
        bible(home, "source", "add", "folder", file)
        began = time.monotonic()
        with subprocess.Popen(
            [BIBLE, "source", "sync", file], env=environment(home), stdout=subprocess.DEVNULL
        ) as sync:
            usage = os.wait4(sync.pid, 0)[2]
        seconds = time.monotonic() - began
        if "Skipped" in (listed := bible(home, "source", "list")) or ": 1 item" not in listed:
            sys.exit(f"The file was not read:\n{listed}")
    return f"{kind}, {size / 2**20:.1f} MB: {seconds:.0f} s, and {usage.ru_maxrss / 1024:.0f} MB in the largest process"


if __name__ == "__main__":
    for kind in ("md", "csv"):
        for rows in (10_000, 100_000):
            print(measure(kind, rows), flush=True)
