"""Times each operation as chat grows, with 10,000 employees: python -m bench.speed.capacity [MESSAGES...]"""

import random
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from answers.reader_service import ReaderService
from answers.retrieve.rankers import load_models
from bench.support.generated_slack import slack_export
from bench.support.homes import temporary_home
from compiler.publish import publish_all
from schema.api.admin import Upload
from schema.api.responses import Question
from schema.progress import SILENT
from schema.settings import Settings
from services.backup import create_backup, restore_backup
from services.build import full_build
from services.integrity import verify
from services.monitoring import status
from services.people import teams
from services.sources import uploads
from store.acl import access
from store.audit.audit_texts import ReadEvent
from store.db.database import Store, open_store
from store.people import tokens

EMPLOYEES, MEMBERS, SAMPLES, READS = 10_000, 1000, 30, 1000
SIZES = """SELECT pg_database_size(current_database()) AS bytes, (SELECT count(*) FROM passages) AS passages,
    (SELECT count(*) FROM pages) AS pages"""
BUSIEST = """SELECT slug FROM pages p ORDER BY (SELECT count(*) FROM mentions WHERE key = p.key) DESC LIMIT 1"""


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def show(name: str, work: Callable[[], object]) -> None:
    print(f"  {name}: {seconds(work):.2f} s", flush=True)


def show_each(name: str, work: Callable[[str], object], cases: Iterable[str]) -> None:
    times = [seconds(partial(work, case)) for case in cases]
    print(f"  {name}: {statistics.median(times):.2f} s median, {max(times):.2f} s at most", flush=True)


def publish(store: Store) -> None:
    with store.building() as db:
        publish_all(db, store.settings, SILENT)


def compiling(store: Store, export: Path) -> None:
    with store.reading() as db:
        (empty,) = db.execute(SIZES)
    show("Storing and indexing", lambda: full_build.ingest(store, "bench", [export]))
    show("Writing pages", lambda: publish(store))
    show("Embedding", lambda: full_build.embed_now(store, SILENT))
    with store.pool.connection() as db:
        db.execute("VACUUM ANALYZE")
        (full,) = db.execute(SIZES)
    print(f"  {(full['bytes'] - empty['bytes']) / 1e6:.0f} MB, {full['passages']:,} passages, {full['pages']:,} pages")


def reading(store: Store, service: ReaderService) -> None:
    chance = random.Random(0)
    with store.reading() as db:
        texts = [row["text"] for row in db.execute("SELECT text FROM probes ORDER BY digest LIMIT %s", [SAMPLES])]
        slugs, busiest = [row["slug"] for row in db.execute("SELECT slug FROM pages")], db.execute(BUSIEST).fetchone()
    questions = [f"What about {' '.join(text.split()[-8:])}?" for text in texts]

    def ask(text: str) -> None:
        service.ask(Question(question=text))

    show_each("A question", ask, questions)
    show_each("A page", partial(service.page, "company"), chance.sample(slugs, min(SAMPLES, len(slugs))))
    show("The most mentioned page", lambda: service.page("company", busiest["slug"]))
    show("A hundred of the list of pages", lambda: service.pages("company"))
    with ThreadPoolExecutor(8) as pool:
        print(f"  Questions a second, 8 at once: {SAMPLES / seconds(lambda: [*pool.map(ask, questions)]):.1f}")
        reads = [ReadEvent(action="item.original", shown=[])] * READS
        print(f"  Audit entries a second, 8 at once: {READS / seconds(lambda: [*pool.map(service.log, reads)]):.0f}")


def upkeep(store: Store, service: ReaderService) -> None:
    def status_of() -> None:
        with store.reading() as db:
            status.status(store, db)

    uploads.put(
        store, service.reader, Upload(name="kiln.md", everyone=True), b"# Kiln\n\nThe kiln fires at 900 degrees."
    )
    show("Committing one new file", lambda: publish(store))
    show("Status", status_of)
    show("Verify", lambda: verify(store))
    archive = store.settings.home.with_name("backup.zip")
    show("Backup", lambda: create_backup.backup(store, "bench", archive))
    print(f"  Its size: {archive.stat().st_size / 1e6:.0f} MB")
    with temporary_home() as home:
        show("Restore", lambda: restore_backup.restore(Settings(home=home, database_url=None), "bench", archive))
    with store.writing() as db:
        members = [f"person{number}@example.com" for number in range(EMPLOYEES - MEMBERS, EMPLOYEES)]
        teams.set_members(db, "bench", "large", teams.principals(",".join(members), everyone=False))
    uploads.put(
        store, service.reader, Upload(name="oven.md", team="large", everyone=True), b"# Oven\n\nThe oven is hot."
    )
    show(f"The same commit, for a team of {MEMBERS:,} named members", lambda: publish(store))


def main(messages: int) -> None:
    print(f"{messages:,} messages", flush=True)
    with temporary_home() as home, open_store(Settings(home=home, database_url=None)) as store:
        models = load_models(store)
        models.warm()
        compiling(store, slack_export(home.with_name("export"), messages, people=EMPLOYEES))
        with store.writing() as db:
            tokens.set_role(db, "bench", address := f"person{EMPLOYEES - 1}@example.com", "admin")
            service = ReaderService(store=store, reader=access.reader(db, address), load_models=lambda: models)
        reading(store, service)
        upkeep(store, service)


if __name__ == "__main__":
    for size in sys.argv[1:] or ["10000", "100000"]:
        main(int(size))
