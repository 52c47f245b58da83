import pytest

from tests.live import connect, deliver, follow, source, sync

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
