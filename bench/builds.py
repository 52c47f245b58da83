"""Times a first and a second build of PATH, start-up aside: python -m bench.builds PATH"""

import sys
import time
from pathlib import Path

from bench.homes import temporary_home
from jobs.build import build
from schema.settings import Settings
from store.database import open_store


def main(path: Path) -> None:
    with temporary_home() as home, open_store(Settings(home=home, database_url=None)) as store:
        for name in ("first", "second"):
            start = time.perf_counter()
            (wiki,) = build(store, "bench", [path]).wikis
            print(f"{name}: {time.perf_counter() - start:.2f} s, {wiki.pages} pages, commit {wiki.commit}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
