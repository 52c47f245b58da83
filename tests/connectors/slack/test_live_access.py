import random

import pytest

from schema.events import EMPLOYEES, AllReported, Item, ScanAbandoned, SyncCheckpoint
from tests.fakes.slack.small_workspace import SmallWorkspace


@pytest.fixture
def office(slack):
    return SmallWorkspace(slack)


def completed(office):
    return {event.what for event in office.store.last(AllReported)}


def test_people_groups_and_audiences_are_complete_before_the_first_message(slack, office):
    outsider, gone = slack.add_user("oz", outsider=True).id, slack.add_user("dee").id
    slack.deactivate(gone)
    slack.join(office.general, outsider)
    group = slack.set_group("finance", [office.ada, office.bo]).id
    slack.set_group("old", [office.ada])
    slack.disable_group("old")
    office.say("Hello")
    store = office.sync()
    standings = {account.name: account.status for account in store.accounts.values()}
    assert standings == {"Ada": "employee", "Bo": "employee", "Gus": "guest", "Oz": "guest", "Dee": "deactivated"}
    (finance,) = store.groups.values()
    assert (finance.principal, finance.name) == (f"group:slack:{slack.team}:{group}", "@finance")
    assert finance.members == {office.principal(office.ada), office.principal(office.bo)}
    kinds = [type(event) for event in store.events if isinstance(event, AllReported | SyncCheckpoint | Item)]
    assert kinds[:5] == [AllReported, AllReported, AllReported, SyncCheckpoint, Item]
    office.assert_mirrored()


def test_an_outsider_of_whom_slack_says_nothing_is_a_guest_without_an_address(slack, office):
    slack.join(office.vault, "U404")
    account = office.sync().accounts[office.principal("U404")]
    assert (account.status, account.email, office.missed) == ("guest", None, [])


def test_a_sweep_reads_no_message_and_sets_no_cursor(slack, office):
    office.say("Hello")
    assert (office.sync("sweep").cursor, office.texts) == ("", [])
    assert not slack.called("conversations.history")
    assert completed(office) == {"accounts", "groups", "acls"}


@pytest.mark.parametrize("depth", ["sweep", "full", "changes"])
@pytest.mark.parametrize("loss", ["excluded", "deleted", "bot removed", "private without the bot", "new id"])
def test_a_channel_that_is_no_longer_read_is_abandoned(slack, office, loss, depth):
    slack.attach(office.general, office.ada, "notes.md", "Notes", text="Goes")
    office.say("Stays", office.vault)
    office.sync()
    office.connect(join=False, exclude=("general",) if loss == "excluded" else ())
    if loss == "deleted":
        slack.delete_channel(office.general)
    elif loss == "new id":
        slack.change_id(office.general)
    elif loss != "excluded":
        slack.kick_bot(office.general)
    if loss == "private without the bot":
        slack.make_private(office.general)
    office.sync(depth)
    assert not office.store.with_prefix(slack.key(office.general))
    assert office.texts == (["Goes", "Stays"] if loss == "new id" and depth != "sweep" else ["Stays"])
    still_public = loss in ("excluded", "bot removed")
    assert (EMPLOYEES in office.store.acls[slack.key(office.general)].principals) == still_public


def test_an_incomplete_channel_listing_abandons_nothing(slack, office):
    slack.page_size = 1
    office.say("Stays", office.vault)
    office.sync()
    slack.fail("conversations.list", 503, nth=2, times=None)
    assert not office.sync().last(ScanAbandoned)
    assert (office.texts, completed(office), len(office.missed)) == (["Stays"], {"groups"}, 1)


def test_an_incomplete_list_of_people_deactivates_nobody_and_renews_no_trust(slack, office):
    office.sync()
    slack.fail("users.list", 500, nth=2, times=None)
    office.sync("sweep")
    assert (completed(office), len(office.missed)) == ({"groups"}, 1)
    office.assert_mirrored()


