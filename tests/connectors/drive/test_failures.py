"""Keys, retries, servers that do less than Google, and the test of a connection."""

import json
import logging
import socket
import time
import traceback

import pytest

from connectors.drive.connector import Drive
from schema.errors import SourceError, UsageError
from schema.source_options import DriveOptions, DriveSecrets
from tests.fakes.drive.drive_server import DRIVE_SCOPE, HANG_UP
from tests.fakes.drive.source import (
    ADA,
    BO,
    DriveUnderTest,
    google_fixture,  # noqa: F401
)
from tests.fakes.drive.workspace import ADMIN, ROBOT


def findings(google, **options):
    """Those that are not fine."""
    return [
        (finding.level, finding.text)
        for finding in DriveUnderTest(google, **options).connector().check()
        if finding.level != "ok"
    ]


@pytest.mark.parametrize(
    "key",
    [
        "hunter2",
        '["hunter2"]',
        '{"type": "authorized_user", "client_secret": "hunter2"}',
        '{"private_key": "hunter2"}',
        '{"private_key": "hunter2", "client_email": "a@b.test", "token_uri": "https://b.test/token"}',
    ],
)
def test_a_malformed_key_is_refused_without_being_quoted(key):
    with pytest.raises(UsageError, match="JSON key") as raised:
        Drive(DriveOptions(), DriveSecrets(key=key), namespace="n")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("suffix", ["", "/", "/drive/v3", "/drive/v3/"])
def test_requests_go_only_to_the_given_address_and_no_secret_is_logged(google, monkeypatch, caplog, suffix):
    looked_up, resolve = set(), socket.getaddrinfo

    def only_the_stand_in(host, port, *rest):
        looked_up.add(f"http://{host}:{port}")
        assert looked_up == {google.url}
        return resolve(host, port, *rest)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    caplog.set_level(logging.DEBUG)
    files = {google.add_doc("Doc", "x"), google.add_file("a.txt", "x")}
    source = DriveUnderTest(google, api_url=google.url + suffix).read()
    assert source.ids == files and source.accounts and looked_up == {google.url} and not google.called("unknown")
    assert [len(call.query["scope"].split()) for call in google.called("token")] == [1, 1, 1]
    written = caplog.text + source.cursor
    assert "ya29" not in written and json.loads(google.key)["private_key"][40:80] not in written


def test_a_redirect_is_not_followed(google):
    google.add_file("a.txt", "x")
    google.fail("files.download", 302, times=None)
    assert DriveUnderTest(google).read().missed and not google.called("unknown")


@pytest.mark.parametrize(
    ("method", "status"),
    [("token", 503), ("token", 429), ("files.list", 403), ("files.list", 500), ("files.export", HANG_UP)],
)
def test_passing_failures_are_retried_with_growing_waits(google, monkeypatch, method, status):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("waited outside `sleep`"))
    doc = google.add_doc("Doc", "x")
    google.fail(method, status, times=4)
    source = DriveUnderTest(google).read()
    assert source.item(doc).content == b"x" and not source.skipped
    assert len(source.waits) == 4 and source.waits == sorted(source.waits) and sum(source.waits) < 10


def test_retry_after_is_honoured_and_a_shutdown_passes_through(google):
    google.fail("files.list", 429, retry_after=42)
    assert DriveUnderTest(google).read().waits == [42]

    def shut_down(seconds):
        raise InterruptedError

    google.add_doc("Doc", "x")
    google.fail("files.export", 429)
    with pytest.raises(InterruptedError):
        DriveUnderTest(google).sync(Drive(google.options(), google.secrets, namespace="n", sleep=shut_down))
    google.fail("files.list", 429, retry_after=7200)
    with pytest.raises(SourceError, match="120 minutes"):
        DriveUnderTest(google).read()


def test_an_outage_is_not_waited_out_file_by_file(google):
    for _ in range(12):
        google.add_doc("Doc", "x")
    google.fail("files.export", 503, times=None)
    source = DriveUnderTest(google).read()
    assert len(source.missed) == 12 and len(source.waits) == 5 * 4
    google.heal()
    google.fail("files.export", HANG_UP, times=None)
    with pytest.raises(SourceError, match="stopped answering"):
        source.read()


