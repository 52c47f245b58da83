"""Which files a Drive source holds, in what form, and when it downloads them."""

from datetime import UTC, datetime

import pytest

from parsers.formats import parse
from schema.events import Item, ItemDropped, ItemUnchanged, Skipped
from tests.fakes.drive.exports import DOCX, PPTX
from tests.fakes.drive.source import (
    ADA,
    BO,
    DriveUnderTest,
    google_fixture,  # noqa: F401
)
from tests.fakes.drive.workspace import ADMIN, ROBOT


def test_an_item_tells_of_its_file_but_not_of_its_folders(google):
    finance = google.add_folder("Finance")
    payroll = google.add_folder("Payroll", finance)
    doc = google.add_doc("Q1/Q2\x00pay", "Paid monthly.", payroll)
    item = DriveUnderTest(google).read().item(doc)
    assert (item.kind, item.origin, item.path, item.media_type) == ("file", "Drive", "Q1_Q2 pay.md", "text/markdown")
    assert (item.content, item.author, item.authored_at) == (b"Paid monthly.", "Admin", None)
    assert item.url == f"https://drive.google.test/open/{doc}"
    assert item.places == (payroll, "Finance/Payroll", finance, "Finance", google.home(), "My Drive")


def test_places_end_with_the_shared_drive(google):
    drive = google.add_drive("Finance")
    payroll = google.add_folder("Payroll", drive)
    doc = google.add_doc("Pay", "x", payroll)
    assert DriveUnderTest(google, folders=[payroll]).read().item(doc).places == (
        payroll,
        "Finance/Payroll",
        drive,
        "Finance",
    )


def test_case_8_an_oversized_export_is_skipped_and_the_rest_syncs(google):
    first, large, last = (google.add_doc(name, "x" * size) for name, size in (("A", 1), ("Large", 99), ("C", 1)))
    google.export_limit = 50
    google.refuse(large, media_type=DOCX)
    source = DriveUnderTest(google).read()
    [skip] = source.skipped
    assert source.ids == {first, last} and source.vouched
    assert (skip.path, skip.key, skip.acl) == ("Large", f"drive:{large}", source.item(first).acl)
    assert "10 MB" in skip.reason and not skip.missed


def test_case_9_a_folder_in_a_shared_drive_is_read_by_members_and_others(google):
    folder = google.add_folder("Plans", google.add_drive("Product"))
    doc = google.add_doc("Plan", "x", google.add_folder("Deeper", folder))
    google.share(folder, ROBOT, "writer")
    link = f"https://drive.google.com/drive/u/0/folders/{folder}?usp=sharing"
    for options in ({"folders": [folder]}, {"folders": [link], "subject": None}, {"subject": None}):
        assert DriveUnderTest(google, **options).read().ids == {doc}


@pytest.mark.parametrize("empty_pages", [False, True])
def test_case_12_every_page_is_read(google, empty_pages):
    docs = {google.add_doc("Doc", "x") for _ in range(3)}
    google.page_size, google.empty_pages = 2, empty_pages
    assert DriveUnderTest(google).read().ids == docs


def test_case_13_every_tab_of_a_spreadsheet_is_read(google):
    sheet = google.add_sheet("Budget", {"Notes": "Nothing,here", "Costs": "Item,Cost\nRent,4200"})
    item = DriveUnderTest(google).read().item(sheet)
    assert item.path == "Budget.xlsx"
    assert "4200" in str(parse(item.media_type, item.content))


def test_refused_exports_fall_back_to_other_formats(google):
    word, plain = google.add_doc("Word", "Fact one."), google.add_doc("Plain", "Fact two.")
    deck, outline = google.add_slides("Deck", "Fact three."), google.add_slides("Outline", "Fact four.")
    for file, refused in ((word, "text/markdown"), (plain, "text/markdown"), (plain, DOCX), (outline, PPTX)):
        google.refuse(file, media_type=refused)
    source = DriveUnderTest(google).read()
    for file, path in ((word, "Word.docx"), (plain, "Plain.txt"), (deck, "Deck.pptx"), (outline, "Outline.txt")):
        item = source.item(file)
        assert item.path == path and google.nodes[file].text in str(parse(item.media_type, item.content))


def test_uploads_are_read_by_name_or_type_up_to_a_size(google, monkeypatch):
    monkeypatch.setattr("parsers.limits.FILE_BYTES", 10)
    named = google.add_file("a.md", "x", mime_type="application/octet-stream")
    typed = google.add_file("Notes", "x", mime_type="text/plain")
    large = google.add_file("large.txt", "x" * 11)
    source = DriveUnderTest(google).read()
    assert {key: item.media_type for key, item in source.held.items()} == {
        f"drive:{named}": "text/markdown",
        f"drive:{typed}": "text/plain",
    }
    assert [skip.path for skip in source.skipped] == ["large.txt"] and large not in source.downloads


def test_unsupported_types_are_counted_and_cost_no_calls(google):
    drive = google.add_drive("Media")
    for mime_type in ("video/mp4", "video/mp4", "application/vnd.google-apps.form"):
        google.add_file("Secret", "x", drive, mime_type=mime_type)
    assert DriveUnderTest(google).read().skipped == [
        Skipped(path="", reason="unsupported file type (Google form)"),
        Skipped(path="", reason="unsupported file type (video/mp4)", count=2),
    ]
    assert not google.called("permissions.list", "files.download", "files.export")


