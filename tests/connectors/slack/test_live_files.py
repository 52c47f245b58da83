import pytest

from connectors.slack.live.api.downloads import trusted_address
from schema.events import Item
from tests.fakes.slack.slack_server import SlackServer
from tests.fakes.slack.small_workspace import SmallWorkspace

PAGE = "<!DOCTYPE html><html><body>How to sign in to Slack</body></html>"


@pytest.fixture
def office(slack):
    return SmallWorkspace(slack)


def attach(office, name="plan.pdf", content="%PDF-1.4", **file):
    payload = office.slack.attach(office.general, office.ada, name, content, file=file)
    return payload.id, payload["event"]["files"][0]["id"]


def test_a_file_is_an_item_of_its_message_and_is_downloaded_once(slack, office):
    ts, key = attach(office, "q1/plan.md", "# Plan")
    office.sync()
    file, message = office.item(ts, key), office.item(ts)
    assert (file.kind, file.content, file.media_type, file.path) == ("file", b"# Plan", "text/markdown", "q1_plan.md")
    assert (file.scope, file.acl, file.places) == (message.scope, message.acl, message.places)
    assert (file.origin, file.url) == (
        f"{message.acl}/general",
        f"https://acme.slack.com/files/{office.ada}/{key}",
    )
    slack.reply(office.general, ts, office.bo, "Thanks")
    office.sync()
    assert not slack.called("download")
    office.assert_mirrored()


@pytest.mark.parametrize(("name", "content"), [("plan.pdf", "%PDF-1.4"), ("plan.md", "# Plan"), ("help.html", PAGE)])
def test_a_sign_in_page_is_never_stored_and_points_at_the_scope(slack, office, name, content):
    ts, key = attach(office, name, content)
    slack.scopes.remove("files:read")
    office.sync()
    (missed,) = office.missed
    assert "files:read" in missed.reason and name not in missed.reason
    assert (missed.key, office.files) == (slack.key(office.general, ts, key), {})
    slack.scopes.add("files:read")
    office.sync()
    assert office.item(ts, key).content == content.encode()


@pytest.mark.parametrize("fault", [500, 404, "cut", "drop"])
def test_a_failed_download_keeps_the_old_file_and_is_tried_again(slack, office, fault):
    ts, key = attach(office, "notes.txt", "Old")
    office.sync()
    slack.files[key] = b"Newer"
    slack.change(office.general, ts, files=[{**slack.rooms[office.general].messages[ts]["files"][0], "size": 5}])
    slack.fail("download", fault, times=None)
    office.sync()
    assert (office.item(ts, key).content, len(office.missed)) == (b"Old", 1)
    slack.heal()
    slack.fail("download", 429)
    office.sync()
    assert office.item(ts, key).content == b"Newer"


def test_the_token_goes_to_no_other_server(slack, office):
    with SlackServer() as other:
        other.public_files, other.files["F1"] = True, b"Moved"
        address = f"{other.url}/files-pri/F1/download"
        ts, key = attach(office, "moved.txt", "Moved")
        slack.redirects[key] = address
        attach(office, "foreign.txt", "Moved", url_private=address)
        office.sync()
    assert [call.token for call in other.calls] == [""]
    assert office.files == {slack.key(office.general, ts, key): b"Moved"}
    assert "not_a_slack_host" in office.missed[0].reason


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://files.slack.com/files-pri/T-F/a.pdf", True),
        ("https://proxy.example/files/a.pdf", True),
        ("http://files.slack.com/a.pdf", False),
        ("https://files.slack.com.other.example/a.pdf", False),
        ("https://files.slack.com@other.example/a.pdf", False),
        ("https://proxy.example:8443/a.pdf", False),
    ],
)
def test_only_slacks_file_hosts_and_the_apis_are_trusted(url, trusted):
    assert trusted_address(url, "https://proxy.example/api/") == (url if trusted else None)


def test_what_has_nothing_to_read_is_not_downloaded_and_images_are_counted(slack, office):
    for mode in ("tombstone", "hidden_by_limit", "external"):
        attach(office, mode=mode)
    attach(office, file_access="access_denied")
    attach(office, size=2**40)
    for name in ("a.mp3", "b.mov"):
        attach(office, name)
    store = office.sync()
    assert (office.files, slack.called("download"), office.missed) == ({}, [], [])
    assert {skip.path: skip.count for skip in store.skipped} == {"#general": 2, "#general/plan.pdf": 1}


def test_a_file_that_the_free_plan_hides_stays(slack, office):
    ts, key = attach(office)
    office.sync()
    slack.change(office.general, ts, files=[{"id": key, "mode": "hidden_by_limit"}])
    office.sync()
    assert list(office.files.values()) == [b"%PDF-1.4"]


def test_a_file_that_a_shared_channel_only_points_to_is_looked_up(slack, office):
    attach(office, file_access="check_file_info")
    office.sync()
    assert (len(slack.called("files.info")), len(office.files)) == (1, 1)


@pytest.mark.parametrize("removal", ["delete", "delete_file"])
def test_a_file_goes_with_its_message_or_its_own_deletion(slack, office, removal):
    office.sync()
    posted = slack.attach(office.general, office.ada, "notes.md", "Notes")
    assert len(office.follow(posted).last(Item)) == 2
    office.follow(getattr(slack, removal)(office.general, posted.id))
    assert office.files == {}
    office.follow(posted)
    assert (office.files, slack.called("download")) == ({}, [])
