"""The `bible` command on another day: python -m bench.support.on_day DATE ARGUMENT..."""

import sys
from datetime import date

from compiler.versions import in_force


def set_day(day: date) -> None:
    in_force.today = lambda: day


if __name__ == "__main__":
    from cli.main import run

    set_day(date.fromisoformat(sys.argv.pop(1)))
    run()
