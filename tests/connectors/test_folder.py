import errno
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from connectors.files import stamps
from connectors.files.folder import FolderConnector
from connectors.files.walk import walk_folder
from parsers import limits
from schema.errors import SourceError
from schema.events import ConnectorEvent, Item, ItemUnchanged, ScanFinished, Skipped, SyncStarted
from tests.fakes.slack.exports import channel, message, user, write_export


def write(root: Path, *names: str, text: str = "Text.") -> None:
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def read(root: Path, before: list[ConnectorEvent] | None = None) -> list[ConnectorEvent]:
    known: Mapping[str, str | None] = {event.key: event.stamp for event in before or () if isinstance(event, Item)}
    cursor = next((event.cursor for event in before or () if isinstance(event, SyncStarted)), "")
    return list(FolderConnector(root).read(known=known, cursor=cursor))


def paths(events: list[ConnectorEvent]) -> list[str]:
    return [event.path for event in events if isinstance(event, Item)]


def skipped(events: list[ConnectorEvent]) -> dict[str, str]:
    return {event.path: event.reason for event in events if isinstance(event, Skipped)}


def deny(monkeypatch: pytest.MonkeyPatch, function: str, denied: Path) -> None:
    """File modes do not stop root, so the call itself is made to fail."""
    real = getattr(os, function)

    def guarded(path: Any, *args: Any, **kwargs: Any) -> Any:
        if str(path) == str(denied):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, *args, **kwargs)

    monkeypatch.setattr(os, function, guarded)


def test_a_file_becomes_an_item(tmp_path: Path) -> None:
    write(tmp_path, "hr/paid leave.md")
    assert read(tmp_path)[1:] == [
        Item(
            key=f"file:{tmp_path}:hr/paid leave.md",
            kind="file",
            content=b"Text.",
            media_type="text/markdown",
            origin=str(tmp_path),
            path="hr/paid leave.md",
            url=f"{tmp_path.as_uri()}/hr/paid%20leave.md",
            scope=f"folder:{tmp_path}",
        ),
        ScanFinished(scope=f"folder:{tmp_path}"),
    ]


def test_a_single_file_has_the_key_it_has_in_its_folder(tmp_path: Path) -> None:
    write(tmp_path, "a.md", "b.md")
    _, item, listed = read(tmp_path / "a.md")
    assert isinstance(item, Item)
    assert (item.key, item.origin) == (f"file:{tmp_path}:a.md", str(tmp_path))
    assert listed == ScanFinished(scope=f"folder:{tmp_path / 'a.md'}")


def test_clutter_and_homes_are_left_out_silently(tmp_path: Path) -> None:
    write(tmp_path, "a.md", ".b.md", ".git/c.md", "node_modules/d.md", "~$e.docx", "Thumbs.db")
    write(tmp_path, "__MACOSX/f.md", "home/.bible-home", "home/wiki/g.md")
    events = read(tmp_path)
    assert (paths(events), skipped(events)) == (["a.md"], {})


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({".gitignore": "a.md"}, "d/b.md d/e/c.md"),
        ({".bibleignore": "/a.md"}, "d/a.md d/b.md d/e/c.md"),
        ({"d/.gitignore": "/a.md\ne/"}, "a.md d/b.md"),
        ({".gitignore": "a.md/"}, "a.md d/a.md d/b.md d/e/c.md"),
        ({".gitignore": "a.md", "d/.gitignore": "!a.md"}, "d/a.md d/b.md d/e/c.md"),
        ({".gitignore": "d/\n!d/a.md"}, "a.md"),
        ({".gitignore": "d/**\n!d/a.md"}, "a.md d/a.md"),
        ({".gitignore": "*\n!*/\n!c.md"}, "d/e/c.md"),
        ({".gitignore": "c.md", "d/.gitignore": "!e/"}, "a.md d/a.md d/b.md"),
        ({".bibleignore": "a.md", "d/.gitignore": "!a.md"}, "d/b.md d/e/c.md"),
        ({".gitignore": "# d\n!\nbad\\\n[z-a]\na.md  \r\n"}, "d/b.md d/e/c.md"),
    ],
)
def test_ignore_files(tmp_path: Path, rules: dict[str, str], expected: str) -> None:
    write(tmp_path, "a.md", "d/a.md", "d/b.md", "d/e/c.md")
    for name, text in rules.items():
        write(tmp_path, name, text=text)
    assert paths(read(tmp_path)) == expected.split()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_ignore_files_saved_on_windows(tmp_path: Path, encoding: str) -> None:
    write(tmp_path, "a.md", "salaries.md", "Gehälter.md")
    (tmp_path / ".bibleignore").write_text("salaries.md\r\nGehälter.md\r\n", encoding=encoding)
    assert paths(read(tmp_path)) == ["a.md"]


def test_an_unreadable_ignore_file_closes_its_folder(tmp_path: Path) -> None:
    write(tmp_path, "a.md", "hr/salaries.md")
    (tmp_path / "hr/.bibleignore").symlink_to("missing")
    events = read(tmp_path)
    assert paths(events) == ["a.md"]
    assert "ignore file" in skipped(events)["hr"]
    with pytest.raises(SourceError, match="ignore file"):
        read(tmp_path / "hr")


