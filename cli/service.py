"""`serve`, `worker`, `verify` and `stop`."""

import logging
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.terminal import TERMINAL, home, say
from schema.errors import UsageError

if TYPE_CHECKING:
    from api.bot.bots import Bots
    from store.database import Store

Host = Annotated[str, typer.Option(help="The address to listen on.")]


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Also run the schedule and a worker.")] = True,
) -> None:
    """Serve the web app, the REST API and MCP, and keep the wikis up with their sources."""
    with home() as store, listen(host, port) as listener:
        run_server(store, listener, worker=worker)


def worker() -> None:
    """Run syncs and compiles, and the schedule and the Slack bot if no other process does."""
    from answers.rankers import load_models
    from api.bot.bots import Bots
    from api.limits import Limits

    with home() as store:
        bots = Bots(store, lambda: load_models(store, TERMINAL), Limits(store.settings))
        with closing(bots), _working(store, bots):
            say("Working. Ctrl-C ends it.")
            threading.Event().wait()


@contextmanager
def _working(store: "Store", bots: "Bots") -> Iterator[None]:
    from jobs.worker import working

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("jobs").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), working(store, bots.listener, bots.send_news):
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def run_server(store: "Store", listener: socket.socket, *, worker: bool = True) -> None:
    import uvicorn

    from answers.rankers import load_models
    from api.app import create_app

    models = load_models(store, TERMINAL)
    models.warm()
    app = create_app(store, models)
    say(f"Serving on {address(listener)}, with the API reference at {address(listener)}/docs. Ctrl-C ends it.")
    # No access log: its lines would hold people's searches.
    config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)
    with closing(app.state.bots), _working(store, app.state.bots) if worker else suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def verify(
    checkpoint: Annotated[Path | None, typer.Option(metavar="FILE", help="From `bible audit checkpoint`.")] = None,
) -> None:
    """Check the hash chains, the originals, every quote and the repos. Exits 1 on damage."""
    from jobs.verify import verify as check
    from schema.audit import Checkpoint

    try:
        earlier = Checkpoint.model_validate_json(checkpoint.read_bytes()) if checkpoint else None
    except (OSError, ValueError):
        raise UsageError(f"{checkpoint} cannot be read as a checkpoint. `bible audit checkpoint` prints one.") from None
    with home() as store:
        found = check(store, TERMINAL, earlier)
    say("Checked " + (", ".join(f"{noun}: {count:,}" for noun, count in found.checked.items())) + ".")
    for damage in found.damage:
        say(f"Damaged: {damage}")
    if found.damage:
        raise typer.Exit(1)
    say("No damage found.")


def stop() -> None:
    """Stop the embedded database. The next command starts it again."""
    from schema.settings import load
    from store import embedded

    settings = load()
    stopped = embedded.stop(settings)
    say(
        "Stopped the database. A `serve` or `worker` that is running cannot work without it."
        if stopped
        else f"No embedded database is running in {settings.home}."
    )
