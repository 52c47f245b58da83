import pytest

from store.raw.revisions import public_id
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.erasure import erase, traces
from tests.support.live_sources import connect, deliver, follow, held, sync
from tests.support.reviewer import decide, staff

WORDS = ("zqhidden", "zqbuyer", "zqfile", "zqwrong", "zqplain", "zqsheet", "zqnote", "zqdraft")
QUERIES = ("bonus", "pays", "due", "deadline", "launch lunch", "total", "fee", "budget menu")


def seen(bible):
    """It searches for other words, since the audit log keeps what was asked."""
    found = "".join(bible.found(query, "ada") for query in QUERIES)
    return {word for word in WORDS if word in found}


def hide(bible, key, method="PUT"):
    bible.admin(method, f"/hidden/{public_id(key)}").raise_for_status()


@pytest.mark.parametrize("by_event", [True, False])
def test_decisions_follow_messages_and_files_to_a_new_channel_id(bible, slack, by_event):
    ada = slack.add_user("ada").id
    room = slack.add_channel("deals", [ada, slack.add_user("cleo").id], private=True).id
    hidden = slack.post(room, ada, "The zqhidden bonus is $9,000.").id
    erased = slack.attach(room, ada, "a.md", "The zqfile is due on 2 May.", text="The zqbuyer pays $4 million.").id
    slack.post(room, ada, "The zqwrong deadline is 3 March.")
    slack.post(room, ada, "The zqplain launch is on 4 June.")
    slack.attach(room, ada, "b.md", "The zqsheet total is $700.", text="A sheet.")
    slack.attach(room, ada, "c.md", "The zqnote fee is $80.", text="A note.")
    slack.attach(room, ada, "d.md", "# Plan\n\nThe zqdraft budget is $60.", text="A plan.")
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    assert seen(bible) == {*WORDS}
    files = {content[4:10]: key for key, content in held(bible).items() if isinstance(content, bytes)}
    hide(bible, slack.key(room, hidden))
    hide(bible, files[b"zqshee"])
    erase(bible, items=[public_id(slack.key(room, erased)), public_id(files[b"zqnote"])])
    decide(bible, "reject", "zqwrong", "zqdraft")

    for change in ("edited", "renamed"):
        moved = slack.change_id(room)
        room = moved.id
        if change == "edited":
            slack.edit(room, hidden, "The zqhidden bonus is $9,500.")
            slack.edit(room, erased, "The zqbuyer pays $5 million.")
        else:
            slack.rename(room, "ext-deals")
        if by_event:
            deliver(bible, slack, moved)
            follow(bible)
        sync(bible, "chat", "changes")
        assert seen(bible) == {"zqplain"}
    assert traces(bible) == set()
    bible.shell("verify")
    hide(bible, slack.key(room, hidden), "DELETE")
    sync(bible, "chat")
    assert seen(bible) == {"zqplain", "zqhidden"}


def export(path, room, name="deals", **others):
    said = [
        message("1700000000.000100", "The zqhidden bonus is $9,000."),
        message("1700000060.000100", "The zqbuyer pays $4 million."),
        message("1700000120.000100", "The zqwrong deadline is 3 March."),
    ]
    rooms = [channel(room, name, ["U1"]), *(channel(f"C{other.upper()}", other, ["U1"]) for other in others)]
    return write_export(path, users=[user("U1", "Ada Lane")], channels=rooms, messages={name: said, **others})


def stored(bible, room, ts):
    (row,) = bible.sql("SELECT key FROM items WHERE key LIKE %s", [f"slack:%:{room}:{ts}.000100"])
    return row["key"]


def decide_all(bible, room):
    hide(bible, stored(bible, room, 1700000000))
    erase(bible, items=[public_id(stored(bible, room, 1700000060))])


def test_decisions_follow_to_a_later_export_but_not_to_another_message_with_the_same_ts(bible, tmp_path):
    bible.build(export(tmp_path / "old.zip", "G1"))
    decide_all(bible, "G1")
    decide(bible, "reject", "zqwrong")
    lunch = [message("1700000000.000100", "The zqplain lunch is at 12:30.")]
    lunch.append(message("1700000060.000100", "The zqdraft menu has 3 dishes."))
    bible.build(export(tmp_path / "new.zip", "C1", lunch=lunch))
    assert seen(bible) == {"zqplain", "zqdraft"}
    bible.shell("verify")


def test_a_decision_under_the_new_id_reaches_what_is_stored_under_the_old(bible, tmp_path):
    bible.build(export(tmp_path / "old.zip", "G1"), export(tmp_path / "new.zip", "C1"))
    assert seen(bible) == {"zqhidden", "zqbuyer", "zqwrong"}
    decide_all(bible, "C1")
    new = public_id(stored(bible, "C1", 1700000120))
    (claim,) = bible.sql("SELECT id FROM claims WHERE record #>> '{evidence,source,item}' = %s", [new])
    staff(bible, "POST", "/reviews", claims=[claim["id"]], verdict="reject", note="Wrong.").raise_for_status()
    assert (seen(bible), traces(bible)) == (set(), set())
    bible.shell("verify")


def test_an_erasure_that_kept_only_an_id_follows_once_its_message_has_been_seen_again(bible, slack):
    ada = slack.add_user("ada").id
    room = slack.add_channel("deals", [ada]).id
    erased = slack.post(room, ada, "The zqbuyer pays $4 million.").id
    slack.post(room, ada, "The zqplain launch is on 4 June.")
    bible.sql("INSERT INTO barred VALUES (%s)", [public_id(slack.key(room, erased))])
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    slack.change_id(room)
    sync(bible, "chat")
    assert seen(bible) == {"zqplain"}
