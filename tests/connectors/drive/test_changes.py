"""A read of the change logs: what it costs, and when it gives way to a full read."""

import pytest

from connectors.drive.sync import cursor, full_scan
from schema.errors import SourceError
from schema.events import Acl, Item, ItemDeleted, ItemDropped
from tests.fakes.drive.source import (
    ADA,
    BO,
    DriveUnderTest,
    google_fixture,  # noqa: F401
)
from tests.fakes.drive.workspace import ADMIN


def test_an_unchanged_drive_of_a_thousand_files_costs_few_calls(google):
    parents = [None, google.add_drive("One"), google.add_drive("Two")]
    for number in range(1000):
        google.share(google.add_doc("Doc", "x", parents[number % 50 if number % 50 < 3 else 0]), f"p{number}@acme.test")
    source = DriveUnderTest(google).read()
    assert len(source.ids) == len(source.last(Acl)) == 1000
    source.read("changes")
    assert [call.method for call in google.calls] == ["token", *["changes.list"] * 3, "drives.list"]
    assert len(source.ids) == 1000


def test_every_log_is_replayed_without_a_listing(google):
    drive = google.add_drive("Drive")
    edited, trashed, deleted = (google.add_doc("Doc", "old", parent) for parent in (drive, None, drive))
    source = DriveUnderTest(google).read()
    google.page_size = 1
    google.edit(edited, "new")
    google.trash(trashed)
    google.delete(deleted)
    added = google.add_doc("Added", "x")
    google.share(added, google.set_group("eng@acme.test", [ADA]))
    source.read("changes")
    assert source.ids == {edited, added} and source.item(edited).content == b"new" and ADA in source.who(added)
    assert len(source.last(ItemDropped)) == 2 and not source.last(ItemDeleted)
    assert not google.called("files.list") and not source.vouched
    assert not source.read("changes").last(Item | ItemDropped)


def test_moves_in_and_out_of_the_selection_show(google):
    chosen, other = google.add_drive("Chosen"), google.add_drive("Other")
    leaving, folder = google.add_doc("Leaving", "x", chosen), google.add_folder("Folder", other)
    coming = google.add_doc("Coming", "x", folder)
    source = DriveUnderTest(google, drives=["Chosen"]).read()
    google.move(leaving, other)
    google.move(folder, chosen)
    assert source.read("changes").ids == {coming} and not source.vouched
    google.move(folder, google.home())
    assert not source.read("changes").ids


def test_a_changed_folder_is_walked_for_what_inherits_from_it(google):
    folder = google.add_folder("Old")
    doc = google.add_doc("Doc", "x", google.add_folder("Inner", folder))
    google.share(folder, ADA)
    source = DriveUnderTest(google).read()
    google.unshare(folder, ADA)
    google.rename(folder, "New")
    source.read("changes")
    assert source.who(doc) == {ADMIN} and "New/Inner" in source.item(doc).places and not source.vouched


@pytest.mark.parametrize("marks", [0, 100])
@pytest.mark.parametrize("removal", ["trash", "delete"])
def test_a_folder_takes_its_files_with_it(google, monkeypatch, removal, marks):
    monkeypatch.setattr(cursor, "MAX_MARKS", marks)
    folder = google.add_folder("Folder")
    google.add_doc("Doc", "x", folder)
    source = DriveUnderTest(google).read()
    getattr(google, removal)(folder)
    assert source.ids and not source.read("changes").ids


def test_changes_outside_the_selection_cause_no_listing(google):
    chosen, other, doomed = (google.add_folder(name) for name in ("Chosen", "Other", "Doomed"))
    source = DriveUnderTest(google, folders=[chosen]).read()
    google.add_doc("Doc", "x", other)
    google.share(other, ADA)
    google.delete(doomed)
    assert not source.read("changes").ids and not google.called("files.list")


def test_a_shortcuts_target_is_followed_in_its_own_drive_until_the_shortcut_goes(google):
    chosen, target = google.add_folder("Chosen"), google.add_doc("Doc", "old", google.add_drive("Elsewhere"))
    source = DriveUnderTest(google, folders=[chosen]).read()
    shortcut = google.shortcut(target, chosen)
    assert source.read("changes").ids == {target}
    google.edit(target, "new")
    assert source.read("changes").item(target).content == b"new"
    google.delete(shortcut)
    assert not source.read("changes").ids


def test_a_file_that_one_user_loses_stays_for_its_owner(google):
    doc = google.add_doc("Doc", "x", owner=BO)
    google.share(doc, ADA)
    source = DriveUnderTest(google, my_drives=[ADA, BO]).read()
    google.unshare(doc, ADA)
    assert source.read("changes").who(doc) == {BO} and not source.last(ItemDropped)


def test_a_new_drive_a_new_selection_and_a_useless_cursor_make_it_full(google):
    source = DriveUnderTest(google).read()
    doc = google.add_doc("Doc", "x", google.add_drive("New"))
    assert source.read("changes").vouched and source.ids == {doc}
    google.fail("changes.list", 410)
    assert source.read("changes").vouched
    source.cursor = "not a cursor"
    assert source.read("changes").vouched
    source.options = google.options(my_drives=[ADA])
    assert source.read("changes").vouched and not source.ids


def test_a_file_added_during_a_full_read_comes_with_the_next_changes(google):
    google.add_doc("First", "x")
    google.fail("files.export", when=lambda call: not google.add_doc("Late", "x"))
    source = DriveUnderTest(google).read()
    google.heal()
    assert len(source.ids) == 1 and len(source.read("changes").ids) == 2


def test_a_log_that_fails_is_replayed_later(google):
    drive = google.add_drive("Drive")
    source = DriveUnderTest(google).read()
    own, shared = google.add_doc("Own", "x"), google.add_doc("Shared", "x", drive)
    google.fail("changes.list", 500, times=None, when=lambda call: "driveId" in call.query)
    assert source.read("changes").ids == {own} and source.missed
    google.fail("changes.list", 500, times=None)
    with pytest.raises(SourceError, match="HTTP 500"):
        source.read("changes")
    google.heal()
    assert source.read("changes").ids == {own, shared}


def test_too_many_failed_files_make_the_next_read_full(google, monkeypatch):
    monkeypatch.setattr(full_scan, "MAX_RETRIES", 1)
    docs = {google.add_doc("Doc", "x") for _ in range(2)}
    google.fail("files.export", 500, times=None)
    source = DriveUnderTest(google).read()
    google.heal()
    assert source.read("changes").vouched and source.ids == docs


def test_deletions_in_the_logs_apply_while_listings_are_incomplete(google):
    deleted, kept = google.add_doc("Deleted", "x"), google.add_doc("Kept", "x")
    source = DriveUnderTest(google).read()
    google.incomplete = True
    google.delete(deleted)
    assert source.read("sweep").ids == {deleted, kept}
    assert source.read("changes").ids == {kept} and source.missed


def test_old_logs_do_not_drop_what_an_incomplete_read_has_found_since(google):
    chosen = google.add_folder("Chosen")
    source = DriveUnderTest(google, folders=[chosen], my_drives=[ADA]).read()
    google.suspend(ADA)
    target = google.add_doc("Doc", "x")
    google.shortcut(target, chosen)
    assert source.read("sweep").ids == {target}
    assert source.read("changes").ids == {target} and not source.downloads
