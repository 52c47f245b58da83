"""What is sent, what it costs, and what is never paid for twice."""

import re
import threading

import pytest

from compiler.llm import prompt_parts
from compiler.parse.originals import parse
from schema.derived import Provenance
from schema.errors import UsageError
from schema.parsed_texts import ParsedText, Unit
from schema.progress import SILENT
from schema.settings import load
from services import wiki_schema
from services.build import full_build
from store.wiki import conventions
from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import chat
from tests.support.installation import write

PRICES = {"llm_price_in": 2.0, "llm_price_out": 10.0}


def documents(folder, count=6):
    words = ["Desks", "Chairs", "Lamps", "Phones", "Badges", "Lockers"][:count]
    text = "# {0}\n\n{0} are lent by the office. {0} cost ${1}0 to replace. {0} go back on Fridays. {0} are grey."
    return write(folder, {f"{word}.md": text.format(word, n) for n, word in enumerate(words, 1)})


def test_unchanged_input_and_a_full_rederivation_cost_no_call_and_make_no_commit(llm_bible, server, tmp_path):
    llm_bible.build(
        documents(tmp_path / "docs"), chat(tmp_path / "chat", ("2026-01-05", "ada: Lamps cost $35 to replace."))
    )
    calls, commits = len(server.requests), llm_bible.commits()
    assert sum(request.shape.endswith("Reading") for request in server.requests) == 7
    # One prefix for each step, and no prompt that reads a source knows of another.
    assert len({(request.shape, request.system) for request in server.requests}) == len(
        {request.shape for request in server.requests}
    )
    assert not any(
        "Desks" in request.user and "Lamps" in request.user for request in server.requests if "Reading" in request.shape
    )

    llm_bible.build()
    llm_bible.sql("UPDATE pipeline SET version = ''; DELETE FROM units; DELETE FROM articles")
    llm_bible.build()
    llm_bible.using(llm_model=None).build()
    assert (len(server.requests), llm_bible.commits()) == (calls, commits)

    traced = llm_bible.sql(
        "SELECT r.step, array_agg(c.about->>'path') AS paths FROM replies r LEFT JOIN reply_revisions USING (digest) "
        "LEFT JOIN revision_contents c USING (revision_id) GROUP BY digest"
    )
    assert all(None not in row["paths"] for row in traced)
    assert any({"Lamps.md", "general"} <= set(row["paths"]) for row in traced if row["step"] == "link")


def test_chatter_costs_nothing_but_a_short_answer_is_read(llm_bible, server, tmp_path):
    idle = [
        ("2026-01-05", "ada: Good morning all :sunny:", "bo: morning!", "eve: Thanks, team"),
        ("2026-01-06", "ada: Anyone up for noodles?", "bo: yes please"),
        ("2026-01-07", "ada: Does anyone know where the quarterly tax forms are kept?"),
    ]
    llm_bible.build(chat(tmp_path, *idle))
    assert (server.requests, llm_bible.status().model.pending) == ([], 0)
    llm_bible.build(chat(tmp_path, *idle, ("2026-01-08", "ada: Do contractors get parking permits?", "bo: No.")))
    assert [request.shape for request in server.requests] == ["ChatReading"]


def test_calls_run_side_by_side_up_to_the_limit(llm_bible, server, fake_llm, tmp_path, monkeypatch):
    monkeypatch.setattr("compiler.llm_pipeline.DOCUMENTS_AT_ONCE", 1)
    together = threading.Barrier(3, timeout=60)

    def respond(request):
        if request.shape == "DocumentReading":
            together.wait()
        return fake_llm(request)

    server.respond = respond
    llm_bible.using(llm_concurrency=3).build(documents(tmp_path))
    assert server.max_concurrent == 3


