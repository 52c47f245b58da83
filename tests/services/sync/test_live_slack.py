import pytest

from services.integrity import verify
from store.raw.revisions import public_id
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.fakes.slack.workspace import TEAM
from tests.support.installation import write
from tests.support.live_sources import Hasty, Killed, connect, deliver, follow, held, readable, source, sync


class Office:
    def __init__(self, bible, slack):
        self.ada, self.bo = slack.add_user("ada").id, slack.add_user("bo").id
        self.gus = slack.add_user("gus", guest=True).id
        self.general = slack.add_channel("general", [self.ada, self.bo]).id
        self.vault = slack.add_channel("vault", [self.ada, self.bo, self.gus], private=True).id
        self.lunch = slack.post(self.general, self.ada, "Lunch is served at 12:30 on Fridays.", ago=40).id
        self.secret = slack.post(self.vault, self.ada, "The zqmerger closes on 3 March.", ago=1).id
        connect(bible, "chat", slack.options(), slack.secrets())


@pytest.fixture
def office(bible, slack):
    made = Office(bible, slack)
    sync(bible, "chat")
    return made


def test_a_build_finds_a_late_reply_an_edit_and_a_deletion_that_no_event_told_of(bible, slack, office):
    slack.reply(office.general, office.lunch, office.bo, "On Mondays the canteen opens at 11:45.")
    slack.edit(office.general, office.lunch, "Lunch is served at 13:00 on Fridays.")
    slack.delete(office.vault, office.secret)
    bible.build()
    found = bible.found("When is lunch served? zqmerger canteen", "ada")
    assert "11:45" in found and "13:00" in found
    assert "12:30" not in found and "zqmerger" not in found
    assert not bible.build().changes
    assert verify(bible.store).damage == []


def test_case_2_a_webhook_message_with_only_an_attachment_is_searchable(bible, slack, office):
    slack.post(office.general, None, "", attachments=[{"text": "The deploy window opens at 14:00."}])
    bible.build()
    assert "14:00" in bible.search("When is the deploy window?")[0]["text"]


def test_an_event_is_answerable_before_any_compile_and_its_repeats_store_nothing(bible, slack, office):
    posted = slack.post(office.general, office.bo, "The parking garage closes at 22:00 every night.")
    for event_id in ("Ev1", "Ev2"):
        deliver(bible, slack, {**posted, "event_id": event_id})
        follow(bible)
    assert "22:00" in bible.ask("When does the parking garage close?")["answer"]
    assert bible.sql("SELECT max(number) FROM revisions") == [{"max": 1}]
    assert not sync(bible, "chat")


def test_events_in_the_wrong_order_revive_nothing(bible, slack, office):
    posted = slack.post(office.general, office.bo, "First wording.")
    edits = [slack.edit(office.general, posted.id, text) for text in ("Second wording.", "Third wording.")]
    for payload in (edits[1], edits[0], posted):
        deliver(bible, slack, payload)
        follow(bible)
    assert held(bible)[slack.key(office.general, posted.id)] == "Third wording."
    deliver(bible, slack, slack.delete(office.general, posted.id))
    follow(bible)
    sync(bible, "chat")
    deliver(bible, slack, edits[1])
    follow(bible)
    assert held(bible) == slack.expected_messages()


@pytest.mark.parametrize("loss", ["leaves", "is deactivated", "becomes a guest", "turns private", "is deleted"])
def test_a_revocation_holds_once_its_event_is_acknowledged_with_no_worker_and_no_call(bible, slack, office, loss):
    eve = slack.add_user("eve").id
    sync(bible, "chat")
    who, room, ts = ("bo", office.vault, office.secret) if loss == "leaves" else ("eve", office.general, office.lunch)
    assert slack.key(room, ts) in readable(bible, f"{who}@example.com")
    payload = {
        "leaves": lambda: slack.leave(office.vault, office.bo),
        "is deactivated": lambda: slack.deactivate(eve),
        "becomes a guest": lambda: slack.make_guest(eve),
        "is deleted": lambda: slack.delete_channel(office.general),
        "turns private": lambda: slack.make_private(office.general),
    }[loss]()
    slack.calls.clear()
    deliver(bible, slack, payload)
    assert slack.key(room, ts) not in readable(bible, f"{who}@example.com")
    assert (slack.key(room, ts) in readable(bible, "ada@example.com")) == (loss != "is deleted")
    assert slack.calls == []