def test_a_withdrawn_token_is_renewed(google):
    doc = google.add_doc("Doc", "x")
    google.fail("files.export", 401)
    assert DriveUnderTest(google).read().ids == {doc} and len(google.called("token")) == 4


@pytest.mark.parametrize("depth", ["full", "changes"])
@pytest.mark.parametrize("cause", ["key", "delegation", "subject", "disabled", "wrong address"])
def test_a_failure_to_sign_in_changes_nothing(google, cause, depth):
    folder = google.add_folder("Folder")
    doc = google.add_doc("Doc", "x", folder)
    google.share(doc, google.set_group("eng@acme.test", [ADA]))
    source = DriveUnderTest(google, folders=[folder]).read()
    google.key_revoked = cause == "key"
    google.suspend(ADMIN, cause == "subject")
    if cause == "delegation":
        google.delegated.clear()
    if cause in ("disabled", "wrong address"):
        refusal = (403, "accessNotConfigured") if cause == "disabled" else (404, "notFound")
        google.fail("*", *refusal, times=None, when=lambda call: call.method != "token")
    with pytest.raises(SourceError) as raised:
        source.read(depth)
    assert source.who(doc) == {ADMIN, ADA} and "Secret plan" not in str(raised.value)


def test_an_api_that_is_turned_off_in_mid_read_drops_nothing(google):
    doc = google.add_doc("Doc", "old")
    source = DriveUnderTest(google).read()
    google.edit(doc, "new")
    google.fail("*", 403, "accessNotConfigured", times=None, when=lambda call: google.called("files.export"))
    with pytest.raises(SourceError, match="Enable the Google Drive API"):
        source.read()
    assert source.ids == {doc}


def test_one_user_who_cannot_sign_in_neither_stops_the_others_nor_loses_files(google):
    adas = google.add_doc("Ada's", "x", owner=ADA)
    source = DriveUnderTest(google, my_drives=[ADA, BO]).read()
    google.suspend(ADA)
    bos = google.add_doc("Bo's", "x", owner=BO)
    for depth in ("changes", "full"):
        assert source.read(depth).ids == {adas, bos} and not source.vouched and ADA in source.missed[0].reason


@pytest.mark.parametrize("cause", ["incomplete", "drives.list", "one drive", "page tokens", "a parent"])
def test_an_incomplete_listing_deletes_nothing_and_is_no_success(google, cause):
    drive = google.add_drive("Drive")
    docs = {google.add_doc("Doc", "x", parent) for parent in (None, drive, drive)}
    source = DriveUnderTest(google).read()
    google.incomplete, google.page_size = cause == "incomplete", 1
    faults = {
        "drives.list": ("drives.list", 500, None),
        "one drive": ("files.list", 503, lambda call: "driveId" in call.query),
        "page tokens": ("files.list", 400, lambda call: "pageToken" in call.query),
        "a parent": ("files.get", 500, None),
    }
    if cause in faults:
        google.fail(*faults[cause][:2], when=faults[cause][2], times=None)
    assert source.read().ids == docs and source.missed and not source.vouched
    google.heal()
    google.incomplete = False
    assert source.read("changes").vouched and all(source.who(doc) == {ADMIN} for doc in docs)


def test_a_rejected_page_token_restarts_the_listing(google):
    docs = {google.add_doc("Doc", "x") for _ in range(3)}
    google.page_size = 1
    google.fail("files.list", 400, nth=2, when=lambda call: "pageToken" in call.query)
    source = DriveUnderTest(google).read()
    assert sorted(source.downloads) == sorted(docs) and source.vouched


