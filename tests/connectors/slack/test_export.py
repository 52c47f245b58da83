import codecs
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import pytest

from connectors.slack.export.archive import is_export
from connectors.slack.export.connector import SlackExport
from schema.errors import SourceError
from schema.events import Account, Acl, ConnectorEvent, Item, ItemDeleted, ScanFinished, Skipped, SyncStarted
from tests.fakes.slack.exports import Record, channel, message, user, write_export

E = TypeVar("E")

TS, LATER, NEXT_DAY = "1700000000.000100", "1700000060.000200", "1700086400.000300"
USERS = [user("U1", "Ada Park"), user("U2", "Ben Ito")]


def build(path: Path, *general: Record, **changes: Any) -> Path:
    defaults: dict[str, Any] = {
        "users": USERS,
        "channels": [channel("C1", "general", ["U1"])],
        "groups": [channel("G1", "layoffs", ["U2"])],
        "messages": {"general": general},
    }
    return write_export(path, **defaults | changes)


def read(path: Path) -> list[ConnectorEvent]:
    return list(SlackExport(path).read(known={}, cursor=""))


def only(kind: type[E], path: Path) -> list[E]:
    return [event for event in read(path) if isinstance(event, kind)]


def test_a_thread_becomes_items(tmp_path: Path) -> None:
    link = {"permalink": "https://acme.slack.com/files/U1/F1/a.pdf"}
    reply = message(LATER, "Hi <@U1>", "U2", thread_ts=TS, edited={"ts": "1700000099.000000"})
    parent, item = only(Item, build(tmp_path, message(TS, "Hello", files=[link]), reply))
    assert parent.details == {"ts": TS, "thread": TS}
    assert parent.url == "https://acme.slack.com/archives/C1/p1700000000000100"
    assert item.url == f"https://acme.slack.com/archives/C1/p1700000060000200?thread_ts={TS}&cid=C1"
    assert (item.key, item.scope) == (f"slack:T1:C1:{LATER}", "slack:T1:C1:2023-11-14")
    assert (item.origin, item.acl, item.path) == ("slack:T1:C1", "slack:T1:C1", "general")
    assert (item.author, item.edited_at) == ("Ben Ito", 1700000099)
    assert item.authored_at == datetime(2023, 11, 14, 22, 14, 20, 200, UTC)
    assert json.loads(item.content) == {"message": reply, "names": {"U1": "Ada Park"}}


@pytest.mark.parametrize("name", ["export", "export.zip"])
@pytest.mark.parametrize("enclosing", ["", "Acme Slack export"])
def test_untidy_archives(tmp_path: Path, name: str, enclosing: str) -> None:
    mangled = "größe".encode().decode("cp437")
    files = {
        "users.json": None,
        "org_users.json": codecs.BOM_UTF8 + json.dumps(USERS).encode(),
        "__MACOSX/._channels.json": b"\0",
        f"{mangled}/canvas_in_the_conversation.json": [message(LATER, "Canvas")],
    }
    path = build(
        tmp_path / name,
        channels=[channel("C1", "größe")],
        messages={mangled: [message(TS, "Hello")]},
        files=files,
        enclosing=enclosing,
    )
    assert is_export(path)
    assert [(item.path, item.author) for item in only(Item, path)] == [("größe", "Ada Park")]
    assert only(Skipped, path) == []


def test_other_things_are_not_exports(tmp_path: Path) -> None:
    for name in ("users.json", "groups.json", "bad.zip"):
        (tmp_path / name).write_text("[]")
    assert not any(map(is_export, (tmp_path, tmp_path / "bad.zip", tmp_path / "missing")))
    with pytest.raises(SourceError, match="download it again"):
        read(tmp_path / "bad.zip")


@pytest.mark.parametrize(
    ("name", "content"),
    [("users.json", None), ("users.json", b"[{"), ("channels.json", {}), ("groups.json", b"")],
)
def test_a_broken_listing_is_an_error(tmp_path: Path, name: str, content: object) -> None:
    path = build(tmp_path, message(TS, "Hello"), files={name: content})
    assert is_export(path)
    with pytest.raises(SourceError, match=name):
        next(SlackExport(path).read(known={}, cursor=""))


def test_accounts(tmp_path: Path) -> None:
    users = [
        user("U1", "Ada\xa0Park\n", "Ada@Example.com", is_primary_owner=True),
        user("U2", "Ben Ito", is_restricted=True),
        user("U3", "Cy Roy", deleted=True, is_restricted=True),
        user("U4", "Deploy Bot", is_bot=True),
        *(user(f"W{number}", "Out Sider", team_id="T0") for number in range(5)),
    ]
    accounts = only(Account, build(tmp_path, users=users))
    assert [account.status for account in accounts] == ["employee", "guest", "deactivated", *["guest"] * 5]
    assert {account.tenant for account in accounts} == {"T1"}
    assert (accounts[0].name, accounts[0].email) == ("Ada Park", "ada@example.com")