def test_selections(google):
    drives = [google.add_drive(f"Drive {number}") for number in range(12)]
    first, last = google.add_doc("First", "x", drives[0]), google.add_doc("Last", "x", drives[-1])
    own, adas, bos = (google.add_doc("Own", "x", owner=owner) for owner in (ADMIN, ADA, BO))
    google.share(bos, ADMIN)
    google.share(bos, ADA)
    assert DriveUnderTest(google).read().ids == {first, last, own, bos}
    assert DriveUnderTest(google, drives=["drive 11"]).read().ids == {last}
    assert DriveUnderTest(google, drives=[drives[0]], my_drives=[ADA]).read().ids == {first, adas}
    assert {call.user for call in google.called("files.export")} == {ADMIN, ADA}


def test_shortcuts_are_followed_through_cycles_and_the_target_governs(google):
    chosen, elsewhere = google.add_folder("Chosen"), google.add_folder("Elsewhere")
    inside, linked, _ = (google.add_doc("Doc", "x", parent) for parent in (elsewhere, None, None))
    google.share(chosen, ADA)
    for target, parent in ((elsewhere, chosen), (chosen, elsewhere), (linked, chosen), (linked, elsewhere)):
        google.shortcut(target, parent)
    google.shortcut(google.add_doc("Private", "x", owner=BO), chosen)
    source = DriveUnderTest(google, folders=[chosen]).read()
    assert sorted(source.downloads) == sorted([inside, linked]) and source.who(linked) == {ADMIN}
    assert ["shortcut" in skip.reason for skip in source.skipped] == [True] and not source.missed


@pytest.mark.parametrize("depth", ["sweep", "changes"])
def test_sharing_moves_and_invisible_changes_download_nothing(google, depth):
    files = [google.add_sheet("Sheet", "a,b"), google.add_file("a.txt", "x")]
    folder, source = google.add_folder("Folder"), DriveUnderTest(google).read()
    for file in files:
        google.touch(file)
        google.share(file, ADA)
        google.move(file, folder)
    source.read(depth)
    assert not source.downloads and len(source.last(ItemUnchanged)) == 2
    assert all(ADA in source.who(file) and source.item(file).places[0] == folder for file in files)


@pytest.mark.parametrize(
    "omitted", [(), ("md5Checksum",), ("md5Checksum", "modifiedTime"), ("md5Checksum", "modifiedTime", "version")]
)
def test_edits_and_renames_show_whichever_fields_the_server_gives(google, omitted):
    google.omitted = set(omitted)
    doc, upload, renamed = google.add_doc("Doc", "old"), google.add_file("a.txt", "old"), google.add_doc("Old", "x")
    source = DriveUnderTest(google).read()
    google.edit(doc, "new")
    google.edit(upload, "new")
    google.rename(renamed, "New")
    source.read()
    assert source.item(doc).content == source.item(upload).content == b"new" and source.item(renamed).path == "New.md"


def test_a_second_edit_in_the_same_second_shows(google):
    now = datetime.now(UTC).replace(microsecond=0)
    google.clock = lambda: now
    doc = google.add_doc("Doc", "old")
    source = DriveUnderTest(google).read()
    assert not source.read().downloads
    google.edit(doc, "new")
    assert source.read().item(doc).content == b"new"


def test_an_edit_during_the_download_that_is_undone_shows(google):
    upload = google.add_file("a.txt", "old")
    google.fail("files.download", when=lambda call: google.edit(upload, "new"))
    source = DriveUnderTest(google).read()
    assert source.item(upload).content == b"new"
    google.heal()
    google.edit(upload, "old")
    assert source.read().item(upload).content == b"old"


@pytest.mark.parametrize("depth", ["sweep", "changes"])
def test_an_edited_file_that_cannot_be_read_any_more_loses_its_old_text(google, depth):
    doc = google.add_doc("Doc", "old")
    source = DriveUnderTest(google).read()
    google.edit(doc, "new")
    google.refuse(doc, "cannotExportFile")
    source.read(depth)
    assert [type(event) for event in source.last(ItemDropped | Skipped)] == [ItemDropped, Skipped]
    assert not source.ids and not source.missed


def test_a_failed_download_keeps_the_old_text_under_the_new_sharing_and_is_retried(google):
    doc = google.add_doc("Doc", "old")
    google.share(doc, ADA)
    source = DriveUnderTest(google).read()
    google.edit(doc, "new")
    google.unshare(doc, ADA)
    google.fail("files.export", 503, times=None)
    source.read()
    assert (source.item(doc).content, source.who(doc)) == (b"old", {ADMIN})
    assert [skip.key for skip in source.missed] == [f"drive:{doc}"]
    google.heal()
    assert source.read("changes").item(doc).content == b"new" and not google.called("files.list")


def test_an_interrupted_first_sync_resumes(google):
    docs = {google.add_doc("Doc", "x") for _ in range(5)}
    source = DriveUnderTest(google)
    events = source.connector().read(known=source, cursor="")
    source.apply(iter(lambda: next(events) if len(source.last(Item)) < 3 else None, None))
    events.close()
    assert source.cursor == ""
    assert len(source.read("changes").downloads) == 2 and source.ids == docs
