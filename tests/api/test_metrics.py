import re
import shutil
from pathlib import Path

from prometheus_client import generate_latest

from jobs import worker
from services.build import full_build
from services.monitoring.health import Health
from services.monitoring.metrics import Metrics
from tests.support.installation import write
from tests.support.processes import samples

LEAVE = {"leave.md": "# Leave\n\nStaff get 20 days of leave."}


def scraped(bible):
    return samples(Metrics(Health(bible.store)).scrape().decode())


def test_the_main_port_gives_metrics_to_admins_only_and_counts_by_template(bible):
    assert [bible.client.get("/metrics").status_code, bible.get("/metrics").status_code] == [401, 403]
    before = samples(bible.get("/metrics", "root").text)
    for path in ("/v1/teams/one/pages", "/v1/teams/two/pages", "/static/app.js", "/livez"):
        bible.get(path)
    after = samples(bible.get("/metrics", "root").text)
    counted = "bible_request_duration_seconds_count GET "
    grown = {key.removeprefix(counted): n - before.get(key, 0) for key, n in after.items() if key.startswith(counted)}
    assert {key: n for key, n in grown.items() if n} == {
        "/v1/teams/{team}/pages 404": 2,
        "/static 200": 1,
        "/metrics 200": 1,
    }


def test_the_figures_follow_the_installation_and_are_all_documented(llm_bible, tmp_path):
    bible = llm_bible.using(llm_price_in=1, llm_price_out=2, daily_tokens=10**6)
    docs = write(tmp_path / "docs", LEAVE)
    bible.build(docs)
    full_build.ingest(bible.store, "test", [write(docs, {"kiln.md": "# Kiln\n\nThe kiln fires at 900 degrees."})])
    shutil.rmtree(docs)
    full_build.ingest(bible.store, "test")
    bible.sql("INSERT INTO remotes (team_id, url, pushed, error) SELECT id, '', '', 'refused' FROM teams")
    bible.sql("INSERT INTO inbox (source_id, payload) VALUES (1, '{}')")
    bible.sql("INSERT INTO rejects SELECT min(id), 99, '{}' FROM units")
    found, status = scraped(bible), bible.status()
    assert found["bible_source_failing folder 1"] == found["bible_push_failing 1"] == 1
    assert found["bible_source_lag_seconds folder 1"] > 0
    assert found["bible_backlog embeddings"] == status.backlog.embeddings > 0
    assert found["bible_backlog model_readings"] == status.model.pending == 1
    assert found["bible_backlog slack_events"] == found["bible_backlog wikis"] == 1
    assert found["bible_gate_rejects claim"] == status.model.rejected > 0
    sent = sum(n for key, n in found.items() if key.startswith("bible_model_tokens_total sent"))
    assert sent == status.model.total.sent > 0
    assert found["bible_spent_today cost"] == status.model.today.cost > 0

    text = Metrics(Health(bible.store)).scrape().decode()
    page = (Path(__file__).parents[2] / "docs" / "admin" / "monitoring.md").read_text()
    text += "".join(generate_latest(metric).decode() for metric in (worker.SECONDS, worker.FAILURES))
    assert set(re.findall(r"# TYPE (bible_\w+)(?<!_created) ", text)) == set(re.findall(r"`(bible_\w+)`", page))


def test_figures_are_kept_between_scrapes(bible, tmp_path, monkeypatch):
    monkeypatch.setattr("services.monitoring.metrics.CACHE_SECONDS", 600)
    metrics = Metrics(Health(bible.store))
    assert b"bible_backlog" in metrics.scrape()
    bible.build(write(tmp_path / "docs", LEAVE))
    assert "bible_source_failing folder 1" in scraped(bible).keys() - samples(metrics.scrape().decode()).keys()
