import base64

import pytest

from services.integrity import verify
from tests.support.live_sources import connect, sync

TEXT = "# Kiln\n\nThe zqkiln fires at 900 degrees."


def push(bible, who="ada", **body):
    return bible.client.post("/v1/documents", headers=bible.headers(who), json={"name": "kiln.md", **body})


def test_a_document_is_its_senders_alone_until_shared_and_keeps_its_readers_when_replaced(bible):
    first = push(bible, text=TEXT)
    assert (first.status_code, first.json()["readers"]) == (201, ["email:ada@example.com"])
    assert ("900" in bible.found("zqkiln", "ada"), bible.found("zqkiln", "bo")) == (True, "")
    assert push(bible, text=TEXT, readers=["Bo@example.com"]).json()["revision"] == 1

    again = push(bible, base64=base64.b64encode(TEXT.replace("900", "950").encode()).decode())
    assert (again.status_code, again.json()["id"], again.json()["revision"]) == (200, first.json()["id"], 2)
    (citation,) = bible.ask("At how many degrees does the zqkiln fire?", "bo")["citations"]
    assert "950" in bible.get(citation["source"]["url"], "bo").text
    assert bible.found("zqkiln", "eve") == ""
    assert push(bible, text=TEXT, readers=[]).json()["readers"] == ["email:ada@example.com"]


def test_an_upload_reaches_the_wiki_and_only_its_sender_can_replace_or_remove_it(bible):
    sent = {"headers": bible.headers("ada"), "files": {"file": ("kiln.md", TEXT)}, "data": {"everyone": "true"}}
    item = bible.client.post("/v1/documents", **sent).raise_for_status().json()["id"]
    assert push(bible, "bo", text="Something else.").json()["id"] != item
    bible.build()
    assert "900" in bible.page("kiln")
    for who, status in (("bo", 404), ("ada", 204), ("ada", 404)):
        assert bible.client.delete(f"/v1/documents/{item}", headers=bible.headers(who)).status_code == status
    assert "900" not in bible.found("zqkiln", "ada")
    bible.build()
    assert (bible.slugs(), verify(bible.store).damage) == (set(), [])


def test_only_members_send_to_a_team_and_guests_to_none(bible, slack):
    slack.add_user("gus", guest=True)
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    bible.admin("PUT", "/teams/pottery", readers=["ada@example.com", "gus@example.com"])
    assert push(bible, text=TEXT, team="pottery").json()["team"] == "pottery"
    hidden, absent = (push(bible, "bo", text=TEXT, team=team) for team in ("pottery", "none"))
    assert (hidden.status_code, hidden.text) == (404, absent.text)
    assert push(bible, "gus", text=TEXT, team="pottery").status_code == 403


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "either `text` or `base64`"),
        ({"base64": "%%%"}, "not valid base64"),
        ({"text": ""}, "empty"),
        ({"text": "x", "name": "a.exe"}, "supported type"),
        ({"text": "x", "name": "a.pdf"}, "damaged"),
        ({"text": "x", "reader": ["bo@example.com"]}, "body.reader"),
        ({"text": "x", "readers": ["bo"]}, "not an email address"),
        ({"text": "x", "url": "javascript:alert(1)"}, "body.url"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(bible, body, cause):
    reply = push(bible, **body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text
    assert bible.sql("TABLE revisions") == []


def test_what_was_taken_out_before_sharing_does_not_reach_the_new_readers(bible):
    draft = "---\ndate: {}\n---\n" + TEXT
    push(bible, text=draft.format("2020-01-01") + "\n\nWe will dismiss Zqpotter in 3 weeks.")
    push(bible, text=draft.format("2021-01-01"))
    assert "Zqpotter" in bible.get("/v1/teams/company/pages/kiln", "ada", as_of="2020-06-01").text
    push(bible, text=draft.format("2021-01-01"), everyone=True)
    assert bible.get("/v1/teams/company/pages/kiln", "bo", as_of="2020-06-01").status_code == 404
