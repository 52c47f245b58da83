import json

import pytest

from connectors.slack.messages import items
from store.raw import channel_names
from store.raw.revisions import public_id
from tests.fakes.slack.bot_server import BotServer
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.erasure import erase
from tests.support.live_sources import connect, deliver, eventually, follow, sync

FIRST, SECOND, LATER = "1700000000.000100", "1700000900.000100", "1710000000.000100"
ORIGINAL, COMMENT = "The offsite is in zqlisbon on 4 May.", "The offsite needs zqpassports from everyone."
USERS = [user("U1", "Ada Park"), user("U2", "Bo Lind"), user("U3", "Eve Stone")]
GENERAL, PLANS = channel("C1", "general", ["U1", "U2", "U3"]), channel("C2", "zqplans", ["U1"])


def copy_of(channel_id, ts, text):
    link = f"https://acme.slack.com/archives/{channel_id}/p{ts.replace('.', '')}"
    marks = {"is_share": True, "is_msg_unfurl": True, "channel_id": channel_id, "channel_name": "zqplans", "ts": ts}
    return {**marks, "from_url": link, "text": text, "fallback": text, "footer": "Posted in #zqplans"}


def export(path, messages, *, private=False):
    listed = {"channels": [GENERAL], "groups": [PLANS]} if private else {"channels": [GENERAL, PLANS]}
    return write_export(path, users=USERS, messages=messages, **listed)


def shown(bible, key):
    """All that Eve gets of a message, and of the wiki."""
    item = public_id(key)
    served = bible.get(f"/v1/items/{item}/original").text, bible.browser("eve").get(f"/source/{item}").text
    return json.dumps([*served, bible.found("offsite"), bible.ask("Where is the offsite?"), bible.files()])


@pytest.fixture
def stored_whole(monkeypatch):
    """Messages are stored with their copies and labels, as the first release stored them."""
    monkeypatch.setattr(items, "without_copy", lambda attachment: attachment, raising=False)
    monkeypatch.setattr(items, "without_channel_labels", lambda serialised, keep: serialised, raising=False)


@pytest.mark.parametrize("fate", ["deleted", "edited", "closed", "hidden", "erased"])
def test_a_forward_does_not_outlive_its_message(bible, tmp_path, fate):
    forward = message(SECOND, COMMENT, "U2", attachments=[copy_of("C2", FIRST, ORIGINAL)])
    bible.build(export(tmp_path / "first", {"zqplans": [message(FIRST, ORIGINAL)], "general": [forward]}))
    hits = [hit for hit in bible.search("offsite zqlisbon") if "zqlisbon" in hit["text"]]
    assert [source["author"] for hit in hits for source in hit["sources"]] == ["Ada Park"]

    item = public_id(f"slack:T1:C2:{FIRST}")
    news = {
        "deleted": message(LATER, "", subtype="message_deleted", deleted_ts=FIRST),
        "edited": message(LATER, "It is postponed.", subtype="message_changed", original_ts=FIRST),
        "closed": message(LATER, "This is private now."),
    }
    if fate in news:
        bible.build(export(tmp_path / "second", {"zqplans": [news[fate]]}, private=fate == "closed"))
    elif fate == "hidden":
        bible.admin("PUT", f"/hidden/{item}").raise_for_status()
    else:
        erase(bible, items=[item])
        assert bible.sql("SELECT digest FROM blobs WHERE position('zqlisbon' IN content) > 0") == []
    bible.build()
    seen = shown(bible, f"slack:T1:C1:{SECOND}")
    assert "zqlisbon" not in seen and "zqpassports" in seen


def test_a_live_forward_keeps_only_the_forwarders_words(bible, slack):
    ada = slack.add_user("ada").id
    general, plans = (slack.add_channel(name, [ada]).id for name in ("general", "plans"))
    original = slack.post(plans, ada, ORIGINAL).id
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    forward = slack.post(general, ada, COMMENT, attachments=[copy_of(plans, original, ORIGINAL)])
    for payload in (forward, slack.delete(plans, original)):
        deliver(bible, slack, payload)
        follow(bible)
    seen = shown(bible, slack.key(general, forward.id))
    assert "zqlisbon" not in seen and "zqpassports" in seen


