import io
import struct
import zipfile
import zlib

import pytest

from connectors.containers import zips
from connectors.files import stamps
from connectors.files.folder import FolderConnector
from parsers import limits
from schema.events import ContainerRead, ContainerUnchanged, Item
from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.containers import zipped
from tests.support.installation import write
from tests.support.memory_store import Mirror


def read(folder, files):
    """The contents and the reasons for skips, by path."""
    mirror = Mirror().sync(FolderConnector(write(folder, files)))
    return {i.path: i.content for i in mirror.held.values()}, {skip.path: skip.reason for skip in mirror.skipped}


def changed(data, offset, value):
    """Overwrites a field of the first entry in the zip's directory."""
    at = data.index(b"PK\x01\x02") + offset
    return data[:at] + value + data[at + len(value) :]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_is_read_like_the_folder_that_it_unzips_to(tmp_path, method):
    files = {
        "docs/a.md": "".join(f"Line {number}\n" for number in range(3000)),
        "docs/scan": "%PDF-1.4",
        "docs/report.zip": zipped({"[Content_Types].xml": "", "word/document.xml": ""}),
        "docs/inner.ZIP": zipped({"b.txt": "B", "no extension": zipped({"c.txt": "C"})}),
        "docs/tool.jar": zipped({"readme.txt": "No"}),
        "docs/.bibleignore": "pay*\n",
        "Tasks " + "a" * 32 + ".csv": "Name\nOne",
        "Tasks " + "a" * 32 + "_all.csv": "Name\nOne\nTwo",
        **dict.fromkeys(["docs/pay.md", "docs/.env", "docs/~$a.docx", "__MACOSX/docs/._a.md", ".git/x.md"], "No"),
        **dict.fromkeys(["images/icons/bullet_blue.gif", "home/.bible-home", "home/wiki/a.md", "Thumbs.db"], "No"),
    }
    found, skipped = read(tmp_path / "plain", {f"all.zip/{name}": content for name, content in files.items()})
    assert read(tmp_path / "zipped", {"all.zip": zipped(files, method)}) == (found, skipped)
    names = {path.rpartition("/")[2][-8:] for path in found}
    assert names == {"a.md", "scan", "port.zip", "b.txt", "c.txt", "_all.csv"}
    assert sorted(reason[:20] for reason in skipped.values()) == ["one view of a Notion", "unsupported file typ"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Kündigung", "cp437"), ("Lønn", "cp850"), ("Договор", "cp866"), ("就業規則", "cp932"), ("Café 予定", "utf-8")],
)
def test_names_that_are_not_marked_as_utf8(tmp_path, name, encoding):
    raw = name.encode(encoding)
    data = zipped({"q" * len(raw) + ".txt": "A"}).replace(b"q" * len(raw), raw)
    assert read(tmp_path, {"a.zip": data})[0] == {f"a.zip/{name}.txt": b"A"}


def test_odd_names_stay_inside_and_lose_nothing(tmp_path):
    translated = zipfile.ZipInfo("_.txt")
    translated.extra = struct.pack("<HHBI", 0x7075, 11, 1, zlib.crc32(b"_.txt")) + "ş.txt".encode()
    files = {"../a.md": "1", "/a.md": "2", "sub\\e\u0301.md": "3", translated: "4", "d/" * 1500 + "x.md": "5"}
    found, skipped = read(tmp_path, {"z.zip": zipped(files)})
    assert found == {"z.zip/a.md": b"1", "z.zip/a (2).md": b"2", "z.zip/sub/é.md": b"3", "z.zip/ş.txt": b"4"}
    assert skipped == {"z.zip": "paths longer than 2,000 bytes"}


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (8, b"\x01", "encrypted"),
        (10, b"\x09", "(deflate64)"),
        (16, b"\0\0\0\0", "damaged"),
        (24, b"\x02\0\0\0", "damaged"),
        (24, b"\0\0\0\x40", "larger than 500 MB"),
        (40, b"\xff\xa1", "symbolic link"),
    ],
)
def test_a_member_that_cannot_be_read_is_reported_and_the_rest_is_read(tmp_path, offset, value, cause):
    found, skipped = read(tmp_path, {"a.zip": changed(zipped({"bad.md": "Some text", "good.md": "B"}), offset, value)})
    assert found == {"a.zip/good.md": b"B"}
    assert cause in skipped["a.zip/bad.md"]