def test_audiences(tmp_path: Path) -> None:
    channels = [
        channel("C1", "general", ["U1"]),
        channel("C2", "board", ["U1"], is_private=True),
        channel("G1", "layoffs", ["U1", "U2"]),
    ]
    assert {acl.label: acl.principals for acl in only(Acl, build(tmp_path, channels=channels))} == {
        "#general": {"employees", "slack:T1:U1"},
        "#board": {"slack:T1:U1"},
        "#layoffs": {"slack:T1:U2"},
    }


def test_direct_unlisted_and_ambiguous_folders_stay_closed(tmp_path: Path) -> None:
    folders = ["D01", "D02", "mpdm-ada--ben-1", "stray", "layoffs"]
    path = build(
        tmp_path,
        channels=[channel("C9", "layoffs")],
        dms=[{"id": "D01", "members": ["U1", "U2"]}],
        messages={folder: [message(TS, "Secret")] for folder in folders},
    )
    assert only(Item, path) == []
    assert {skip.path: skip.count for skip in only(Skipped, path)} == {
        "direct messages": 3,
        "stray": 1,
        "layoffs": 1,
    }


def test_a_private_channel_does_not_leak_through_mentions_or_forwards(tmp_path: Path) -> None:
    forwards = [
        {"is_msg_unfurl": True, "channel_id": "G1", "footer": "Posted in #layoffs", "text": "Secret"},
        {"is_msg_unfurl": True, "channel_id": "C1", "text": "Known"},
    ]
    file = {"title": "Plan", "shares": {"private": {"G1": [{"channel_name": "layoffs"}]}}}
    (item,) = only(Item, build(tmp_path, message(TS, "<#G1> <#C1>", attachments=forwards, files=[file])))
    assert b"layoffs" not in item.content
    assert b"Secret" not in item.content
    assert b"Known" not in item.content
    assert json.loads(item.content)["names"] == {"C1": "general"}


def test_reactions_and_tokens_do_not_change_content(tmp_path: Path) -> None:
    def content(name: str, token: str, **fields: Any) -> bytes:
        file = {"url_private": f"https://files.slack.com/files-pri/T1-F1/a.pdf?t={token}", **fields}
        sent = message(TS, "<https://example.com/video?t=30>", files=[file], **fields)
        return only(Item, build(tmp_path / name, sent))[0].content

    plain = content("a", "xoxe-1-a")
    assert plain == content("b", "xoxe-2-b", reactions=[{"name": "tada"}], reply_count=2, pinned_to=["C1"])
    assert b'a.pdf"' in plain
    assert b"video?t=30" in plain


@pytest.mark.parametrize(
    "edit",
    [
        message(NEXT_DAY, "", None, subtype="message_changed", message=message(TS, "New")),
        message(NEXT_DAY, "New", subtype="message_changed", original_ts=TS, previous={"text": "Old"}),
    ],
)
def test_the_latest_edit_wins_in_the_original_scope(tmp_path: Path, edit: Record) -> None:
    (item,) = only(Item, build(tmp_path, message(TS, "Old"), message(TS, "Old"), edit))
    assert json.loads(item.content)["message"] == message(TS, "New")
    assert (item.scope, item.edited_at) == ("slack:T1:C1:2023-11-14", float(NEXT_DAY))


@pytest.mark.parametrize(
    "deletion",
    [
        message(NEXT_DAY, "", subtype="message_deleted", deleted_ts=TS),
        message(NEXT_DAY, "", subtype="message_deleted", original_ts=TS),
        message(TS, "This message was deleted.", subtype="tombstone"),
        message(NEXT_DAY, "", subtype="message_changed", message=message(TS, "Gone", subtype="tombstone")),
    ],
)
def test_deletions(tmp_path: Path, deletion: Record) -> None:
    path = build(tmp_path, deletion, message(TS, "Old"))
    assert (only(Item, path), only(ItemDeleted, path)) == ([], [ItemDeleted(key=f"slack:T1:C1:{TS}")])


def test_noise_goes_and_content_stays(tmp_path: Path) -> None:
    noise = ["channel_join", "group_leave", "channel_name", "pinned_item", "bot_add", "huddle_thread"]
    sent: list[dict[str, Any]] = [
        *({"text": "Noise", "subtype": subtype} for subtype in noise),
        {"text": " "},
        {"text": "Topic", "subtype": "channel_topic"},
        {"text": "", "user": None, "bot_id": "B1", "username": "Deploys", "attachments": [{"text": "Done"}]},
        {"text": "", "user": None, "subtype": "file_comment", "comment": {"user": "U2", "comment": "Nice"}},
    ]
    path = build(tmp_path, *(message(f"1700000000.{n:06}", **fields) for n, fields in enumerate(sent)))
    assert [(item.author, item.details.get("bot")) for item in only(Item, path)] == [
        ("Ada Park", None),
        ("Deploys", "true"),
        ("Ben Ito", None),
    ]
    assert only(Skipped, path) == []


