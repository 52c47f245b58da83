"""A Slack export from a few lines, for tests that care only about what was said."""

from datetime import UTC, datetime

from tests.fakes.slack.exports import channel, message, user, write_export

PEOPLE = {"ada": "Ada Park", "bo": "Bo Lind", "eve": "Eve Moss"}


def chat(path, *threads, private=()):
    """A thread is its day and its messages, as in ("2026-03-01", "ada: Is it on?", "bo: Yes."). Ada reads `private`."""

    def messages(some):
        for number, (day, *lines) in enumerate(some):
            start = int(datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp())
            for position, line in enumerate(lines):
                who, _, text = line.partition(": ")
                yield message(f"{start + position}.{number:06}", text, who, thread_ts=f"{start}.{number:06}")

    return write_export(
        path,
        users=[user(handle, name) for handle, name in PEOPLE.items()],
        channels=[channel("C1", "general", PEOPLE)],
        groups=[channel("G1", "vault", ["ada"])],
        messages={"general": messages(threads), "vault": messages(private)},
    )


def body(markdown):
    """A page without its front matter and footnotes."""
    return markdown.split("\n---\n", 1)[1].split("\n[^1]: ")[0]
