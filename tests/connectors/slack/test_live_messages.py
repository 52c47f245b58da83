import gc
import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from connectors.slack.export.connector import SlackExport
from connectors.slack.messages.message import parse
from schema.events import Item, ItemDeleted, ItemUnchanged, ScanFinished, Skipped, SyncCheckpoint
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.fakes.slack.small_workspace import MemoryStore, SmallWorkspace
from tests.fakes.slack.workspace import BOT_USER, TEAM

HISTORY, REPLIES = "conversations.history", "conversations.replies"


@pytest.fixture
def office(slack):
    return SmallWorkspace(slack)


def interrupt(office, depth, pages):
    """Stops a read, as a kill would, once so many pages are stored."""

    def cut():
        left = pages
        for event in office.workspace.read(known=office.store, cursor=office.store.cursor, depth=depth):
            yield event
            left -= isinstance(event, SyncCheckpoint) and "resume" in (event.cursor or "")
            if not left:
                return

    office.store.apply(cut())


def listed(office, channel):
    return [event for event in office.store.last(ScanFinished) if event.scope.startswith(office.slack.key(channel))]


def test_a_late_reply_to_a_month_old_thread_is_stored(slack, office):
    thread = office.say("Who owns billing?", ago=30)
    slack.reply(office.general, thread, office.bo, "I do.", ago=29)
    office.sync()
    late = slack.reply(office.general, thread, office.ada, "Now I do.").id
    assert [item.key for item in office.sync().last(Item)] == [slack.key(office.general, late)]
    assert office.item(late).details == {"ts": late, "thread": thread}
    assert office.item(late).url.endswith(f"?thread_ts={thread}&cid={office.general}")


def test_a_webhook_message_with_only_an_attachment_keeps_its_fact(slack, office):
    ts = slack.post(office.general, None, "", attachments=[{"text": "The deploy window is 14:00."}]).id
    office.sync()
    assert [block.text for block in parse(office.item(ts).content).blocks] == ["The deploy window is 14:00."]


@pytest.mark.parametrize("empty_pages", [False, True])
def test_short_and_empty_pages_broadcasts_and_repeated_parents_give_each_message_once(slack, office, empty_pages):
    slack.empty_pages = empty_pages
    thread = office.say("Parent", ago=2)
    slack.fill(office.general, office.ada, 5)
    for number in range(7):
        slack.reply(office.general, thread, office.bo, f"Reply {number}", broadcast=number % 2)
    keys = [event.key for event in office.sync().events if isinstance(event, Item | ItemUnchanged)]
    assert sorted(keys) == sorted(slack.expected_messages())
    office.assert_mirrored()


def test_a_rescan_finds_edits_deletions_and_renames_and_keeps_the_rest(slack, office):
    edited, deleted, _ = (office.say(text, ago=50) for text in ("Old", "Gone", "Same"))
    office.sync()
    slack.edit(office.general, edited, "New")
    slack.delete(office.general, deleted)
    assert (len(office.sync().last(Item)), len(office.store.last(ItemUnchanged))) == (1, 1)
    assert office.texts == ["New", "Same"]
    slack.rename(office.general, "lobby")
    slack.rename_user(office.ada, "Ada King")
    office.sync()
    item = office.item(edited)
    assert (item.path, item.places, item.author) == ("lobby", ("lobby", office.general), "Ada King")
    assert item.scope == f"{item.acl}:{datetime.fromtimestamp(float(edited), UTC).date()}"


def test_a_tombstone_is_removed_and_its_replies_stay(slack, office):
    thread = office.say("Parent")
    slack.reply(office.general, thread, office.bo, "Reply")
    office.sync()
    slack.delete(office.general, thread)
    assert office.sync().last(ItemDeleted) == [ItemDeleted(key=slack.key(office.general, thread))]
    assert office.texts == ["Reply"]


def test_the_bots_words_noise_and_direct_messages_are_never_stored(slack, office):
    answer = slack.post(office.general, BOT_USER, "An answer").id
    slack.reply(office.general, answer, office.bo, "Thanks")
    slack.join(office.general, office.bo)
    for kind in ("im", "mpim"):
        office.say("Private words", slack.add_channel(kind, [office.ada], direct=kind).id)
    office.sync()
    assert office.texts == ["Thanks"]


@pytest.mark.parametrize("method", [HISTORY, REPLIES])
def test_an_error_in_one_channel_or_thread_deletes_nothing_there_and_the_rest_goes_on(slack, office, method):
    slack.reply(office.general, office.say("Parent"), office.bo, "Reply")
    office.sync()
    office.say("Elsewhere", office.vault)
    slack.fail(method, 500, times=None, channel=office.general)
    office.sync()
    assert office.texts == ["Elsewhere", "Parent", "Reply"]
    assert not listed(office, office.general)
    (missed,) = office.missed
    assert (missed.path, missed.acl) == ("#general", slack.key(office.general))
    assert "general" not in missed.reason


def test_a_reply_without_its_list_of_messages_deletes_nothing(slack, office):
    office.say("Stays")
    office.sync()
    slack.fail(HISTORY, {"ok": True}, channel=office.general)
    office.sync()
    assert office.texts == ["Stays"]
    assert office.missed


def test_a_free_plan_keeps_what_it_hides_and_the_replies_to_that(slack, office):
    hidden = office.say("Hidden parent", ago=100)
    slack.reply(office.general, hidden, office.bo, "Orphan", ago=2)
    slack.attach(office.general, office.bo, "notes.md", "Notes", text="With file", thread_ts=hidden, ago=2)
    thread = office.say("Visible", ago=20)
    gone = [office.say("Deleted", ago=5), slack.reply(office.general, thread, office.bo, "Deleted too", ago=4).id]
    office.sync()
    slack.hidden_before = float(hidden) + 86400
    for ts in gone:
        slack.delete(office.general, ts)
    office.sync()
    office.assert_mirrored()
    assert not office.missed


