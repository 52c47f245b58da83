"""Times a build of a generated Slack export until keyword search is ready: python -m bench.speed.ingest [MESSAGES...]

By default at 10,000 messages and at ten times that. Pages and embeddings, which follow, are left out.
"""

import resource
import sys
import time

from bench.support.generated_slack import slack_export
from bench.support.homes import temporary_home
from schema.settings import Settings
from services.build.full_build import ingest
from store.db.database import open_store

COUNTS = """
SELECT (SELECT count(*) FROM items WHERE live AND NOT pending) AS messages, (SELECT count(*) FROM units) AS units,
    (SELECT count(*) FROM passages) AS passages, (SELECT count(*) FROM claims) AS claims"""


def measure(messages: int) -> float:
    with temporary_home() as home, open_store(Settings(home=home, database_url=None)) as store:
        export = slack_export(home.with_name("export"), messages)
        start = time.perf_counter()
        ingest(store, "bench", [export])
        seconds = time.perf_counter() - start
        with store.reading() as db:
            (stored,) = db.execute(COUNTS)
    if stored["messages"] != messages:
        sys.exit("Not every message was stored.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(", ".join(f"{count:,} {name}" for name, count in stored.items()) + f": {seconds:.1f} s. Peak {peak:.0f} MB.")
    return seconds


def main(sizes: list[int]) -> None:
    times = [measure(size) for size in sizes]
    if sizes[1:]:
        print(f"{sizes[-1] / sizes[0]:g} times the messages took {times[-1] / times[0]:.1f} times as long.")


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [10_000, 100_000])
