"""Runs an erasure, and searches everywhere for what it left behind."""

import subprocess

from schema.api.erasure import Order, Target
from schema.progress import SILENT
from services.erasure import cleanup, erasures
from store.db import binaries
from tests.support.installation import git


def traces(bible, word="zq"):
    """Where the word still is: in a dump, in the home's files, or in any git object."""
    dump = binaries.postgres_programs(bible.settings.cache, SILENT) / "pg_dump"
    found = {"dump": subprocess.run([dump, bible.settings.database_url], capture_output=True, check=True).stdout}
    found["inline originals"] = b"".join(row["content"] or b"" for row in bible.sql("TABLE blobs"))
    files = [path for path in bible.settings.home.rglob("*") if path.is_file()]
    # Compressed objects hold any two letters by chance, and are read below.
    readable = (path for path in files if "objects" not in path.parts and path.name != "index")
    found |= {str(path): path.name.encode() + path.read_bytes() for path in readable}
    for repo in bible.settings.home.glob("wiki/*"):
        objects = git(repo, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
        found[repo.name] = "".join(git(repo, "cat-file", "-p", name) for name in objects).encode()
    markers = [word + rest for rest in ("title", "name", "buyer", "first", "word", "note", "file")]
    return {place for place, content in found.items() if any(marker.encode() in content.lower() for marker in markers)}


def erase(bible, finish=True, **target):
    with bible.store.pool.connection() as db:
        confirm = erasures.preview(db, Target(**target), None).confirm
        order = Order(target=Target(**target), reason="Asked for.", confirm=confirm)
        number = erasures.erase(db, "test", order, None)
    return cleanup.finish_now(bible.store, number) if finish else None
