"""Builds small Slack exports for tests.

write_export(
    tmp_path / "export.zip",
    users=[user("U1", "Ada Park")],
    channels=[channel("C1", "general", members=["U1"])],
    messages={"general": [message("1700000000.000100", "Payday is the 25th.")]},
)
"""

import json
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Record = dict[str, Any]

TEAM = "T1"


def user(id: str, name: str, email: str | None = None, **fields: Any) -> Record:
    """The address defaults to the first name at example.com."""
    handle = name.split()[0].lower()
    profile = {"real_name": name, "email": email or f"{handle}@example.com"}
    return {"id": id, "team_id": TEAM, "name": handle, "profile": profile, **fields}


def channel(id: str, name: str, members: Iterable[str] = (), **fields: Any) -> Record:
    return {"id": id, "name": name, "members": list(members), **fields}


def message(ts: str, text: str, user: str | None = "U1", **fields: Any) -> Record:
    return {"type": "message", "ts": ts, "text": text, **({"user": user} if user else {}), **fields}


def write_export(
    path: Path,
    *,
    users: Iterable[Record],
    channels: Iterable[Record],
    messages: Mapping[str, Iterable[Record]],
    groups: Iterable[Record] = (),
    dms: Iterable[Record] = (),
    mpims: Iterable[Record] = (),
    files: Mapping[str, object] | None = None,
    enclosing: str = "",
) -> Path:
    """Write a zip if `path` ends in .zip, else a folder, in place of any earlier export there.

    `groups` are the private channels. `messages` is by folder name, and is split into day files by
    UTC date. `files` adds or replaces files: bytes as they are, None for no file, the rest as JSON.
    """
    contents: dict[str, Any] = {"users.json": list(users), "channels.json": list(channels)}
    for name, listing in (("groups", groups), ("dms", dms), ("mpims", mpims)):
        contents[f"{name}.json"] = list(listing) or None
    for folder, entries in messages.items():
        for entry in entries:
            day = datetime.fromtimestamp(float(entry["ts"]), UTC).date()
            contents.setdefault(f"{folder}/{day}.json", []).append(entry)
    encoded = {
        Path(enclosing, name).as_posix(): value if isinstance(value, bytes) else json.dumps(value).encode()
        for name, value in {**contents, **(files or {})}.items()
        if value is not None
    }

    if path.suffix == ".zip":
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in encoded.items():
                archive.writestr(name, data)
        return path
    if (path / enclosing / "channels.json").exists():
        shutil.rmtree(path / enclosing)
    for name, data in encoded.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path