def test_a_binary_ignore_file_closes_its_folder(tmp_path: Path) -> None:
    write(tmp_path, "a.md", "hr/salaries.md")
    (tmp_path / "hr/.bibleignore").write_bytes(bytes(range(32)) * 20)
    events = read(tmp_path)
    assert paths(events) == ["a.md"] and "ignore file" in skipped(events)["hr"]


def test_links_and_pipes_are_not_opened(tmp_path: Path) -> None:
    root = tmp_path / "docs"
    write(tmp_path, "outside.md", "docs/a.md", "docs/.hidden.md")
    links = {"out.md": "../outside.md", "in.md": ".hidden.md", "loop": ".", "up": "..", "self.md": "self.md"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.md")
    events = read(root)
    assert paths(events) == ["a.md"]
    assert skipped(events).keys() == {*links, "pipe.md"}


def test_large_and_unsupported_files_are_skipped(tmp_path: Path) -> None:
    write(tmp_path, "big.md", "tool.exe")
    os.truncate(tmp_path / "big.md", limits.FILE_BYTES + 1)
    assert skipped(read(tmp_path)) == {
        "big.md": "larger than 500 MB",
        "tool.exe": "unsupported file type (.exe)",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_undecodable_names_become_storable(tmp_path: Path) -> None:
    write(tmp_path, os.fsdecode(b"caf\xe9.md"))
    assert paths(read(tmp_path)) == ["caf\\xe9.md"]


@pytest.mark.parametrize("name", ["slack", "slack.zip"])
def test_a_slack_export_is_not_read_as_files(tmp_path: Path, name: str) -> None:
    write_export(
        tmp_path / name,
        users=[user("U1", "Ada Park")],
        channels=[channel("C1", "general")],
        messages={"general": [message("1700000000.000100", "Hello")]},
    )
    events = read(tmp_path)
    assert paths(events) == []
    assert "its own PATH" in skipped(events)[name]


def test_an_equal_stamp_spares_the_read(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(stamps, "TIME_RESOLUTION_SECONDS", 0)
    write(tmp_path, "a.md")
    before = read(tmp_path)
    deny(monkeypatch, "open", tmp_path / "a.md")
    assert read(tmp_path, before)[1:-1] == [ItemUnchanged(key=f"file:{tmp_path}:a.md")]


def test_what_cannot_be_read_now_is_kept(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    write(tmp_path, "a.md", "hr/deep/b.md", "hr2/c.md")
    before = read(tmp_path)
    (tmp_path / "hr2/c.md").unlink()
    deny(monkeypatch, "open", tmp_path / "a.md")
    deny(monkeypatch, "scandir", tmp_path / "hr")
    events = read(tmp_path, before)
    assert skipped(events).keys() == {"a.md", "hr"}
    kept = {event.key for event in events if isinstance(event, ItemUnchanged)}
    assert kept == {f"file:{tmp_path}:a.md", f"file:{tmp_path}:hr/deep/b.md"}


def test_an_emptied_folder_is_an_error(tmp_path: Path) -> None:
    write(tmp_path, "d/a.md", "d/b.md")
    before = read(tmp_path)
    shutil.rmtree(tmp_path / "d")
    with pytest.raises(SourceError, match="is empty"):
        read(tmp_path, before)


def test_ignoring_everything_retracts_it(tmp_path: Path) -> None:
    write(tmp_path, "a.md", "b.md")
    before = read(tmp_path)
    write(tmp_path, ".bibleignore", text="*")
    assert read(tmp_path, before)[1:] == [ScanFinished(scope=f"folder:{tmp_path}")]


def test_an_only_file_may_be_deleted_unless_the_folder_was_replaced(tmp_path: Path) -> None:
    root = tmp_path / "docs"
    write(root, "a.md")
    before = read(root)
    (root / "a.md").unlink()
    assert read(root, before)[1:] == [ScanFinished(scope=f"folder:{root}")]
    root.rename(tmp_path / "old")
    root.mkdir()
    with pytest.raises(SourceError, match="is empty"):
        read(root, before)


def test_a_lost_mount_is_an_error(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    write(tmp_path, "a.md", "share/b.md")
    with monkeypatch.context() as patch:
        patch.setattr("connectors.files.walk.is_mount", lambda path: path == tmp_path / "share")
        before = read(tmp_path)
    with pytest.raises(SourceError, match="share is no longer mounted"):
        read(tmp_path, before)


def test_a_deep_folder_takes_few_system_calls(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    write(tmp_path, "d/" * 100 + "a.md")
    calls, lstat = [], os.lstat
    monkeypatch.setattr(os, "lstat", lambda *given, **named: calls.append(given) or lstat(*given, **named))
    assert walk_folder(tmp_path).files == ["d/" * 100 + "a.md"] and len(calls) < 500