def test_a_dry_run_stores_and_sends_nothing_and_comes_near_the_cost(llm_bible, server, tmp_path):
    priced = llm_bible.using(**PRICES)
    changes, estimate, _ = full_build.dry_run_build(priced.store, [documents(tmp_path)])
    assert (changes["added", "file"], estimate.units) == (6, 6)
    assert (server.requests, priced.status().sources, priced.sql("SELECT id FROM revisions")) == ([], [], [])
    assert list(priced.settings.home.glob("blobs/*/*")) == []

    priced.build(tmp_path)
    spent = priced.status().model.today
    assert spent.calls == len(server.requests)
    assert spent.cost == pytest.approx((2 * spent.sent + 10 * spent.received) / 1e6)
    assert spent.cost / 2 < estimate.cost < spent.cost * 2
    assert full_build.dry_run_build(priced.store)[1].cost == 0


@pytest.mark.parametrize("limit", [{"daily_tokens": 6000}, {"daily_budget": 0.015}])
def test_the_daily_budget_pauses_compiling_and_the_next_day_goes_on(llm_bible, server, tmp_path, limit):
    frugal = llm_bible.using(**PRICES, **limit, llm_concurrency=1)
    frugal.build(documents(tmp_path))
    state = frugal.status().model
    assert 0 < state.today.sent <= 7500
    assert state.pending and not state.setbacks
    assert len(frugal.slugs()) == 6
    assert frugal.ask("What do lockers cost to replace?")["mode"] == "model"

    for _ in range(8):
        frugal.sql("UPDATE spend SET day = day - 100 - (SELECT count(*) FROM spend)::int WHERE day = current_date")
        frugal.build()
    assert (frugal.status().model.pending, frugal.status().model.unwritten) == (0, 0)
    assert len({request.user for request in server.requests}) == len(server.requests)


def test_a_backfill_goes_newest_first_and_short_threads_share_a_prompt(llm_bible, server, tmp_path, monkeypatch):
    monkeypatch.setattr(full_build, "UNITS_UNDER_BUDGET", 3)
    threads = [(f"2026-01-0{day}", f"ada: Falcon got {day + 10} new nodes.", "bo: Thanks") for day in range(1, 6)]
    llm_bible.using(daily_tokens=10**6).build(chat(tmp_path, *threads))
    steps = [
        (r.shape, re.findall(r"got (\d+)", r.user)) for r in server.requests if r.shape in ("ChatReading", "Writing")
    ]
    assert steps[:3] == [
        ("ChatReading", ["15", "14", "13"]),
        ("Writing", ["13", "14", "15"]),
        ("ChatReading", ["12", "11"]),
    ]


def test_a_large_backlog_waits_for_a_yes_each_time(llm_bible, server, tmp_path):
    wary = llm_bible.using(llm_confirm_tokens=30)
    wary.build(documents(tmp_path, 2))
    assert (server.requests, wary.status().model.needs_approval) == ([], True)
    assert "lent by the office" in wary.page("desks")
    admin = wary.browser("root")
    assert "approval to read 2 documents" in admin.get("/admin/spend").text
    assert wary.admin("POST", "/model/approval", who="eve").status_code == 403
    admin.submit("/admin/spend/approve")
    wary.build()
    assert wary.status().model.pending == 0

    wary.build(documents(tmp_path, 4))
    assert wary.status().model.pending == 2
    wary.build(approves=lambda: True)
    assert wary.status().model.pending == 0


def test_a_budget_without_prices_is_refused(monkeypatch):
    monkeypatch.setenv("BIBLE_LLM_MODEL", "some-model")
    monkeypatch.setenv("BIBLE_DAILY_BUDGET", "5")
    with pytest.raises(UsageError, match="needs a price for some-model"):
        load()


def test_never_send_holds_for_a_subfolder_and_a_source_that_comes_back(llm_bible, server, tmp_path):
    folder = write(tmp_path, {"a.md": "# Desks\n\nDesks are oak.", "legal/b.md": "# Zqsuit\n\nThe zqsuit costs $5."})
    llm_bible.build(folder, never_send=True)
    llm_bible.build(folder / "legal", readers=["ada"])
    llm_bible.remove(folder)
    sending = llm_bible.using(llm_send_restricted=True)
    sending.build(folder)
    assert server.requests == []
    sending.build(folder, never_send=False)
    assert server.requests and not any("zq" in request.user.lower() for request in server.requests)