def test_unreadable_members_close_a_channel_to_what_is_certain(slack, office):
    office.sync()
    slack.fail("conversations.members", 500, times=None)
    acls = office.sync("sweep").acls
    assert acls[slack.key(office.general)].principals == {EMPLOYEES}
    assert acls[slack.key(office.vault)].principals == set()
    assert len(office.missed) == 2


def test_a_poll_closes_a_channel_that_turned_private(slack, office):
    office.sync()
    slack.make_private(office.general)
    office.sync("changes")
    assert office.readers(office.general) == {"ada@example.com"}


@pytest.mark.parametrize(
    ("options", "read"),
    [
        ({"include": ("#ENG-*",)}, ["eng-api", "eng-web"]),
        ({"include": ("eng-*",), "exclude": ("*-web",)}, ["eng-api"]),
        ({"include": ("C000011", "c*")}, ["sales"]),
    ],
)
def test_patterns_choose_what_is_joined_and_the_rest_stays_open_to_employees(slack, office, options, read):
    rooms = {name: slack.add_channel(name, [office.gus], bot=False).id for name in ("sales", "eng-api", "eng-web")}
    for name, key in rooms.items():
        office.say(name, key)
    store = office.connect(**options).sync()
    assert (office.texts, store.skipped) == (read, [])
    for method in ("conversations.join", "conversations.members"):
        assert {query["channel"] for query in slack.called(method)} == {rooms[name] for name in read}
    assert all(store.acls[slack.key(rooms[name])].principals == {EMPLOYEES} for name in rooms.keys() - read)


@pytest.mark.parametrize("obstacle", ["off", "unknown_method", "missing_scope", "shared", "archived"])
def test_a_channel_that_is_not_joined_asks_for_an_invitation(slack, office, obstacle):
    key = slack.add_channel("plans", [office.ada], bot=False, shared=obstacle == "shared").id
    if obstacle == "archived":
        slack.archive(key)
    elif "_" in obstacle:
        slack.fail("conversations.join", obstacle)
    (skipped,) = office.connect(join=obstacle != "off").sync().skipped
    assert "invite the bot" in skipped.reason and not skipped.missed
    assert len(slack.called("conversations.join")) == ("_" in obstacle)


def test_a_user_token_reads_no_private_channel(slack, office):
    slack.token = "xoxp-personal"
    office.say("Open")
    office.say("Closed", office.vault)
    office.connect(slack.secrets(token=slack.token)).sync()
    assert office.texts == ["Open"]


@pytest.mark.parametrize("seed", range(3))
def test_after_random_changes_lost_events_and_faults_a_full_read_equals_the_workspace(slack, office, seed):
    chance, users = random.Random(seed), [office.ada, office.bo, office.gus, slack.add_user("oz", outsider=True).id]

    def change():
        room, user = chance.choice(list(slack.rooms.values())), chance.choice(users)
        said = [ts for ts, message in room.messages.items() if "subtype" not in message] or [
            office.say("First", room.id)
        ]
        ts, text = chance.choice(said), f"Text {chance.random()}"
        return chance.choice(
            [
                lambda: slack.post(room.id, user, text, ago=chance.randrange(9)),
                lambda: slack.reply(room.id, room.messages[ts].get("thread_ts", ts), user, text, broadcast=seed % 2),
                lambda: slack.attach(room.id, user, "notes.md", text),
                lambda: slack.edit(room.id, ts, text),
                lambda: slack.delete(room.id, ts),
                lambda: slack.delete_file(room.id, ts),
                lambda: chance.choice([slack.join, slack.leave])(room.id, user),
                lambda: chance.choice([slack.invite_bot, slack.invite_bot, slack.kick_bot])(room.id),
                lambda: chance.choice([slack.deactivate, slack.reactivate, slack.make_guest])(user),
                lambda: slack.make_private(room.id, not room.private),
            ]
        )()

    slack.fail_randomly(0.05, seed=seed)
    for _ in range(4):
        payloads = [payload for payload in (change() for _ in range(15)) if slack.delivers(payload)]
        for payload in chance.choices(payloads, k=8):
            office.follow(payload)
        office.sync(chance.choice(["changes", "sweep"]))
        office.sync()
        assert not office.missed
        office.assert_mirrored()
