"""What every connector promises. To cover another, add its origin to ORIGINS."""

import shutil
from itertools import islice

import pytest

from connectors.drive.connector import Drive
from connectors.files import stamps
from connectors.files.folder import FolderConnector
from connectors.slack.export.connector import SlackExport
from connectors.slack.live.connector import SlackWorkspace
from schema.errors import SourceError
from schema.events import Item
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.memory_store import Mirror


class InFolder:
    """An origin `holds` exactly the given numbered texts, and gives a new connector for them."""

    def __init__(self, request):
        self.path = request.getfixturevalue("tmp_path") / "origin"

    def holds(self, texts):
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir()
        for number, text in texts.items():
            (self.path / f"{number}.md").write_text(text)
        return FolderConnector(self.path)

    def vanish(self):
        shutil.rmtree(self.path)


class InExport(InFolder):
    name = "export"

    def holds(self, texts):
        messages = {"general": [message(f"1700000000.{number:06}", text) for number, text in texts.items()]}
        people, channels = [user("U1", "Ada Park")], [channel("C1", "general", ["U1"])]
        return SlackExport(write_export(self.path / self.name, users=people, channels=channels, messages=messages))


class InZip(InExport):
    name = "export.zip"


class Remote:
    def holds(self, texts):
        for number in self.held.keys() - texts.keys():
            self.delete(self.held.pop(number)[0])
        for number, text in texts.items():
            identifier, old = self.held.get(number) or (self.add(text), text)
            if old != text:
                self.edit(identifier, text)
            self.held[number] = identifier, text
        return self.connector()


class InSlack(Remote):
    def __init__(self, request):
        slack, self.held = request.getfixturevalue("slack"), {}
        ada = slack.add_user("ada").id
        room = slack.add_channel("general", [ada]).id
        self.add = lambda text: slack.post(room, ada, text).id
        self.edit, self.delete = lambda ts, text: slack.edit(room, ts, text), lambda ts: slack.delete(room, ts)
        self.connector = lambda: SlackWorkspace(slack.options(), slack.secrets(), sleep=lambda _: None)
        self.vanish = lambda: slack.fail("*", "account_inactive", times=None)


class InDrive(Remote):
    def __init__(self, request):
        google, self.held = request.getfixturevalue("google"), {}
        self.add, self.edit, self.delete = lambda text: google.add_doc("Notes", text), google.edit, google.delete
        self.connector = lambda: Drive(google.options(), google.secrets, namespace="n", sleep=lambda _: None)
        self.vanish = lambda: setattr(google, "key_revoked", True)


ORIGINS = (InFolder, InExport, InZip, InSlack, InDrive)
TEXTS = {1: "alpha", 2: "beta", 3: "gamma"}


@pytest.fixture(params=ORIGINS)
def origin(request):
    return request.param(request)


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(stamps, "TIME_RESOLUTION_SECONDS", 0)


def contents(mirror):
    return {key: item.content for key, item in mirror.held.items()}


def test_each_item_comes_once_and_after_its_audience(origin):
    mirror = Mirror().sync(origin.holds(TEXTS))
    assert len(mirror.last(Item)) == len(mirror.held) == len(TEXTS)


def test_equal_origins_give_equal_items(origin):
    assert contents(Mirror().sync(origin.holds(TEXTS))) == contents(Mirror().sync(origin.holds(TEXTS)))


@pytest.mark.parametrize("depth", ["changes", "sweep", "full"])
def test_an_unchanged_origin_is_not_read_again(origin, settled, depth):
    connector = origin.holds(TEXTS)
    before = contents(mirror := Mirror().sync(connector))
    assert (mirror.sync(connector, depth).last(Item), contents(mirror)) == ([], before)


def test_an_immediate_edit_of_equal_size_shows_under_the_same_key(origin):
    before = contents(mirror := Mirror().sync(origin.holds(TEXTS)))
    after = contents(mirror.sync(origin.holds({**TEXTS, 1: "omega"})))
    (changed,) = (content for key, content in after.items() if content != before[key])
    assert after.keys() == before.keys() and b"omega" in changed


def test_what_is_gone_is_deleted(origin, settled):
    (left,) = Mirror().sync(origin.holds(TEXTS)).sync(origin.holds({2: "beta"})).held.values()
    assert b"beta" in left.content


def test_a_read_that_is_cut_short_anywhere_is_made_good_by_the_next(origin):
    whole = Mirror().sync(connector := origin.holds(TEXTS))
    for count in range(1, len(whole.events)):
        mirror = Mirror()
        events = connector.read(known=mirror, cursor="")
        mirror.apply(islice(events, count), ended=False)
        events.close()
        assert contents(mirror.sync(connector, "changes")) == contents(whole), count


def test_a_missing_origin_is_an_error_that_deletes_nothing(origin):
    connector = origin.holds(TEXTS)
    before = contents(mirror := Mirror().sync(connector))
    origin.vanish()
    with pytest.raises(SourceError):
        mirror.sync(connector)
    assert contents(mirror) == before
