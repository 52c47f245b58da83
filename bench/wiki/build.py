"""Has a model compile documents and a Slack export, and counts what each build costs.

python -m bench.wiki.build FOLDER --today DATE [--monthly] [--then PATH]... PATH...

The home is kept in FOLDER, for bench.wiki.judge and bench.answers.run. With BIBLE_LLM_MODEL set, that model is used.
Otherwise its prompts appear in FOLDER, as bench.relay describes. With --monthly the sources arrive month by month, by
the dates in their names or front matter. Each --then is a folder that is copied over the sources for one more build.
"""

import argparse
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

from bench import relay
from bench.support.on_day import set_day
from inference.llm.tokens import estimate
from schema.settings import Settings
from services.build.full_build import build, dry_run_build
from services.monitoring.status import status
from store.db import embedded
from store.db.database import Store, open_store
from store.monitoring import totals

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--today", type=date.fromisoformat, required=True)
    parser.add_argument("--monthly", action="store_true")
    parser.add_argument("--then", type=Path, action="append", default=[])
    options = parser.parse_args()
    folder, copies = options.folder.resolve(), options.folder.resolve() / "sources"
    for made in (folder / "home", copies):
        shutil.rmtree(made, ignore_errors=True)
    files = {copies / path.name / file.relative_to(path): file for path in options.paths for file in _files(path)}
    with relay.model_settings(folder) as model:
        settings = Settings(home=folder / "home", database_url=None, llm_confirm_tokens=10**9, **model)
        try:
            with open_store(settings) as store:
                for day in _month_ends(files.values(), options.today) if options.monthly else [options.today]:
                    for copy, file in files.items():
                        if not options.monthly or (_dated(file) or day) <= day:
                            copy.parent.mkdir(parents=True, exist_ok=True)
                            shutil.copyfile(file, copy)
                    _build(store, [copies / path.name for path in options.paths], day)
                _report(store)
                for number, edit in enumerate(options.then, 1):
                    shutil.copytree(edit, copies, dirs_exist_ok=True)
                    _build(store, [], options.today + timedelta(days=number))
        finally:
            embedded.stop(settings)


def _files(path: Path) -> Iterator[Path]:
    return (file for file in sorted(path.rglob("*")) if file.is_file())


def _dated(file: Path) -> date | None:
    stated = re.search(r"(?m)^date: (.*)", file.read_text("utf-8")) if file.suffix == ".md" else None
    found = _DATE.search(stated[1] if stated else file.name)
    return date.fromisoformat(found[0]) if found else None


def _month_ends(files: Sequence[Path], today: date) -> list[date]:
    """Of each month with chat."""
    months = {day.replace(day=1) for file in files if file.suffix == ".json" and (day := _dated(file))}
    return sorted({min((month + timedelta(days=32)).replace(day=1) - timedelta(days=1), today) for month in months})


def _spent(store: Store) -> Counter[str]:
    with store.reading() as db:
        total = status(store, db).model.total
    return Counter(calls=total.calls, sent=total.sent, received=total.received)


def _build(store: Store, paths: Sequence[Path], day: date) -> None:
    set_day(day)
    expected, before = dry_run_build(store, paths)[1], _spent(store)
    (wiki,) = build(store, "bench", paths).wikis[-1:]
    used = _spent(store) - before
    figures = (f"{name} {used[name]:,} (dry run {getattr(expected, name):,})" for name in ("calls", "sent", "received"))
    print(f"{day}: {expected.units} read, {wiki.pages} pages; {', '.join(figures)}", flush=True)


def _report(store: Store) -> None:
    with store.reading() as db:
        source = sum(estimate(row["text"] or "") for row in db.execute("SELECT text FROM renditions"))
        state, steps = status(store, db).model, totals.spend_by_step(db)
    print(f"{source:,} source tokens. Pending {state.pending}, unwritten {state.unwritten}, rejected {state.rejected}.")
    for step in steps:
        print(f"{step.step:14} {step.calls:5,} calls, and for each source token", end=" ")
        print(f"{step.sent / source:.2f} sent and {step.received / source:.2f} received")
    print(
        f"In all {state.total.calls:,} calls, and {state.total.sent / source:.2f} sent for each source token",
        flush=True,
    )


if __name__ == "__main__":
    main()