def test_a_broken_day_is_not_listed_and_bad_timestamps_are_counted(tmp_path: Path) -> None:
    files = {
        "general/2023-11-14.json": [message(TS, "Fine"), message("nan", "Bad"), {"text": "Bad"}, None],
        "general/2023-11-15.json": b'[{"ts": ',
    }
    path = build(tmp_path, files=files)
    assert len(only(Item, path)) == 1
    assert only(ScanFinished, path) == [
        ScanFinished(scope="slack:T1:C1:2023-11-14", last_scope="slack:T1:C1:2023-11-14")
    ]
    assert {skip.path: skip.count for skip in only(Skipped, path)} == dict(zip(files, (3, 1), strict=True))


def test_as_of_is_the_latest_time_in_the_content(tmp_path: Path) -> None:
    def as_of(*general: Record, **changes: Any) -> float:
        return only(SyncStarted, build(tmp_path / "export", *general, **changes))[0].as_of[0]

    assert as_of(message(TS, "Hi"), message(LATER, "Left", subtype="channel_leave")) == float(LATER)
    assert as_of(message(TS, "Hi", edited={"ts": NEXT_DAY})) == float(NEXT_DAY)
    assert as_of(users=[user("U1", "Ada Park", updated=1710000000)]) == 1710000000
    assert as_of(channels=[channel("C1", "general", updated=1720000000000)]) == 1720000000


@pytest.mark.parametrize("name", ["export", "export.zip"])
def test_an_enterprise_grid_export_is_read_workspace_by_workspace(tmp_path: Path, name: str) -> None:
    ada, ben = user("U1", "Ada Park", team_id="E1"), user("U2", "Ben Ito", team_id="E1")
    gus, eli = user("U3", "Gus Guest", team_id="E1"), user("U4", "Eli Else", team_id="T9")
    files = {
        "users.json": None,
        "org_users.json": [ada, ben, gus, eli],
        "teams/sales/users.json": [ada, ben | {"deleted": True}, gus | {"is_restricted": True}],
        "teams/sales/channels.json": [channel("C2", "general", ["U1"], context_team_id="T2")],
        "teams/sales/general/2023-11-14.json": [message(TS, "In sales")],
        "teams/sales/groups.json": [channel("C1", "teams", ["U1", "U2"])],
        "teams/legal/users.json": [ben],
        "teams/legal/channels.json": [channel("C3", "general", ["U2"], context_team_id="T3")],
        "teams/legal/groups.json": [channel("G3", "suits", ["U2"])],
        "teams/legal/dms.json": [{"id": "D33"}],
        "teams/legal/suits/2023-11-14.json": [message(TS, "Private")],
        "teams/legal/D33/2023-11-14.json": [message(TS, "Direct")],
    }
    shared = {"channels": [channel("C1", "teams", ["U1"])], "messages": {"teams": [message(TS, "For all")]}}
    path = build(tmp_path / name, files=files, groups=[], enclosing="Acme export", **shared)
    assert is_export(path)
    assert {item.acl for item in only(Item, path)} == {"slack:E1:C1", "slack:T2:C2", "slack:T3:G3"}
    readers = {acl.key: acl.principals for acl in only(Acl, path)}
    assert (readers["slack:T3:G3"], readers["slack:E1:C1"]) == ({"slack:T3:U2"}, {"slack:E1:U1"})
    accounts = only(Account, path)
    standings = {("U1", "employee"), ("U2", "employee"), ("U3", "guest"), ("U4", "guest")}
    assert {(account.external_id, account.status) for account in accounts} == standings
    assert {account.external_id for account in accounts if account.tenant == "T3"} == {"U1", "U2"}
    assert [skip.path for skip in only(Skipped, path)] == ["direct messages"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_that_was_saved_again_reads_the_same(tmp_path: Path, encoding: str) -> None:
    clean = build(tmp_path / "clean", message(TS, "Zoë’s café costs €5"), users=[user("U1", "Renée Park")])
    for file in clean.rglob("*.json"):
        saved = tmp_path / "saved" / file.relative_to(clean).with_suffix(".JSON")
        saved.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(json.loads(file.read_text()), ensure_ascii=False, indent=2)
        saved.write_text(text, encoding=encoding, newline="\r\n")
    assert is_export(tmp_path / "saved") and only(Item, tmp_path / "saved") == only(Item, clean) != []


def test_json_in_a_legacy_encoding_is_reported_and_the_rest_is_read(tmp_path: Path) -> None:
    day = json.dumps([message(TS, "Zoë’s café costs €5")], ensure_ascii=False).encode("cp1252")
    path = build(tmp_path, message(NEXT_DAY, "Kept"), files={"general/2023-11-14.json": day})
    assert [item.details["ts"] for item in only(Item, path)] == [NEXT_DAY]
    (skipped,) = only(Skipped, path)
    assert skipped.path == "general/2023-11-14.json" and "not UTF-8" in skipped.reason


def test_a_link_in_an_export_is_not_followed(tmp_path: Path) -> None:
    path, other = build(tmp_path / "export", message(TS, "Ours")), build(tmp_path / "other", message(NEXT_DAY, "Not"))
    (path / "layoffs").symlink_to(other / "general")
    (path / "general" / "2023-11-15.json").symlink_to(other / "general" / "2023-11-15.json")
    assert [item.details["ts"] for item in only(Item, path)] == [TS]
