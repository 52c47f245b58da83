import pytest

from store.raw.revisions import public_id
from tests.support.erasure import erase
from tests.support.live_sources import connect, deliver, follow, held, source, sync

WORDS = ("zqlunch", "zqmerger")


class Office:
    def __init__(self, bible, slack):
        self.ada, self.bo = slack.add_user("ada").id, slack.add_user("bo").id
        guest, partner = slack.add_user("gus", guest=True).id, slack.add_user("pat", outsider=True).id
        self.lunch = slack.add_channel("lunch", [self.ada, guest]).id
        self.vault = slack.add_channel("vault", [self.ada, partner], private=True).id
        slack.post(self.lunch, self.ada, "The zqlunch is served at 12:30.")
        slack.post(self.vault, self.ada, "The zqmerger closes on 3 March.")
        connect(bible, "chat", slack.options(), slack.secrets())
        sync(bible, "chat")


@pytest.fixture
def office(bible, slack):
    return Office(bible, slack)


def seen(bible, who):
    reply = bible.get("/v1/search", who, q=" ".join(WORDS))
    return {word for word in WORDS if reply.is_success and word in str(reply.json()["results"])}


def archive(bible, slack, channel):
    archived = slack.archive(channel)
    for payload in (archived, slack.kick_bot(channel)):
        deliver(bible, slack, payload)
        follow(bible)


def test_an_archived_channel_stays_for_those_who_could_read_it_and_not_for_leavers(bible, slack, office):
    archive(bible, slack, office.lunch)
    archive(bible, slack, office.vault)
    readers = {"ada": {*WORDS}, "bo": {"zqlunch"}, "gus": {"zqlunch"}, "pat@partner.example": {"zqmerger"}}
    for depth in ("changes", "sweep", "full"):
        assert not sync(bible, "chat", depth)
        assert {who: seen(bible, who) for who in readers} == readers
    state = source(bible, "chat")
    assert (state.state, [skip.path for skip in state.skipped if "archived" in skip.reason]) == (
        "ok",
        ["#lunch", "#vault"],
    )
    slack.deactivate(office.ada)
    sync(bible, "chat", "sweep")
    assert seen(bible, "ada") == set()


@pytest.mark.parametrize("depth", ["changes", "full"])
def test_a_public_channel_stays_without_any_event_and_is_read_again_once_unarchived(bible, slack, office, depth):
    slack.archive(office.lunch)
    sync(bible, "chat", depth)
    assert seen(bible, "bo") == seen(bible, "gus") == {"zqlunch"}
    slack.unarchive(office.lunch)
    slack.post(office.lunch, office.bo, "The canteen is open again.")
    sync(bible, "chat")
    assert "open again" in bible.found("canteen", "bo")
    assert (seen(bible, "gus"), source(bible, "chat").skipped) == (set(), [])


def test_an_archived_channel_goes_when_it_is_deleted_or_excluded(bible, slack, office):
    archive(bible, slack, office.lunch)
    archive(bible, slack, office.vault)
    sync(bible, "chat")
    assert seen(bible, "ada") == {*WORDS}
    slack.delete_channel(office.lunch)
    connect(bible, "chat", slack.options(exclude=["vault"]), slack.secrets())
    sync(bible, "chat")
    assert (seen(bible, "ada"), source(bible, "chat").items) == (set(), 0)


@pytest.mark.parametrize("by_event", [True, False])
def test_moving_to_another_grid_workspace_ends_access_to_an_archived_channel(bible, slack, by_event):
    slack.organisation = "E0ACME"
    office = Office(bible, slack)
    archive(bible, slack, office.vault)
    sync(bible, "chat")
    assert seen(bible, "ada") == {*WORDS}
    moved = slack.change_user(office.ada, enterprise_user={"enterprise_id": "E0ACME", "teams": ["T0SALES"]})
    if by_event:
        deliver(bible, slack, moved)
        follow(bible)
    slack.leave(office.lunch, office.ada)
    sync(bible, "chat")
    assert seen(bible, "ada") == set()
    assert bible.get("/v1/teams", "ada").status_code == 200


def handle(bible, slack, *payloads):
    for payload in payloads:
        deliver(bible, slack, payload)
        follow(bible)


@pytest.mark.parametrize("first", ["event", "changes", "sweep"])
def test_a_private_channel_comes_back_when_its_archiving_is_told_after_the_removal(bible, slack, office, first):
    archived, removed = slack.archive(office.vault), slack.kick_bot(office.vault)
    if first != "event":
        sync(bible, "chat", first)
    handle(bible, slack, removed)
    assert seen(bible, "ada") == {"zqlunch"}
    handle(bible, slack, archived, removed, archived)
    assert seen(bible, "ada") == {*WORDS}
    sync(bible, "chat")
    assert [seen(bible, who) for who in ("ada", "bo", "pat@partner.example")] == [{*WORDS}, {"zqlunch"}, {"zqmerger"}]
    assert [skip.path for skip in source(bible, "chat").skipped if "archived" in skip.reason] == ["#vault"]
    bible.shell("verify")


def test_what_went_between_the_two_events_does_not_come_back(bible, slack, office):
    deleted = slack.attach(office.vault, office.ada, "a.md", "The fee is $5.", text="The fee.").id
    erased = slack.post(office.vault, office.ada, "The bonus is $9.").id
    sync(bible, "chat")
    late = [slack.delete(office.vault, deleted), slack.leave(office.vault, office.ada)]
    archived, removed = slack.archive(office.vault), slack.kick_bot(office.vault)
    handle(bible, slack, removed, *late)
    erase(bible, items=[public_id(slack.key(office.vault, erased))])
    handle(bible, slack, archived)
    assert (seen(bible, "ada"), seen(bible, "pat@partner.example")) == ({"zqlunch"}, {"zqmerger"})
    assert len(held(bible)) == 2


@pytest.mark.parametrize("order", ["rda", "rad", "dra", "dar", "together"])
def test_a_channel_that_was_archived_and_deleted_goes_in_any_order(bible, slack, office, order):
    told = {
        "a": slack.archive(office.vault),
        "r": slack.kick_bot(office.vault),
        "d": slack.delete_channel(office.vault),
    }
    if order == "together":
        for letter in "dar":
            deliver(bible, slack, told[letter])
        follow(bible)
    else:
        handle(bible, slack, *(told[letter] for letter in order))
    assert (seen(bible, "ada"), len(held(bible))) == ({"zqlunch"}, 1)


@pytest.mark.parametrize("why", ["removed before", "excluded", "too late"])
def test_a_dropped_channel_stays_dropped(bible, slack, office, why):
    if why == "removed before":
        removed, archived = slack.kick_bot(office.vault), slack.archive(office.vault)
    else:
        archived, removed = slack.archive(office.vault), slack.kick_bot(office.vault)
    handle(bible, slack, removed)
    if why == "excluded":
        connect(bible, "chat", slack.options(exclude=["vault"]), slack.secrets(), allow_unmatched=True)
    elif why == "too late":
        bible.sql("UPDATE lost_channels SET lost_at = lost_at - interval '2 hours'")
        archived["event"]["event_ts"] = "1700000000.000000"
    handle(bible, slack, archived)
    assert (seen(bible, "ada"), len(held(bible))) == ({"zqlunch"}, 1)
