import pytest

from tests.fakes.slack.chats import chat
from tests.support.installation import write

HOTELS, LOGS = "What is the hotel limit per night?", "How long does Falcon keep audit logs?"
PAGES = "/v1/teams/company/pages"


@pytest.fixture(params=["bible", "llm_bible"])
def either(request):
    return request.getfixturevalue(request.param)


def travel(day, *lines):
    return {"travel.md": f"---\ndate: {day}\n---\n# Travel\n\n" + "\n\n".join(["Trains are booked by staff.", *lines])}


def test_an_edited_file_is_read_as_it_was_under_todays_rights_until_it_is_deleted(either, server, tmp_path):
    docs = write(tmp_path / "docs", travel("2020-01-10", "The hotel limit is $150 per night."))
    either.build(docs)
    write(docs, travel("2020-06-10", "The hotel limit is $180 per night.", "Taxis need a receipt."))
    either.build(write(docs, {"pets.md": "---\ndate: 2020-05-01\n---\n# Pets\n\nDogs may visit on Fridays."}))

    def slugs(day, who="eve"):
        return {page["slug"] for page in either.get(PAGES, who, as_of=day).json()["pages"]} & {"travel", "pets"}

    def changes(since):
        found = either.get(f"{PAGES}/travel/changes", since=since).json()["changes"]
        return [(change["change"], change["citations"][0]["quote"], change["date"]) for change in found]

    then, now = either.ask(HOTELS, as_of="2020-06-09"), either.ask(HOTELS, as_of="2020-06-10")
    assert "$150" in then["answer"] and "$180" not in str(then) and then["citations"][0]["source"]["revision"] == 1
    assert "$180" in now["answer"] and "$150" not in str(now)
    assert then["mode"] == ("model" if either.settings.writer else "extractive")
    # Evidence is old or not as seen from that day.
    assert then["notices"] == [] and either.ask(HOTELS)["notices"][0]["kind"] == "old_evidence"
    assert not either.ask(HOTELS, as_of="2020-01-09")["answered"]
    assert either.client.post(PAGES, headers=either.headers("eve"), json={"answer": then["id"]}).status_code == 422

    page = either.get(f"{PAGES}/travel", as_of="2020-03-01").json()["markdown"]
    assert "$150" in page and "$180" not in page and "Taxis" not in page
    assert either.get(f"{PAGES}/pets", as_of="2020-03-01").status_code == 404
    assert [slugs(day) for day in ("2020-01-09", "2020-03-01", "2020-07-01")] == [set(), {"travel"}, {"travel", "pets"}]
    assert changes("2020-03-01") == [
        ("removed", "The hotel limit is $150 per night.", "2020-01-10"),
        ("added", "The hotel limit is $180 per night.", "2020-06-10"),
        ("added", "Taxis need a receipt.", "2020-06-10"),
    ]
    assert changes("2020-06-10") == [] and [change[0] for change in changes("2019-01-01")] == ["added"] * 3

    either.build(docs, readers=["ada"])
    server.requests.clear()
    assert "$150" in either.ask(HOTELS, "ada", as_of="2020-03-01")["answer"] and not server.requests
    assert not either.ask(HOTELS, as_of="2020-03-01")["answered"] and not slugs("2020-03-01")
    assert either.get(f"{PAGES}/travel/changes", since="2020-03-01").status_code == 404

    (docs / "travel.md").unlink()
    either.build()
    assert not either.ask(HOTELS, "ada", as_of="2020-03-01")["answered"] and not slugs("2020-03-01", "ada")


def test_chat_is_read_up_to_the_day_and_never_as_it_was_before_an_edit(llm_bible, server, tmp_path):
    def export(days):
        first = (
            "2020-03-01",
            f"ada: Falcon keeps audit logs for {days} days.",
            "bo: Falcon is very old now. Falcon is slow to start.",
        )
        correction = ("2020-04-01", "ada: Correction: Falcon keeps audit logs for 60 days.")
        path = chat(tmp_path / "chat", first, correction)
        # A reply in the first thread, a month later.
        late = (
            '[{"type": "message", "user": "bo", "ts": "1585742500.000001", "thread_ts": "1583064000.000000",'
            ' "text": "Falcon audit logs go to Zurich."}]'
        )
        return write(path, {"general/2020-04-02.json": late})

    llm_bible.build(export(30))
    server.requests.clear()
    then = llm_bible.ask(LOGS, as_of="2020-03-15")
    assert "30 days" in then["answer"] and "corrected" not in then["answer"]
    page = llm_bible.get(f"{PAGES}/falcon", as_of="2020-03-15").json()["markdown"]
    assert "30 days" in page and "Today: Sunday 2020-03-15" in server.requests[0].user
    for text in (str(then), page, *(request.user for request in server.requests)):
        assert "60 days" not in text and "Zurich" not in text
    assert "60 days" in llm_bible.ask(LOGS)["answer"]
    changes = llm_bible.get(f"{PAGES}/falcon/changes", since="2020-03-15").json()["changes"]
    assert sorted((change["change"], change["citations"][0]["quote"][-8:]) for change in changes) == [
        ("added", " Zurich."),
        ("added", "60 days."),
        ("removed", "30 days."),
    ]

    llm_bible.build(export(45))
    past = [llm_bible.ask(LOGS, as_of="2020-03-15"), llm_bible.get(f"{PAGES}/falcon", as_of="2020-03-15").json()]
    for reply in [*past, llm_bible.get(f"{PAGES}/falcon/changes", since="2020-03-15").json()]:
        assert "45 days" in str(reply) and "30 days" not in str(reply)
