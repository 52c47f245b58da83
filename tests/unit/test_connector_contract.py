"""What every connector promises. To cover another, add its origin to ORIGINS."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pytest

from connectors.files import stamps
from connectors.files.folder import Folder
from connectors.slack.export import SlackExport
from schema.errors import SourceError
from schema.events import Audience, Connector, Event, Item, Kept, Listed, Removed, Snapshot
from tests.slack_exports import channel, message, user, write_export

# Makes the origin in a directory hold exactly these numbered texts.
Origin = Callable[[Path, Mapping[int, str]], Connector]


def folder(directory: Path, texts: Mapping[int, str]) -> Connector:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for number, text in texts.items():
        (directory / f"{number}.md").write_text(text)
    return Folder(directory)


def export(name: str) -> Origin:
    def write(directory: Path, texts: Mapping[int, str]) -> Connector:
        messages = [message(f"1700000000.{number:06}", text) for number, text in texts.items()]
        path = write_export(
            directory / name,
            users=[user("U1", "Ada Park")],
            channels=[channel("C1", "general", ["U1"])],
            messages={"general": messages},
        )
        return SlackExport(path)

    return write


ORIGINS = {"folder": folder, "export folder": export("export"), "export zip": export("export.zip")}
TEXTS = {1: "alpha", 2: "beta", 3: "gamma"}

pytestmark = pytest.mark.parametrize("origin", ORIGINS.values(), ids=ORIGINS)


@dataclass(frozen=True, kw_only=True)
class Stored:
    items: Mapping[str, Item]
    cursor: str
    events: list[Event]


def sync(connector: Connector, before: Stored | None = None) -> Stored:
    """Apply one read as a store would."""
    items, cursor = (dict(before.items), before.cursor) if before else ({}, "")
    events = list(connector.read(known={key: item.stamp for key, item in items.items()}, cursor=cursor))
    reported = set()
    for event in events:
        match event:
            case Snapshot():
                cursor = event.cursor
            case Item():
                items[event.key] = event
                reported.add(event.key)
            case Kept():
                assert event.key in items
                reported.add(event.key)
            case Removed():
                items.pop(event.key, None)
            case Listed():
                items = {key: one for key, one in items.items() if key in reported or one.scope != event.scope}
    return Stored(items=items, cursor=cursor, events=events)


def test_events_come_in_order(origin: Origin, tmp_path: Path) -> None:
    first, *rest = sync(origin(tmp_path / "origin", TEXTS)).events
    assert isinstance(first, Snapshot)
    audiences: set[str | None] = {None}
    listed, keys = set(), []
    for event in rest:
        assert not isinstance(event, Snapshot)
        if isinstance(event, Audience):
            audiences.add(event.key)
        elif isinstance(event, Listed):
            listed.add(event.scope)
        elif isinstance(event, Item):
            assert event.audience in audiences
            assert event.scope not in listed
            assert event.authored_at is None or event.authored_at.tzinfo
            keys.append(event.key)
    assert len(set(keys)) == len(keys) == len(TEXTS)


def test_equal_origins_give_equal_items(origin: Origin, tmp_path: Path) -> None:
    first, second = (sync(origin(tmp_path / "origin", TEXTS)).items for _ in range(2))
    assert {key: item.content for key, item in first.items()} == {key: item.content for key, item in second.items()}


def test_an_unchanged_origin_is_not_read_again(origin: Origin, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(stamps, "SETTLE_SECONDS", 0)
    connector = origin(tmp_path / "origin", TEXTS)
    first = sync(connector)
    second = sync(connector, first)
    assert second.items == first.items
    assert not any(isinstance(event, Item) for event in second.events)


def test_an_immediate_edit_of_equal_size_shows_under_the_same_key(origin: Origin, tmp_path: Path) -> None:
    first = sync(origin(tmp_path / "origin", TEXTS))
    second = sync(origin(tmp_path / "origin", {**TEXTS, 1: "omega"}), first)
    assert second.items.keys() == first.items.keys()
    (changed,) = (item for key, item in second.items.items() if item.content != first.items[key].content)
    assert b"omega" in changed.content


def test_what_is_gone_is_deleted(origin: Origin, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(stamps, "SETTLE_SECONDS", 0)
    first = sync(origin(tmp_path / "origin", TEXTS))
    (left,) = sync(origin(tmp_path / "origin", {2: "beta"}), first).items.values()
    assert b"beta" in left.content


def test_a_missing_origin_fails_before_any_event(origin: Origin, tmp_path: Path) -> None:
    connector = origin(tmp_path / "origin", TEXTS)
    cursor = sync(connector).cursor
    shutil.rmtree(tmp_path / "origin")
    with pytest.raises(SourceError, match="bible source remove"):
        next(connector.read(known={}, cursor=cursor))
