"""`bible stop` stops the embedded database."""

from cli.output.terminal import say


def stop() -> None:
    """Stop the embedded database.

    The next command starts it again.
    """
    from schema.settings import load
    from store.db import embedded

    settings = load()
    if embedded.stop(settings):
        say("Stopped the database. A running `serve` or `worker` waits until another command starts it.")
    else:
        say(f"No embedded database is running in {settings.home}.")
