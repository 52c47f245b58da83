import queue
import time

import pytest

from connectors.slack.live import directory_cache
from connectors.slack.live.events import socket_mode
from connectors.slack.live.events.payloads import is_signed, matters, revocations
from connectors.slack.live.events.socket_mode import Listener
from schema.errors import SourceError
from schema.events import EMPLOYEES, AccessRevoked, Acl, Item, SyncStarted
from tests.fakes.slack.slack_server import SIGNING_SECRET
from tests.fakes.slack.small_workspace import SmallWorkspace
from tests.fakes.slack.workspace import BOT_USER


@pytest.fixture
def office(slack):
    made = SmallWorkspace(slack)
    made.sync()
    return made


def test_one_message_under_two_event_ids_is_stored_once(slack, office):
    posted = slack.post(office.general, office.ada, "Hello")
    assert len(office.follow(posted, {**posted, "event_id": "Ev2"}).last(Item)) == 1
    assert not office.follow({**posted, "event_id": "Ev3"}).last(Item)


def test_a_rescan_finds_nothing_new_in_what_events_stored(slack, office):
    cursor, parent = (
        office.store.cursor,
        slack.post(office.general, office.ada, f"Hi <@{office.bo}> in <#{office.general}>"),
    )
    office.follow(parent, slack.attach(office.vault, office.gus, "notes.md", "Notes"))
    for broadcast in (False, True):
        reply = slack.reply(office.general, parent.id, office.bo, "Reply", broadcast=broadcast)
        office.follow(reply)
    office.follow(slack.edit(office.general, reply.id, "Edited"))
    office.follow(slack.change(office.general, reply.id, attachments=[{"from_url": "https://a.example", "title": "A"}]))
    assert office.store.cursor == cursor
    office.assert_mirrored()
    assert not office.sync().last(Item)


@pytest.mark.parametrize("together", [True, False])
def test_events_in_reverse_order_give_the_same_store(slack, office, together):
    kept, gone = slack.post(office.general, office.ada, "One"), slack.attach(office.general, office.bo, "a.md", "A")
    payloads = [kept, gone, slack.edit(office.general, kept.id, "Two"), slack.edit(office.general, kept.id, "Three")]
    payloads += [slack.delete(office.general, gone.id), slack.join(office.vault, office.bo)]
    payloads += [slack.leave(office.vault, office.bo), slack.deactivate(office.ada), slack.reactivate(office.ada)]
    for batch in [payloads[::-1]] if together else [[payload] for payload in reversed(payloads)]:
        office.follow(*batch)
    assert office.texts == ["Three"]
    office.assert_mirrored()


def test_a_plain_message_costs_no_call_once_warm_and_what_is_remembered_expires(slack, office, monkeypatch):
    office.connect().follow(slack.post(office.general, office.ada, "Cold"))
    assert [call.method for call in slack.calls] == ["auth.test", "conversations.info", "users.info"]
    office.follow(slack.post(office.general, office.ada, "Warm"))
    assert slack.calls == []
    slack.rename(office.general, "lobby")
    slack.rename_user(office.ada, "Ada King")
    monkeypatch.setattr(directory_cache, "monotonic", lambda: time.monotonic() + 3600)
    (item,) = office.follow(slack.post(office.general, office.ada, "Later")).last(Item)
    assert (item.path, item.author) == ("lobby", "Ada King")


def test_a_channel_outside_the_cursor_gets_its_audience_first(slack, office):
    key = slack.add_channel("new", [office.bo], private=True).id
    assert [type(event) for event in office.follow(slack.post(key, office.bo, "Hi")).events] == [SyncStarted, Acl, Item]
    assert office.readers(key) == {"bo@example.com"}


def test_messages_of_excluded_channels_and_other_workspaces_are_ignored(slack, office):
    foreign = {**slack.post(office.general, office.ada, "Foreign"), "team_id": "T9", "authorizations": []}
    office.connect(exclude=("vault",)).follow(slack.post(office.vault, office.ada, "Excluded"), foreign)
    assert office.texts == []


@pytest.mark.parametrize("doubt", ["turned private", "cannot be looked up"])
def test_a_mentioned_channel_is_not_named_unless_it_is_open_right_now(slack, office, doubt):
    if doubt == "turned private":
        slack.make_private(office.general)
    else:
        slack.fail("conversations.info", 500, times=None, channel=office.general)
    forward = {"is_share": True, "channel_id": office.general, "text": "Secret"}
    mention = f"Look in <#{office.general}|general>"
    (item,) = office.follow(slack.post(office.vault, office.ada, mention, attachments=[forward])).last(Item)
    assert b"Secret" not in item.content and b"general" not in item.content


def test_access_widens_only_as_far_as_slack_confirms(slack, office):
    claims = [slack.join(office.vault, office.bo), slack.make_guest(office.gus, False)]
    claims += [slack.set_group("finance", [office.ada, office.bo]), slack.make_private(office.vault, False)]
    slack.leave(office.vault, office.bo)
    slack.make_guest(office.gus)
    slack.set_group("finance", [office.ada])
    slack.make_private(office.vault)
    (group,) = office.follow(*claims).groups.values()
    assert group.members == {office.principal(office.ada)}
    office.assert_mirrored()
    outsider = slack.add_user("oz", outsider=True).id
    office.follow(
        slack.join(office.vault, outsider), slack.make_guest(office.gus, False), slack.disable_group("finance")
    )
    assert office.store.groups == {}
    office.assert_mirrored()