def test_a_folder_whose_ignore_file_is_encrypted_is_not_read(tmp_path):
    found, skipped = read(tmp_path, {"a.zip": changed(zipped({".bibleignore": "a.md", "a.md": "A"}), 8, b"\x01")})
    assert not found and "ignore file" in skipped["a.zip"]


def test_what_is_past_a_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    deep = zipped({"a.md": "A"})
    for _ in range(limits.NESTING):
        deep = zipped({"a.md": "A", "in.zip": deep})
    found, skipped = read(tmp_path / "deep", {"in.zip": deep})
    assert len(found) == limits.NESTING and "nested more than 5" in skipped["/".join(["in.zip"] * 6)]

    monkeypatch.setattr(limits, "MEMBERS", 5)
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    three = zipped(dict.fromkeys(["a.md", "b.md", "c.md"], "A"))
    found, skipped = read(tmp_path / "shared", {"a.zip": zipped({"1.zip": three, "2.zip": three})})
    assert len(found) == 3 and "the limit is 5" in skipped["a.zip/2.zip"]

    monkeypatch.delattr(zips, "chunks")
    bomb, many = (zipped({f"{n}.txt": bytes(size) for n in range(count)}) for count, size in ((3, 2**20), (6, 1)))
    found, skipped = read(tmp_path / "whole", {"bomb.zip": bomb, "many.zip": many, "cut.zip": three[:-30]})
    assert not found
    assert "3 MB" in skipped["bomb.zip"] and "6 files" in skipped["many.zip"] and "incomplete" in skipped["cut.zip"]


def test_the_count_of_a_large_zip_is_known_without_loading_its_directory(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 2)
    assert zips.stated_count(io.BytesIO(zipped(dict.fromkeys("abc", "")))) == 3


def test_a_slack_export_and_a_backup_stay_closed_at_any_depth(tmp_path):
    said = {"vault": [message("1700000000.000100", "Hello")]}
    write_export(
        tmp_path / "slack", users=[user("U1", "Ada Park")], channels=[], groups=[channel("G1", "vault")], messages=said
    )
    export = {str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.rglob("*.json")}
    export["slack/__uploads/F1/pay.md"] = "Private"
    backup = zipped({"manifest.json": "{}", "originals/" + "a" * 64: "%PDF-1.4"})
    files = {"a.zip": zipped({**export, "note.md": "A", "in.zip": zipped(export)}), "backup.zip": backup}
    found, skipped = read(tmp_path / "docs", files)
    assert found == {"a.zip/note.md": b"A"}
    assert skipped.keys() == {"a.zip/slack", "a.zip/in.zip/slack", "backup.zip"}


def test_it_is_opened_again_only_after_a_change_new_rules_or_an_interruption(tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "TIME_RESOLUTION_SECONDS", 0)
    folder = FolderConnector(write(tmp_path, {"a.zip": zipped({"a.md": "A", "pay.md": "B"})}))
    events = list(folder.read(known={}, cursor=""))
    mirror = Mirror().apply(events[: [*map(type, events)].index(ContainerRead) - 1], ended=False)
    assert len(mirror.sync(folder).last(Item)) == 2
    assert not mirror.sync(folder).last(Item) and mirror.last(ContainerUnchanged) and len(mirror.held) == 2
    write(tmp_path, {".bibleignore": "pay.md"})
    assert [item.path for item in mirror.sync(folder).held.values()] == ["a.zip/a.md"]