@pytest.mark.usefixtures("stored_whole")
def test_copies_and_labels_that_are_stored_already_are_not_read(bible, tmp_path):
    text = f"{COMMENT} Ask in <#C2|zqplans>, <#C9|zqunknown> or <#C1|general>."
    forward = message(SECOND, text, "U2", attachments=[copy_of("C1", FIRST, ORIGINAL)])
    bible.build(export(tmp_path / "export", {"general": [forward]}, private=True))
    (stored,) = bible.sql("SELECT convert_from(content, 'UTF8') AS text FROM blobs")
    assert "zqlisbon" in stored["text"] and "zqunknown" in stored["text"]
    seen = shown(bible, f"slack:T1:C1:{SECOND}")
    assert "Ask in #private-channel, #private-channel or #general." in seen
    assert [word for word in ("zqlisbon", "zqplans", "zqunknown") if word in seen] == []


@pytest.mark.parametrize("newer_first", [False, True])
def test_a_name_leaves_old_exports_when_a_newer_one_shows_the_channel_as_private(bible, tmp_path, newer_first):
    mention = message(FIRST, "The offsite is planned in <#C2|zqplans> and <#C1|general>.")
    own = message(SECOND, "The budget is kept here in <#C2|zqplans>.")
    older = export(tmp_path / "older", {"general": [mention], "zqplans": [own]})
    newer = export(tmp_path / "newer", {"general": [message(LATER, "Good morning.")]}, private=True)
    bible.build(newer if newer_first else older)
    assert newer_first or "planned in #zqplans and #general" in bible.found("zqplans")
    bible.build(older if newer_first else newer)
    seen = shown(bible, f"slack:T1:C1:{FIRST}")
    assert "zqplans" not in seen and "planned in #private-channel and #general" in seen
    assert "kept here in #zqplans" in bible.found("budget", "ada")
    revisions = bible.sql("TABLE revisions")
    bible.build()
    assert bible.sql("TABLE revisions") == revisions
    bible.shell("verify")


def test_messages_are_searched_for_names_only_when_a_channel_is_new_or_has_closed(bible, tmp_path, monkeypatch):
    mention = message(FIRST, "The offsite is planned in <#C2|zqplans>.")
    bible.build(export(tmp_path / "chat", {"general": [mention]}, private=True))
    asked, rows = [], channel_names.rows
    monkeypatch.setattr(channel_names, "rows", lambda db, name, **given: asked.append(name) or rows(db, name, **given))
    bible.build(export(tmp_path / "chat", {"general": [mention, message(LATER, "Lunch is at 12.")]}, private=True))
    assert "at 12" in bible.found("lunch") and "channel_names.exposed" not in asked


@pytest.mark.parametrize("paused", [False, True])
def test_a_name_goes_with_the_event_that_makes_its_channel_private_and_can_come_back(bible, slack, paused):
    ada = slack.add_user("ada").id
    general, plans = (slack.add_channel(name, [ada]).id for name in ("general", "zqplans"))
    slack.post(general, ada, f"The offsite is planned in <#{plans}|zqplans>.", ago=40)
    connect(bible, "chat", slack.options(), slack.secrets())
    sync(bible, "chat")
    assert "planned in #zqplans" in bible.found("offsite")
    if paused:
        bible.shell("source pause chat")
    deliver(bible, slack, slack.make_private(plans))
    follow(bible)
    assert "planned in #private-channel" in bible.found("offsite")
    if paused:
        bible.shell("source resume chat")
    slack.make_private(plans, False)
    sync(bible, "chat")
    assert "planned in #zqplans" in bible.found("offsite")


def test_a_question_to_the_bot_keeps_no_private_channels_name(bible):
    with BotServer() as slack:
        ada = slack.add_user("ada").id
        general, plans = slack.add_channel("general", [ada]).id, slack.add_channel("zqplans", [ada], private=True).id
        connect(bible, "chat", slack.options(), slack.secrets())
        sync(bible, "chat")
        body, headers = slack.sign_form(slack.command(general, ada, f"Who owns <#{plans}|zqplans> and <#{general}|>?"))
        bible.client.post("/slack/events/chat", content=body, headers=headers).raise_for_status()
        eventually(lambda: any(said.only for said in slack.said))
        assert "Who owns #private-channel and #general?" in slack.said[-1].text
