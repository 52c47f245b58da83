"""Prints a seeded sample of the titles of subject pages, for a judge who sees nothing else.

python -m bench.quality.subjects PATH...       builds the paths in a throwaway home
python -m bench.quality.subjects --home HOME   reads a home that is built already
"""

import argparse
import random
from pathlib import Path

import psycopg
from psycopg.rows import dict_row

from bench.support.homes import bible, temporary_home
from compiler.refresh_pages import team_views
from schema.progress import SILENT
from schema.settings import Settings
from store.db import embedded
from store.sources import sources


def show(home: Path, size: int, seed: int) -> None:
    settings = Settings(home=home)
    with embedded.connect(settings, SILENT) as address, psycopg.connect(address, row_factory=dict_row) as db:
        for team in sources.teams_with_wikis(db):
            pages = team_views(db, settings, team)[0].after("")
            titles = [page.title for page in pages if page.type == "topic" and not (page.documents or page.entities)]
            sample = random.Random(seed).sample(titles, min(size, len(titles)))
            print(f"# {team.name}: {len(sample)} of {len(titles)} subject pages", *sample, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("paths", nargs="*", type=Path, default=[])
    given.add_argument("--home", type=Path)
    parser.add_argument("--size", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.home:
        show(options.home, options.size, options.seed)
        return
    with temporary_home() as home:
        bible(home, "build", *options.paths)
        show(home, options.size, options.seed)


if __name__ == "__main__":
    main()