def test_an_edited_schema_is_priced_first_and_then_changes_the_pages(llm_bible, server, fake_llm, tmp_path):
    facts = ["Acme sells us paper.", "Acme bills us monthly."]
    claims = [
        claim(text, about=["Acme"], section=section) for text, section in zip(facts, ["Summary", "Terms"], strict=True)
    ]
    fake_llm.readings["Acme"] = {"subjects": [subject("Acme", "vendor")], "claims": claims}
    priced = llm_bible.using(**PRICES)
    priced.build(write(tmp_path / "docs", {"acme.md": "# Acme\n\n" + " ".join(facts)}))
    assert "type: topic" in priced.page("acme")

    folder, calls = tmp_path / "schema", len(server.requests)
    with priced.store.building() as db:
        wiki_schema.export(db, folder, None)
        write(folder, {"templates/vendor.md": "\ufeff# Vendors\r\n\r\nA firm that we buy from.\r\n\r\n## Terms\r\n"})
        write(folder, {"AGENTS.md": (folder / "AGENTS.md").read_text() + "- Prefer short sentences.\n"})
        files = wiki_schema.read(db, folder, None)
        assert wiki_schema.changed(db, files, None) == ["AGENTS.md", "templates/vendor.md"]
        estimate = wiki_schema.preview(priced.store, db, files, None, SILENT)
        assert (estimate.units, len(server.requests)) == (1, calls) and estimate.cost > 0
        assert "vendor" not in conventions.current(db).templates
        conventions.save(db, "test", files, None)
    priced.build()
    assert all(
        words in server.requests[calls].system for words in ("Prefer short sentences.", "A firm that we buy from.")
    )
    assert "type: vendor" in priced.page("acme")
    repo = priced.files()
    assert "(pages/acme.md)" in repo["company/index.md"] and "company/templates/vendor.md" in repo


def test_a_teams_conventions_reword_its_pages_without_reading_anything_again(llm_bible, server, fake_llm, tmp_path):
    first = "ada: Desks are lent by the office. Desks go back on Fridays."
    llm_bible.build(chat(tmp_path, ("2026-01-05", first), ("2026-01-06", "bo: Desks are rented by the year.")))
    server.requests.clear()
    with llm_bible.store.building() as db:
        team, files = wiki_schema.team_id(db, "company"), {"AGENTS.md": "- Write in British English.\n"}
        estimate = wiki_schema.preview(llm_bible.store, db, files, team, SILENT)
        assert (estimate.units, estimate.pages) == (0, 1)
        conventions.save(db, "test", files, team)
    llm_bible.build()
    assert {(request.shape, "British English" in request.system) for request in server.requests} == {("Writing", True)}
    assert "British English" in llm_bible.files()["company/AGENTS.md"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"AGENTS.md": "---\nranks: [oops\n---\n"}, "not YAML"),
        ({"AGENTS.md": "---\nrank: []\n---\n"}, "rank: Extra inputs"),
        ({"AGENTS.md": "word " * 3000}, "prompts hold 12,000"),
        ({"templates/My Type.md": "# Mine\n\nText."}, "cannot name a page type"),
        ({"templates/vendor.md": "## Terms\n"}, "must open with a heading"),
    ],
)
def test_a_broken_schema_is_refused_with_its_cause(bible, tmp_path, files, cause):
    with bible.store.reading() as db:
        wiki_schema.export(db, tmp_path, None)
        with pytest.raises(UsageError, match=cause):
            wiki_schema.read(db, write(tmp_path, files), None)


def test_a_small_change_to_a_long_source_is_read_in_few_parts():
    def prompts(sections):
        text = "\n\n".join(f"## Rack {n}\n\n" + f"Rack {n} holds heavy disks and spare cables. " * 12 for n in sections)
        source = Provenance(item="i", revision=1, kind="file", title="Racks", path="racks.md", url="")
        parsed_text = ParsedText(id=1, source=source, document=parse("text/markdown", text.encode())[0])
        return {part.prompt for part in prompt_parts.split(Unit(origin="", parsed_texts=(parsed_text,)))}

    before, after = prompts(range(1, 200)), prompts(range(200))
    assert len(after - before) <= len(after) / 4
