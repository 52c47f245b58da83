"""The one line that shows that the bot is working on a question."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from api.slack_bot.block_kit import BotMessage, context, plain
from api.slack_bot.slack_calls import BotClient
from connectors.slack.live.api.retries import CallError
from schema.api.responses import Step
from schema.errors import SourceError
from text.words import clipped


@contextmanager
def shown(slack: BotClient, channel: str, thread: str, *, public: bool) -> Iterator[Callable[[Step], None]]:
    """Gives a function that shows each step, and removes the line at the end. No failure here stops the answer.

    The answer is a new message, because Slack notifies nobody of an edit.
    """
    posted: tuple[str, str] | None = None
    steps = 0

    def show(step: Step) -> None:
        nonlocal posted, steps
        steps += 1
        # A step may hold a model's unchecked words, so a channel sees only that there is one.
        text = f"Looking into it (step {steps})…" if public else f"{clipped(step.step, 200)}…"
        line = BotMessage(summary="Looking into it…", blocks=[context(plain(text))])
        with suppress(CallError, SourceError):
            if steps == 1:
                posted = slack.post_part(channel, line.parts()[0], thread)
            elif posted:
                slack.update(*posted, line.parts()[0])

    try:
        yield show
    finally:
        if posted:
            with suppress(CallError, SourceError):
                slack.delete(*posted)
