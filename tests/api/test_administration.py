import json

import pytest

from tests.fakes.slack.slack_server import SIGNING_SECRET, TOKEN
from tests.support.installation import write
from tests.support.live_sources import connect, source, sync

LEAVE = {"leave.md": "# Leave\n\nStaff get 20 days of leave."}


def adding(slack, **secrets):
    options = slack.options().model_dump(exclude_defaults=True)
    return {"kind": "slack", "name": "chat", "options": options, "secrets": slack.secrets(**secrets).model_dump()}


def test_credentials_are_encrypted_never_returned_and_gone_with_their_source(bible, slack, google, caplog):
    caplog.set_level("DEBUG")
    bible = bible.using(api_urls=f"{slack.url}, {google.url}")
    drive = {"options": google.options().model_dump(), "secrets": {"key": google.key}}
    replies = [
        bible.admin("POST", "/sources", **adding(slack)).raise_for_status(),
        bible.admin("POST", "/sources", kind="drive", name="files", **drive).raise_for_status(),
        bible.admin("POST", "/sources", **adding(slack) | {"name": "no name"}),
        bible.admin("POST", "/sources", **adding(slack) | {"secrets": {"token": TOKEN, "other": TOKEN}}),
    ]
    bible.build()
    replies += [bible.admin("GET", "/status"), bible.admin("POST", "/sources/chat/test")]
    tables = bible.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    dump = str([bible.sql(f"TABLE {row['tablename']}") for row in tables])
    for secret in (TOKEN, SIGNING_SECRET, json.loads(google.key)["private_key"].splitlines()[3], "ya29."):
        assert secret not in dump + caplog.text + "".join(reply.text for reply in replies)
    assert (bible.settings.home / "secret.key").stat().st_mode & 0o077 == 0

    other = bible.using(secret_key="k" * 32)
    sync(other, "chat")
    assert "BIBLE_SECRET_KEY" in source(bible, "chat").error
    bible.admin("DELETE", "/sources/chat").raise_for_status()
    assert bible.sql("SELECT name FROM sources WHERE secrets IS NOT NULL") == [{"name": "files"}]


def test_a_refused_token_changes_nothing_and_a_missing_scope_is_named(bible, slack):
    bible = bible.using(api_urls=slack.url)
    refused = bible.admin("POST", "/sources", **adding(slack, token="xoxb-wrong"))
    assert (refused.status_code, "invalid_auth" in refused.text, bible.status().sources) == (422, True, [])
    slack.scopes.remove("files:read")
    added = bible.admin("POST", "/sources", **adding(slack)).json()
    assert any(finding["level"] == "warning" and "files:read" in finding["text"] for finding in added["findings"])
    assert bible.admin("POST", "/sources", **adding(slack)).json()["id"] == added["id"]


def test_the_api_reaches_only_approved_servers(bible, slack, google):
    drive = {"kind": "drive", "name": "files", "secrets": {"key": google.key}}
    for body in (adding(slack), drive):
        reply = bible.admin("POST", "/sources", **body)
        assert (reply.status_code, "BIBLE_API_URLS" in reply.text) == (403, True)
    assert slack.calls == google.calls == []


def test_the_api_reads_only_folders_in_approved_roots(bible, tmp_path):
    root, outside = write(tmp_path / "root" / "docs", LEAVE).parent, write(tmp_path / "root2", {"a.md": "Zqsecret."})
    (root / "link").symlink_to(outside)
    assert bible.admin("POST", "/sources", kind="folder", path=str(root / "docs")).status_code == 403
    bible = bible.using(folder_roots=str(root))
    paths = (outside, root / "link", root / ".." / "root2", tmp_path / "absent")
    assert len({bible.admin("POST", "/sources", kind="folder", path=str(path)).text for path in paths}) == 1

    bible.admin("POST", "/sources", kind="folder", path=str(root / "docs"), readers=["ada@example.com"])
    bible.build()
    assert (set(bible.pages("ada")), bible.pages("root")) == ({"company/leave"}, {})
    (root / "docs").rename(root / "old")
    (root / "docs").symlink_to(outside)
    bible.build()
    assert "symbolic link" in source(bible, "docs").error
    assert "Zq" not in bible.found("zqsecret", "ada")