def test_a_scan_that_began_before_an_event_does_not_undo_it(bible, slack, office):
    class Crossing(Hasty):
        """The events arrive after Slack has answered the scan, and before its answer is stored."""

        def track(self, steps, label):
            read = list(steps)
            if label.startswith("Reading"):
                deliver(bible, slack, slack.leave(office.vault, office.bo))
                deliver(bible, slack, slack.delete(office.general, office.lunch))
                deliver(bible, slack, slack.post(office.general, office.ada, "Posted meanwhile."))
                follow(bible)
            return iter(read)

    slack.edit(office.general, office.lunch, "Lunch has moved.")
    sync(bible, "chat", progress=Crossing())
    assert held(bible) == slack.expected_messages()
    assert slack.key(office.vault, office.secret) not in readable(bible, "bo@example.com")


def test_only_a_signed_request_is_an_event(bible, slack, office):
    payload = slack.leave(office.vault, office.bo)
    attempts = [
        ("chat", slack.sign(payload, secret="other")),
        ("chat", slack.sign(payload, at=1)),
        ("x", slack.sign(payload)),
    ]
    for name, (body, headers) in [*attempts, ("chat", (b"{}", {}))]:
        assert bible.client.post(f"/slack/events/{name}", content=body, headers=headers).status_code == 401
    assert "zqmerger" in bible.found("zqmerger", "bo")
    assert deliver(bible, slack, {"type": "url_verification", "challenge": "abc"}).json() == {"challenge": "abc"}


def test_a_direct_message_is_never_queued(bible, slack, office):
    direct = slack.add_channel("dm", [office.ada], direct="im").id
    deliver(bible, slack, slack.post(direct, office.ada, "Between us."))
    assert bible.sql("TABLE inbox") == []


def test_an_event_that_cannot_be_stored_is_tried_again_and_then_owned_up_to(bible, slack, office):
    deliver(bible, slack, slack.post(office.general, office.bo, "Said during an outage."))
    slack.fail("auth.test", "invalid_auth", times=None)
    for _ in range(4):
        assert source(bible, "chat").events_waiting == 1
        bible.sql("UPDATE inbox SET due_at = now()")
        follow(bible)
    assert (source(bible, "chat").events_waiting, source(bible, "chat").state) == (0, "incomplete")
    slack.heal()
    sync(bible, "chat")
    assert held(bible) == slack.expected_messages()
    assert source(bible, "chat").state == "ok"


@pytest.mark.parametrize("export_first", [True, False])
def test_an_export_and_the_workspace_give_one_item_for_each_message(bible, slack, tmp_path, export_first):
    office = Office(bible, slack)
    gone = slack.post(office.general, office.ada, "The zqtypo was posted by mistake.", ago=39).id
    said = [message(ts, posted["text"], office.ada) for ts, posted in slack.rooms[office.general].messages.items()]
    export = write_export(
        tmp_path / "export",
        users=[user(office.ada, "Ada", team_id=TEAM)],
        channels=[channel(office.general, "general", [office.ada])],
        messages={"general": said},
    )
    slack.delete(office.general, gone)
    if export_first:
        bible.admin("POST", "/sources/chat/pause")
        bible.build(export)
        assert "zqtypo" in bible.found("zqtypo")
        bible.admin("POST", "/sources/chat/resume")
    else:
        sync(bible, "chat")
    bible.build(export)
    assert held(bible) == slack.expected_messages()
    assert [result["sources"][0]["id"] for result in bible.search("lunch")] == [
        public_id(slack.key(office.general, office.lunch))
    ]


def test_an_interrupted_backfill_goes_on_where_it_stopped(bible, slack):
    office = Office(bible, slack)
    slack.page_size = 20
    slack.fill(office.general, office.ada, 200)
    with pytest.raises(Killed):
        sync(bible, "chat", progress=Hasty(steps=150))
    before = len(held(bible))
    assert 60 < before < 200
    assert (source(bible, "chat").state, source(bible, "chat").synced_at) == ("incomplete", None)
    slack.calls.clear()
    sync(bible, "chat", "changes")
    assert held(bible) == slack.expected_messages()
    uninterrupted = 202 // slack.page_size
    assert len(slack.called("conversations.history")) < uninterrupted + 2 * len(slack.rooms)


def test_a_channel_that_cannot_be_read_loses_nothing_and_is_no_success(bible, slack, office):
    succeeded = source(bible, "chat").synced_at
    slack.fail("conversations.history", 500, times=None, channel=office.vault)
    slack.post(office.general, office.bo, "Still arrives.")
    sync(bible, "chat")
    state = source(bible, "chat")
    assert (state.state, state.synced_at, bool(state.error)) == ("incomplete", succeeded, True)
    assert held(bible) == slack.expected_messages()
    assert [skip.path for skip in state.skipped] == ["#vault"]
    assert "vault" not in bible.admin("GET", "/status").text
    slack.heal()
    sync(bible, "chat")
    assert (source(bible, "chat").state, source(bible, "chat").skipped) == ("ok", [])


