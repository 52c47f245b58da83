"""Times how soon a Slack event affects answers under `bible serve`: python -m bench.speed.events [BACKFILL]

BACKFILL is a number of old messages that the server syncs at the same time.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

import httpx2

from bench.support.homes import bible, temporary_home
from bench.support.servers import serving
from tests.fakes.slack.slack_server import APP_TOKEN, TOKEN, SlackServer

ROOMS = ("attic", "cellar", "kitchen", "library", "lobby", "garage", "studio", "workshop", "gallery", "terrace")


def seconds_until(slack: SlackServer, payload: dict, holds: Callable[[], bool]) -> float:
    """From sending the event until a request that shows its effect has returned."""
    began = time.monotonic()
    slack.push(payload, wait=False)
    while not holds():
        if time.monotonic() - began > 120:
            sys.exit("An event had no effect.")
        time.sleep(0.1)
    return time.monotonic() - began


def measure(slack: SlackServer, client: httpx2.Client, channel: str, ada: str) -> None:
    def answer(room: str) -> str:
        return client.post("/v1/ask", json={"question": f"How many chairs does the {room} have?"}).json()["answer"]

    answer("first")
    posts, leaves = [], []
    for count, room in enumerate(ROOMS, 410):
        posted = slack.post(channel, ada, f"The {room} has {count} chairs now.")
        posts.append(seconds_until(slack, posted, lambda count=count, room=room: str(count) in answer(room)))
        leaves.append(seconds_until(slack, slack.leave(channel, ada), lambda room=room: "chairs" not in answer(room)))
        seconds_until(slack, slack.join(channel, ada), lambda count=count, room=room: str(count) in answer(room))
    for label, times in (("A message is in the answer", posts), ("A leaver gets no answer", leaves)):
        print(f"{label} after {statistics.median(times):.1f} s (median of {len(times)}), {max(times):.1f} s at most.")


def main(backfill: int) -> None:
    os.environ |= {"SLACK_TOKEN": TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
    with SlackServer(page_size=1000) as slack, temporary_home() as home:
        ada, bo = slack.add_user("ada").id, slack.add_user("bo").id
        channel = slack.add_channel("office", [ada], private=True).id
        slack.post(channel, ada, "Welcome to the office channel.")
        add = ("source", "add", "slack", "chat", "--api-url", slack.url, "--token-env", "SLACK_TOKEN")
        bible(home, *add, "--app-token-env", "SLACK_APP_TOKEN")
        bible(home, "build")
        token = bible(home, "token", "create", "ada@example.com").strip()
        if backfill:
            slack.fill(slack.add_channel("archive", [bo], private=True).id, bo, backfill)
            bible(home, *add, "--app-token-env", "SLACK_APP_TOKEN")  # which asks for a full sync
        with serving(home, {}) as server, server.client(token, timeout=60) as client:
            time.sleep(10)
            measure(slack, client, channel, ada)
            print(bible(home, "source", "list"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