def test_a_hidden_item_goes_at_once_and_stays_gone_through_edits(bible, tmp_path):
    bible.build(write(tmp_path / "docs", LEAVE), readers=["ada"])
    item = bible.search("leave", "ada")[0]["sources"][0]["id"]
    bible.admin("PUT", f"/hidden/{item}").raise_for_status()
    assert (bible.found("leave", "ada"), bible.pages("ada")) == ("", {})
    assert bible.get(f"/v1/items/{item}/original", "ada").status_code == 404
    bible.build(write(tmp_path / "docs", {"leave.md": "# Leave\n\nStaff get 25 days of leave."}))
    assert bible.found("leave", "ada") == ""
    assert [(hidden["id"], hidden["path"]) for hidden in bible.admin("GET", "/hidden").json()["items"]] == [
        (item, "[restricted]")
    ]
    bible.admin("DELETE", f"/hidden/{item}").raise_for_status()
    bible.build()
    assert "25 days" in bible.found("leave", "ada")
    actions = [row["action"] for row in bible.sql("SELECT action FROM audit ORDER BY id")]
    assert [action for action in actions if action.startswith("item")] == ["item.hide", "item.show"]


def test_nothing_gives_a_removed_inner_folder_to_the_readers_around_it(bible, tmp_path):
    docs = write(tmp_path / "docs", {**LEAVE, "hr/pay.md": "# Pay\n\nThe zqbonus is 9 percent."})
    bible.build(docs / "hr", readers=["ada"])
    bible.build(docs)
    bible.remove(docs / "hr")
    sync(bible, "docs", "changes")
    assert "zq" not in bible.found("zqbonus")
    bible.build()
    assert "zq" not in bible.found("zqbonus")


def test_a_fault_in_one_connector_stops_no_other_source(bible, slack, tmp_path, monkeypatch):
    connect(bible, "chat", slack.options(), slack.secrets())
    monkeypatch.setattr("connectors.slack.live.connector.identify", lambda _: {}[TOKEN])
    bible.build(write(tmp_path / "docs", LEAVE))
    assert bible.slugs() == {"leave"}
    assert source(bible, "chat").error == "Its connector failed (KeyError); please report this."


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/sources/none/pause", {}, 404, "no source"),
        ("POST", "/sources/docs/routes", {"place": "a", "team": "company"}, 422, "bible build PATH --team"),
        ("PUT", "/teams/company", {"readers": ["a@example.com"]}, 422, "always all employees"),
        ("PUT", "/teams/x", {"groups": ["@none"]}, 422, "No synced source has a group"),
        ("PUT", "/teams/x", {"reader": ["a@example.com"]}, 422, "body.reader"),
        ("PUT", "/teams/x", {"confirm": True}, 422, "Say who belongs"),
        ("PUT", "/hidden/leave.md", {}, 422, "not an item's id"),
    ],
)
def test_a_bad_request_names_its_cause(bible, tmp_path, method, path, body, status, cause):
    bible.using(folder_roots=str(tmp_path)).admin(
        "POST", "/sources", kind="folder", path=str(write(tmp_path / "docs", LEAVE))
    )
    reply = bible.admin(method, path, **body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


def test_a_watched_folder_that_comes_back_is_no_longer_a_failure(bible, tmp_path):
    docs = write(tmp_path / "docs", LEAVE | {"x.png": "?"})
    bible.build(docs)
    docs.rename(tmp_path / "away")
    bible.build()
    assert source(bible, "docs").state == "failed"
    (tmp_path / "away").rename(docs)
    (docs / "x.png").unlink()
    sync(bible, "docs", "changes")
    assert (source(bible, "docs").state, source(bible, "docs").skipped) == ("ok", [])