def test_unrefreshed_permissions_close_what_is_restricted_until_a_permission_sync(bible, slack, office):
    bible.sql("UPDATE sources SET trusted_until = now()")
    assert readable(bible, "ada@example.com") == {slack.key(office.general, office.lunch)}
    assert "restricted content has been closed" in source(bible, "chat").alerts[0]
    slack.fail("users.list", 500, times=None)
    sync(bible, "chat", "sweep")
    assert readable(bible, "gus@example.com") == set()
    slack.heal()
    sync(bible, "chat", "sweep")
    assert readable(bible, "gus@example.com") == {slack.key(office.vault, office.secret)}
    assert source(bible, "chat").alerts == []


def test_a_team_follows_a_user_group_and_gets_the_channel_routed_to_it(bible, slack, office):
    eve = slack.add_user("eve").id
    slack.set_group("deals", [office.ada, office.bo])
    slack.attach(office.vault, office.ada, "terms.md", "# Terms\n\nThe zqprice is $9 million in cash.")
    sync(bible, "chat")
    assert bible.admin("PUT", "/teams/deals", groups=["@deals"]).json()["applied"]
    assert bible.admin("POST", "/sources/chat/routes", place="#VAU*", team="deals").json() == {"items": 0}
    bible.build()
    assert "zqprice" in bible.page("terms", "deals")
    assert "zq" not in str({name: text for name, text in bible.files().items() if name.startswith("company")})

    deliver(bible, slack, slack.set_group("deals", [office.ada, eve]))
    follow(bible)
    bible.build()
    assert bible.slugs("deals") == set()
    assert "deals/terms" in bible.pages("bo")
    assert list(bible.pages("eve")) == ["company/general--channel"]

    assert bible.admin("DELETE", "/sources/chat/routes?place=vau*").status_code == 204
    bible.build()
    assert "company/terms" in bible.pages("bo")


def test_a_paused_source_reads_nothing_but_still_takes_revocations(bible, slack, office):
    bible.admin("POST", "/sources/chat/pause")
    slack.calls.clear()
    deliver(bible, slack, slack.post(office.general, office.bo, "Said during the pause."))
    deliver(bible, slack, slack.leave(office.vault, office.bo))
    follow(bible)
    bible.build()
    assert slack.calls == []
    assert readable(bible, "bo@example.com") == {slack.key(office.general, office.lunch)}
    assert bible.admin("POST", "/sources/chat/sync").status_code == 422
    bible.admin("POST", "/sources/chat/resume")
    bible.build()
    assert held(bible) == slack.expected_messages()


def test_a_deletion_holds_while_slack_is_failing_and_after_it_is_disconnected(bible, slack, office, tmp_path):
    said = [message(office.lunch, "Lunch is served at 12:30 on Fridays.", office.ada)]
    people, rooms = [user(office.ada, "Ada", team_id=TEAM)], [channel(office.general, "general", [office.ada])]
    bible.build(write_export(tmp_path / "export", users=people, channels=rooms, messages={"general": said}))
    slack.fail("conversations.info", 503, times=None)
    deliver(bible, slack, slack.delete(office.general, office.lunch))
    follow(bible)
    assert "12:30" not in bible.found("lunch")
    bible.admin("DELETE", "/sources/chat").raise_for_status()
    bible.build()
    assert held(bible) == {}


def test_a_group_that_can_no_longer_be_read_stops_counting(bible, slack, office, tmp_path):
    slack.set_group("payroll", [office.bo])
    sync(bible, "chat")
    bible.admin("PUT", "/teams/pay", groups=["@payroll"])
    bible.build(write(tmp_path / "pay", {"run.md": "The zqrun closes on the 25th."}), team="pay")
    assert "zqrun" in bible.found("zqrun", "bo")
    bible.sql("UPDATE groups SET trusted_until = now()")
    slack.scopes.remove("usergroups:read")
    sync(bible, "chat", "sweep")
    assert "zqrun" not in bible.found("zqrun", "bo")


def test_a_preview_owns_up_to_the_channels_that_it_did_not_join(bible, slack):
    ada = slack.add_user("ada").id
    slack.attach(slack.add_channel("general", [ada], bot=False).id, ada, "pay.md", "Ada's salary is $91,000.")
    connect(bible, "chat", slack.options(), slack.secrets(), paused=True)
    seen = bible.admin("POST", "/sources/chat/preview").json()
    assert (seen["complete"], "--join" in seen["skipped"][0]["reason"]) == (False, True)
    assert slack.called("conversations.join") == []
    assert bible.admin("POST", "/sources/chat/preview?join=true").json()["flagged"][0]["path"] == "pay.md"


def test_a_late_event_does_not_bring_a_leaver_back_as_a_guest(bible, slack, office):
    for payload in reversed([slack.make_guest(office.bo), slack.deactivate(office.bo)]):
        deliver(bible, slack, payload)
    assert readable(bible, "bo@example.com") == set()
