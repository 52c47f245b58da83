"""An estimate changes nothing, and holds up nobody while it runs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from schema.progress import Progress
from services import wiki_schema
from services.build import full_build
from services.sources import hide_items
from store.backup import dumps
from store.wiki import conventions
from tests.compiler.test_hanging_model import TEXT, documents, item_of
from tests.fakes.slack.chats import chat
from tests.support.installation import write


class Meanwhile(Progress):
    """Does `act` on another thread when the estimate begins, by which time every source has been read."""

    def __init__(self, threads, act):
        self.threads, self.act, self.acted = threads, act, False

    def track(self, steps, label):
        if label == "Reading":
            self.threads.submit(self.act).result(30)
            self.acted = True
        return iter(steps)


def everything(bible):
    with bible.store.reading() as db:
        tables = {
            name: sorted(map(str, db.execute(f"SELECT t::text FROM {name} t").fetchall())) for name in dumps.tables(db)
        }
        sequences = dumps.sequences(db)
    return tables, sequences, {path: path.read_bytes() for path in bible.settings.home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("estimating", ["build", "schema"])
def test_an_estimate_blocks_no_hide_narrowing_revocation_read_or_commit(llm_bible, tmp_path, estimating):
    docs, more = documents(tmp_path / "docs", "Desks", "Lamps"), documents(tmp_path / "more", "Badges")
    llm_bible.build(docs, more)
    plain = llm_bible.using(llm_model=None)

    def act():
        assert "Lamps" in plain.found("lamps")
        with plain.store.pool.connection() as db:
            hide_items.hide(db, "test", item_of(plain, "lamps.md"))
        plain.build(more, readers=["ada"])
        plain.shell(["token", "revoke", str(plain.sql("SELECT id FROM tokens")[0]["id"])])

    documents(docs, "Chairs")
    with ThreadPoolExecutor() as threads:
        progress = Meanwhile(threads, act)
        if estimating == "build":
            changes, estimate, _ = full_build.dry_run_build(
                llm_bible.store, [more], readers=frozenset(["x"]), progress=progress
            )
            assert (changes["added", "file"], estimate.units) == (1, 1)
        else:
            with llm_bible.store.pool.connection() as db:
                files = {**conventions.texts(db), "AGENTS.md": conventions.texts(db)["AGENTS.md"] + "- Be brief.\n"}
                assert wiki_schema.preview(llm_bible.store, db, files, None, progress).units == 1
    assert progress.acted
    assert llm_bible.slugs() == {"chairs", "desks"}
    assert plain.get("/v1/teams").status_code == 401


def test_a_dry_run_foresees_the_build_and_changes_no_row_sequence_or_file(llm_bible, server, tmp_path):
    bible = llm_bible.using(embedding_model="small")
    docs = documents(tmp_path / "docs", "Desks", "Lamps", "Phones")
    bible.build(docs)
    (docs / "lamps.md").unlink()
    write(docs, {"desks.md": TEXT.format("Desks").replace("$40", "$55")})
    docs = documents(docs, "Chairs").rename(tmp_path / "renamed")
    paths = [docs, chat(tmp_path / "chat", ("2026-01-05", "ada: Lamps cost $35 to replace."))]
    before, calls = everything(bible), len(server.requests)

    changes, estimate, state = full_build.dry_run_build(bible.store, paths)
    assert (everything(bible), len(server.requests)) == (before, calls)

    assert bible.build(*paths).changes == changes
    assert [source.items for source in state.sources] == [source.items for source in bible.status().sources]
    assert estimate.units == sum("Reading" in (request.shape or "") for request in server.requests[calls:]) == 3
    assert estimate.embedded > 0
