"""Connects an installation to the stand-ins, and tells what it then holds."""

import json
import time
from contextlib import contextmanager

from compiler.pipeline import derive
from jobs.worker import Worker
from schema.progress import Progress
from services.sources import folders, live_sources
from services.sync.slack_events import EventProcessor
from services.sync.sync_source import sync as read
from store.acl import access
from store.db.queries import sql
from store.originals import blobs


class Killed(BaseException):
    pass


class Hasty(Progress):
    """Waits for nothing. With `steps`, it ends the work after so many, as a restart would."""

    def __init__(self, steps=None):
        self.steps, self.waits = steps, []

    def sleep(self, seconds):
        self.waits.append(seconds)

    def track(self, steps, label):
        for step in steps:
            if self.steps is not None:
                self.steps -= 1
                if self.steps < 0:
                    raise Killed
            yield step


def connect(bible, name, options, secrets, **given):
    with bible.store.pool.connection() as db:
        added = live_sources.connect(
            db, bible.settings, "test", name, options, secrets, confined=False, progress=Hasty(), **given
        )
    return added[0]


def sync(bible, name, depth="full", progress=None):
    progress = progress or Hasty()
    with bible.store.pool.connection() as db:
        changes = read(db, bible.settings, folders.find(db, name), depth, progress, wait=False)
        derive(db, bible.settings, progress)
    return changes


def deliver(bible, slack, payload, name="chat"):
    body, headers = slack.sign(payload)
    return bible.client.post(f"/slack/events/{name}", content=body, headers=headers).raise_for_status()


def follow(bible, name="chat"):
    EventProcessor(bible.store, Hasty()).follow(source(bible, name).id)


def source(bible, name):
    return next(source for source in bible.status().sources if source.name == name)


def held(bible):
    """The content of each live item, by key. Of a message, its text."""
    query = "SELECT key, kind, blob FROM items JOIN revision_contents ON revision_id = head_id WHERE live"
    with bible.store.reading() as db:
        found = [(row, blobs.get(db, bible.settings, row["blob"])) for row in db.execute(query).fetchall()]
    return {r["key"]: json.loads(data)["message"]["text"] if r["kind"] == "message" else data for r, data in found}


def readable(bible, email):
    """The keys of the items in the units that this person's searches and pages draw on."""
    query = f"""SELECT key FROM ({sql("access.readable")}) u JOIN unit_items m ON m.unit_id = u.id
        JOIN items i ON i.id = m.item_id"""
    with bible.store.reading() as db:
        return {row["key"] for row in db.execute(query, {"team": None, **access.reader(db, email).parameters})}


@contextmanager
def working(store, listener=None, chore=None):
    worker = Worker(store, listener, chore)
    worker.start()
    try:
        yield
    finally:
        worker.stop()


def eventually(condition):
    """The limit only keeps a failure from hanging."""
    limit = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < limit, "it never came true"
        time.sleep(0.1)
