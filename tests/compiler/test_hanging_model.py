"""A retraction reaches the wiki folder while a model, or an embedding endpoint, hangs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from services.sources import hide_items
from tests.support.installation import write
from tests.support.live_sources import eventually, working

TEXT = "# {0}\n\n{0} are lent by the office. {0} cost $40 to replace. {0} go back on Fridays. {0} are grey."
OPEN_TRANSACTIONS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state ~ 'in transaction'"


@pytest.fixture(autouse=True)
def every_page_is_written(monkeypatch):
    monkeypatch.setattr("compiler.articles.briefs.MIN_DOCUMENTS", 1)
    monkeypatch.setattr("compiler.articles.briefs.MIN_FROM_DOCUMENTS", 0)


def documents(folder, *names):
    return write(folder, {f"{name.lower()}.md": TEXT.format(name) for name in names})


@contextmanager
def hanging(server, step):
    """Calls of this step get no reply until the block ends. Yields an event that the first of them sets."""
    stuck, released = threading.Event(), threading.Event()

    def held(answer):
        def respond(request):
            if (request.shape or "embedding") == step:
                stuck.set()
                released.wait()
            return answer(request)

        return respond

    usual = server.respond, server.embed
    server.respond, server.embed = map(held, usual)
    try:
        yield stuck
    finally:
        server.respond, server.embed = usual
        released.set()


def item_of(bible, name):
    return bible.sql("SELECT public_id FROM items WHERE key LIKE %(key)s", {"key": f"%{name}"})[0]["public_id"]


def test_a_build_commits_a_deletion_and_an_edit_before_it_calls_the_model(llm_bible, server, tmp_path):
    llm_bible.build(documents(tmp_path, "Desks", "Lamps"))
    (tmp_path / "lamps.md").unlink()
    write(tmp_path, {"desks.md": TEXT.format("Desks").replace("$40", "$55")})
    with ThreadPoolExecutor() as threads, hanging(server, "DocumentReading") as stuck:
        building = threads.submit(llm_bible.build)
        assert stuck.wait(90)
        assert llm_bible.slugs() == {"desks"}
        assert "$40" not in str(llm_bible.files()) and "$55" in llm_bible.page("desks")
    assert building.result().wikis[0].removed == 1
    assert (llm_bible.status().model.pending, llm_bible.status().model.unwritten) == (0, 0)


def test_new_text_alone_is_committed_once_and_only_after_the_model_has_read_it(llm_bible, server, tmp_path):
    llm_bible.build(documents(tmp_path, "Desks"))
    with ThreadPoolExecutor() as threads, hanging(server, "DocumentReading") as stuck:
        threads.submit(llm_bible.build, documents(tmp_path, "Lamps"))
        assert stuck.wait(90)
        assert llm_bible.slugs() == {"desks"}
    assert (llm_bible.slugs(), len(llm_bible.commits())) == ({"desks", "lamps"}, 2)


@pytest.mark.parametrize("step", ["DocumentReading", "Writing", "embedding"])
def test_commands_take_pages_away_while_another_build_is_stuck_in_a_call(
    llm_bible, server, tmp_path, monkeypatch, step
):
    settings = {"llm_model": "fake-llm", "embedding_model": "small", "openai_base_url": server.url}
    bible = llm_bible.using(**settings)
    for name, value in settings.items():
        monkeypatch.setenv(name.upper() if name.startswith("openai") else f"BIBLE_{name.upper()}", value)
    docs, more = documents(tmp_path / "docs", "Desks", "Lamps", "Phones"), documents(tmp_path / "more", "Badges")
    bible.build(docs, more)
    with ThreadPoolExecutor() as threads, hanging(server, step) as stuck:
        building = threads.submit(bible.build, documents(docs, "Chairs"))
        assert stuck.wait(90)
        assert bible.sql(OPEN_TRANSACTIONS) == []
        for command, page in (
            (["item", "hide", item_of(bible, "lamps.md")], "lamps"),
            (["source", "remove", str(more)], "badges"),
            (["erase", "--item", item_of(bible, "phones.md"), "--reason", "asked", "--yes"], "phones"),
        ):
            assert page in bible.slugs()
            threads.submit(bible.shell, command).result(60)
            assert page not in str(bible.files()).lower()
    building.result()
    assert bible.slugs() == {"chairs", "desks"}


def test_a_server_commits_retractions_while_its_own_compile_is_stuck(llm_bible, server, tmp_path, monkeypatch):
    monkeypatch.setattr("jobs.scheduler.TICK_SECONDS", 0.2)
    bible = llm_bible.using(sync_seconds=0.2, compile_seconds=0.2)
    docs, more = documents(tmp_path / "docs", "Desks", "Lamps", "Phones"), documents(tmp_path / "more", "Badges")
    bible.build(docs, more)
    with working(bible.store), ThreadPoolExecutor() as threads:
        with hanging(server, "Writing") as stuck:
            documents(docs, "Chairs")
            assert stuck.wait(90)
            (docs / "lamps.md").unlink()
            eventually(lambda: "lamps" not in bible.slugs())
            with bible.store.pool.connection() as db:
                hide_items.hide(db, "test", item_of(bible, "phones.md"))
            eventually(lambda: "phones" not in bible.slugs())
            narrowing = threads.submit(bible.build, more, readers=["ada"])
            eventually(lambda: "badges" not in bible.slugs())
        narrowing.result()
        eventually(lambda: bible.status().model.unwritten == 0)
    assert bible.slugs() == {"chairs", "desks"}