@pytest.mark.parametrize("depth", ["sweep", "changes"])
@pytest.mark.parametrize("what", ["drives", "folders"])
def test_a_lost_choice_loses_its_files_and_is_no_success_until_it_is_back(google, what, depth):
    place = google.add_drive("Drive", {}) if what == "drives" else google.add_folder("Folder", owner=ADA)
    doc = google.add_doc("Doc", "x", place)
    google.share(place, ADMIN, "writer")
    source = DriveUnderTest(google, **{what: [place]}).read()
    google.unshare(place, ADMIN)
    assert source.ids == {doc} and not source.read(depth).ids and source.missed
    assert source.read("changes").missed and not google.called("files.list")
    google.share(place, ADMIN, "writer")
    assert source.read("changes").ids == {doc} and not source.missed


@pytest.mark.parametrize("status", [400, 403, 404])
def test_a_server_that_does_less_than_google_is_no_failure(google, status):
    drive, folder = google.add_drive("Drive"), google.add_folder("Folder")
    docs = [google.add_doc("Doc", "x", parent) for parent in (drive, folder)]
    for method, file in (("users.list", None), ("groups.list", None), ("drives.list", None), ("files.get", "root")):
        google.fail(method, status, "forbidden", id=file, times=None)
    google.unknown_fields = {"hasAugmentedPermissions", *(["*"] if status == 400 else [])}
    google.omitted = {"owners", "ownedByMe", "webViewLink", "capabilities", "size", "changeType", "permissionIds"}
    for options, expected in (({}, docs), ({"drives": [drive]}, docs[:1]), ({"folders": [folder]}, docs[1:])):
        source = DriveUnderTest(google, **options).read()
        assert source.ids == set(expected) and source.vouched and not source.skipped
        google.edit(expected[0], str(options))
        assert source.read("changes").item(expected[0]).content == str(options).encode() and not source.skipped
        assert source.item(expected[0]).url == f"https://drive.google.com/file/d/{expected[0]}/view"
        assert {level for level, _ in findings(google, **options)} == {"warning"}


def test_a_server_without_change_logs_is_read_in_full_each_time(google):
    google.fail("changes.getStartPageToken", 404, times=None)
    source = DriveUnderTest(google).read()
    doc = google.add_doc("Doc", "x")
    assert source.read("changes").ids == {doc} and not source.skipped


def test_a_sound_connection_has_no_warnings(google):
    folder = google.add_folder("Folder", google.add_drive("Drive"))
    google.add_doc("Doc", "x", folder)
    assert findings(google) == findings(google, drives=["Drive"], folders=[folder], my_drives=[ADA]) == []


@pytest.mark.parametrize(
    ("fault", "level", "advice"),
    [
        (("token", 401, "unauthorized_client"), "failure", f"the scope {DRIVE_SCOPE}"),
        (("token", 400, "invalid_grant"), "failure", "its key has not been deleted"),
        (("token", HANG_UP), "failure", "Check the network"),
        (("files.list", 403, "accessNotConfigured"), "failure", "Enable the Google Drive API"),
        (("users.list", 403, "accessNotConfigured"), "warning", "Enable the Admin SDK API"),
        (("groups.list", 403, "forbidden"), "warning", "an admin role that reads groups"),
        (("drives.list", 500), "warning", "for now"),
    ],
)
def test_the_check_names_what_is_missing(google, fault, level, advice):
    google.fail(*fault, times=None)
    [(found, text)] = findings(google)
    assert found == level and advice in text


def test_the_check_names_missing_directory_scopes_and_delegation(google):
    google.delegated = {DRIVE_SCOPE}
    users, groups = findings(google)
    assert "admin.directory.user.readonly" in users[1] and "admin.directory.group.readonly" in groups[1]
    assert "--subject" in findings(google, subject=None)[0][1]


def test_the_check_names_unknown_choices_and_hidden_permissions(google):
    doc = google.add_doc("Secret", "x", google.add_drive("Drive", {ROBOT: "reader"}))
    unknown, hidden, folder, *_ = findings(google, subject=None, drives=["Drive", "Nowhere"], folders=["nothing"])
    assert {unknown[0], hidden[0], folder[0]} == {"warning"} and "Nowhere" in unknown[1] and "nothing" in folder[1]
    assert doc in hidden[1] and "Manager" in hidden[1] and "Secret" not in hidden[1]
    assert [level for level, _ in findings(google, drives=["Nowhere"])] == ["failure"]
