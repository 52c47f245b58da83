"""Syncs from a third party's Slack emulator, and checks by searching: python -m bench.reliability.slack_emulator

It installs Node from conda-forge and the emulator from npm, in a temporary folder.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from slack_sdk import WebClient

from bench.support.homes import bible, temporary_home
from store.db.binaries import install

# Later versions of this name are an unrelated package.
EMULATOR = "emulate@0.12.2"
USERS = ("ada", "bo", "reader")  # the connector has the last one's token
SEED = {
    "slack": {
        "team": {"name": "Acme", "domain": "acme"},
        "users": [{"name": name, "email": f"{name}@example.com"} for name in USERS],
        "channels": [{"name": "launch"}, {"name": "vault", "is_private": True}],
        "tokens": [{"token": f"xoxb-{name}", "user": name} for name in USERS],
    }
}


@contextmanager
def emulator(folder: Path) -> Iterator[str]:
    """Gives the address of its API."""
    install(["nodejs 24.*"], folder / "node")
    programs = folder / "node" / "bin"
    environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    npm = [programs / "npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", folder, EMULATOR]
    subprocess.run(npm, env=environment, check=True)
    (folder / "seed.json").write_text(json.dumps(SEED))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    start = [
        folder / "node_modules/.bin/emulate",
        "start",
        "--service",
        "slack",
        "--seed",
        "seed.json",
        "-p",
        str(port),
    ]
    with subprocess.Popen(start, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(port, server)
            yield f"http://127.0.0.1:{port}/api/"
        finally:
            server.terminate()


def wait_for(port: int, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.2)
    sys.exit("The emulator did not start.")


def mismatches(home: Path, expected: Mapping[tuple[str, str], bool]) -> int:
    """`expected` says whether each person ought to find each word."""
    wrong = 0
    for (who, word), wanted in expected.items():
        results = json.loads(bible(home, "search", word, "--as", f"{who}@example.com", "--json"))["results"]
        found = any(word in result["text"] for result in results)
        print(f"{'ok' if found == wanted else 'WRONG':5} {who} {'finds' if found else 'does not find'} {word}")
        wrong += found != wanted
    return wrong


def trial(home: Path, url: str) -> int:
    ada, bo = (WebClient(token=f"xoxb-{name}", base_url=url) for name in USERS[:2])
    listed = ada.conversations_list(types="public_channel,private_channel")["channels"]
    launch, vault = (next(one["id"] for one in listed if one["name"] == name) for name in ("launch", "vault"))

    def say(text: str, channel: str = launch, thread: str | None = None) -> str:
        return str(ada.chat_postMessage(channel=channel, text=text, thread_ts=thread)["ts"])

    parent = say("The launch is planned for Zanzibar.")
    say("The caterer is called Quillfeather.", thread=parent)
    for number in range(210):  # more than a page
        say(f"Checklist step {number} is done.")
    edited, deleted = say("The venue is the Marlowe hall."), say("The password hint is Pomegranate.")
    say("We are buying Obsidian next year.", vault)
    ada.files_upload_v2(channel=launch, filename="budget.md", content="# Budget\n\nThe sponsor is Tamarind.\n")

    os.environ["EMULATOR_TOKEN"] = f"xoxb-{USERS[-1]}"
    bible(home, "source", "add", "slack", "chat", "--token-env", "EMULATOR_TOKEN", "--api-url", url)
    bible(home, "build")
    words = ("Zanzibar", "Quillfeather", "Marlowe", "Pomegranate", "Obsidian", "Tamarind")
    wrong = mismatches(home, {("bo", word): True for word in words})

    ada.chat_update(channel=launch, ts=edited, text="The venue is the Fenwick hall.")
    ada.chat_delete(channel=launch, ts=deleted)
    say("The band is called Larkspur.", thread=parent)
    bo.conversations_leave(channel=vault)
    bible(home, "build")
    kept = {("bo", word): True for word in ("Fenwick", "Larkspur", "Tamarind")} | {("ada", "Obsidian"): True}
    return wrong + mismatches(home, kept | {("bo", word): False for word in ("Marlowe", "Pomegranate", "Obsidian")})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, emulator(Path(folder)) as url, temporary_home() as home:
        wrong = trial(home, url)
    print(f"Mismatches: {wrong}")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