def test_an_event_that_cannot_be_confirmed_still_takes_access_away_and_fails(slack, office):
    slack.fail("conversations.members", 500, times=None)
    with pytest.raises(SourceError, match="could not confirm"):
        office.follow(slack.leave(office.vault, office.gus), slack.join(office.vault, office.bo))
    assert office.readers(office.vault) == {"ada@example.com"}


@pytest.mark.parametrize("loss", ["kick_bot", "delete_channel", "change_id"])
def test_a_channel_that_the_bot_loses_is_closed_and_abandoned(slack, office, loss):
    office.follow(slack.post(office.vault, office.ada, "Secret"))
    office.follow(getattr(slack, loss)(office.vault))
    assert (office.texts, office.readers(office.vault)) == ([], set())


def test_revocations_need_no_call_and_only_take_away(slack, office):
    cursor, gus = office.store.cursor, frozenset({office.principal(office.gus)})
    created = slack.set_group("finance", [office.gus])
    slack.calls.clear()
    left = slack.leave(office.vault, office.gus)
    assert revocations(left, cursor) == [AccessRevoked(key=slack.key(office.vault), principals=gus)]
    assert revocations(slack.make_private(office.general), cursor) == [
        AccessRevoked(key=slack.key(office.general), principals=frozenset({EMPLOYEES}))
    ]
    assert revocations(slack.set_group("finance", [office.bo]), cursor) == [
        AccessRevoked(key=f"group:slack:{slack.team}:{created.id}", principals=gus)
    ]
    assert [event.status for event in revocations(slack.deactivate(office.ada), cursor)] == ["deactivated"]
    assert [event.status for event in revocations(slack.make_guest(office.bo), cursor)] == ["guest"]
    foreign = {**left, "team_id": "T9", "authorizations": []}
    for payload in (created, slack.join(office.vault, office.bo), slack.reactivate(office.ada), foreign):
        assert revocations(payload, cursor) == []
    assert (revocations(left, ""), slack.calls) == ([], [])


def test_direct_messages_noise_and_garbage_do_not_matter(slack, office):
    ignored = [slack.post(office.general, BOT_USER, "Answer"), slack.unarchive(office.vault)]
    for kind in ("im", "mpim"):
        posted = slack.post(key := slack.add_channel(kind, direct=kind).id, office.ada, "Private")
        ignored += [posted, slack.edit(key, posted.id, "Still private"), slack.delete(key, posted.id)]
    ignored.append(slack.post(office.general, office.ada, "has joined", subtype="channel_join"))
    ignored += [{}, {"type": "url_verification"}, {"event": []}, {"event": {"type": ["message"], "channel": 7}}]
    ignored.append({"event": {"type": "message", "channel": office.general, "ts": "soon", "text": "Hi"}})
    assert [payload for payload in ignored if matters(payload) or revocations(payload, office.store.cursor)] == []
    assert office.follow(*ignored).events == [SyncStarted()]
    assert matters(slack.post(office.vault, office.ada, "Hello"))


def test_only_a_fresh_and_right_signature_passes(slack):
    body, headers = slack.sign({"type": "event_callback"})
    assert is_signed(SIGNING_SECRET, body, {name.lower(): value for name, value in headers.items()})
    wrong = [slack.sign({}, secret="other"), slack.sign({}, at=time.time() - 600), (b"\xff", headers), (body, {})]
    wrong += [(body, {**headers, name: value}) for name in list(headers)[1:] for value in ("é", "9" * 400, "")]
    assert not any(is_signed(SIGNING_SECRET, *request) for request in wrong)
    assert not is_signed("", body, headers)


def test_the_listener_acknowledges_only_what_was_received_and_reconnects(slack, monkeypatch, caplog):
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 0.25)
    caplog.set_level("DEBUG")
    received = queue.SimpleQueue()

    def receive(payload):
        received.put(payload["text"])
        if payload["text"] == "zqrefused":
            raise RuntimeError(payload)

    listener = Listener(slack.options(), slack.secrets(), receive)
    listener.start()
    try:
        slack.push({"text": "zqcommand"}, kind="slash_commands", wait=False)
        slack.push({"text": "zqrefused"}, wait=False)
        assert received.get(timeout=20) == "zqrefused"
        taken = [slack.push({"text": "zqlong" * 500})]
        for warn in (True, False):
            slack.drop_sockets(warn=warn)
            taken.append(slack.push({"text": "zqagain"}))
        assert listener.connected
    finally:
        listener.close()
    assert (slack.acknowledged, received.qsize(), listener.connected) == (taken, 3, False)
    assert "zq" not in caplog.text and "xapp" not in caplog.text


@pytest.mark.parametrize("token", [None, "xapp-wrong"])
def test_the_listener_names_a_missing_or_bad_app_token(slack, token):
    listener = Listener(slack.options(), slack.secrets(app_token=token), print)
    with pytest.raises(SourceError, match="app-level token"):
        listener.start()
    assert not listener.connected