@pytest.mark.parametrize("ignore_bounds", [False, True])
def test_expired_cursors_lose_nothing(slack, office, ignore_bounds):
    slack.ignore_bounds = ignore_bounds
    thread = office.say("Parent")
    slack.fill(office.general, office.ada, 10)
    for number in range(5):
        slack.reply(office.general, thread, office.bo, f"Reply {number}")
    slack.fail(HISTORY, "expire", nth=3, channel=office.general)
    slack.fail(REPLIES, "expire", nth=2)
    assert len(office.sync().last(Item)) == 16
    assert not office.missed
    office.assert_mirrored()


def test_a_server_that_ignores_bounds_and_expires_every_cursor_is_given_up_on(slack, office):
    slack.ignore_bounds = True
    slack.fill(office.general, office.ada, 7)
    slack.fail(HISTORY, "expire", times=None)
    office.sync()
    assert "invalid_cursor" in office.missed[0].reason
    assert not listed(office, office.general)


@pytest.mark.parametrize("ignore_bounds", [False, True])
def test_a_resumed_full_read_goes_on_and_then_rescans_its_first_part(slack, office, ignore_bounds):
    slack.ignore_bounds = ignore_bounds
    slack.fill(office.general, office.ada, 12)
    stamps = list(slack.rooms[office.general].timeline)
    interrupt(office, "full", 2)
    assert len(office.messages) == 6
    slack.delete(office.general, stamps[-1])
    slack.edit(office.general, stamps[-2], "Edited meanwhile")
    office.say("Posted meanwhile")
    office.sync()
    assert slack.called(HISTORY)[0]["latest"] == stamps[6]
    office.assert_mirrored()


def test_a_poll_finishes_a_backfill_and_vouches_for_nothing(slack, office):
    slack.fill(office.general, office.ada, 9)
    interrupt(office, "changes", 1)
    office.say("Posted meanwhile")
    office.sync("changes")
    assert not listed(office, office.general)
    office.assert_mirrored()


@pytest.mark.parametrize("ignore_bounds", [False, True])
def test_a_poll_reads_only_the_last_days_and_the_threads_with_news(slack, office, ignore_bounds):
    slack.ignore_bounds = ignore_bounds
    office.say("Old", ago=30)
    slack.fill(office.general, office.ada, 12)
    quiet, answered, busy = (office.say(text, ago=1) for text in ("Quiet", "Answered", "Busy"))
    for thread, author in ((quiet, office.bo), (answered, BOT_USER), (busy, office.bo)):
        slack.reply(office.general, thread, author, "Earlier", ago=1)
    office.sync()
    slack.reply(office.general, busy, office.bo, "News")
    assert not office.sync("changes").last(ScanFinished)
    assert [query["ts"] for query in slack.called(REPLIES)] == [busy]
    assert len(slack.called(HISTORY)) == 2 + ignore_bounds
    assert {call.method for call in slack.calls} == {"auth.test", "conversations.list", HISTORY, REPLIES}
    office.assert_mirrored()


def test_a_poll_backfills_a_new_channel_and_one_that_a_sweep_abandoned(slack, office):
    office.say("Old secret", office.vault, ago=30)
    office.sync()
    slack.kick_bot(office.vault)
    office.sync("sweep")
    slack.invite_bot(office.vault)
    office.say("Old news", slack.add_channel("new", [office.gus], bot=False).id, ago=30)
    office.sync("changes")
    assert office.texts == ["Old news", "Old secret"]
    office.assert_mirrored()


def test_mentions_name_only_channels_that_are_known_to_be_open_and_forwards_keep_no_copy(slack, office):
    other = slack.add_channel("plans", [office.ada]).id
    forwards = [{"is_share": True, "channel_id": key, "text": f"From {key}"} for key in (other, office.vault, "C404")]
    ts = office.say(f"<#{other}> <#{office.vault}> <@{office.bo}>", attachments=forwards)
    office.sync()
    content = json.loads(office.item(ts).content)
    assert content["names"] == {other: "plans", office.bo: "Bo"}
    assert content["message"]["attachments"] == [{"is_share": True, "from_url": ""}] * 3
    slack.make_private(other)
    office.sync()
    assert b"plans" not in office.item(ts).content and b"From" not in office.item(ts).content


def test_an_export_gives_the_same_key_content_and_places_and_says_who_may_see_its_skips(slack, office, tmp_path):
    ts = office.say("Hello")
    office.sync()
    path = write_export(
        tmp_path / "export",
        users=[user(office.ada, "Ada", team_id=TEAM)],
        channels=[channel(office.general, "general", [office.ada])],
        messages={"general": [message(ts, "Hello", office.ada)]},
    )
    (path / "general" / "2020-01-01.json").write_text("{")
    events = list(SlackExport(path).read(known={}, cursor=""))
    (exported,), live = [event for event in events if isinstance(event, Item)], office.item(ts)
    assert (exported.key, exported.content, exported.places) == (live.key, live.content, live.places)
    assert [event.acl for event in events if isinstance(event, Skipped)] == [live.acl]


def test_memory_and_the_cursor_do_not_grow_with_a_backfill(slack, office):
    slack.page_size = 100
    slack.fill(office.general, office.ada, 1200)
    events, used = office.workspace.read(known=MemoryStore(), cursor=""), []
    tracemalloc.start()
    try:
        for event in events:
            if isinstance(event, SyncCheckpoint) and "resume" in event.cursor:
                assert len(event.cursor) < 300
                gc.collect()
                used.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert len(used) == 12
    assert used[-1] - used[2] < 50 * 900  # less than one ts for each message between them
