"""`serve`, `worker`, `verify` and `stop`."""

import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output.terminal import TERMINAL, home, hosts_notice, say
from cli.service import lifetime, logs
from cli.service.literals import GAP
from schema.errors import BibleError, UsageError, is_disk_full
from schema.logs import Public
from schema.progress import LOGGED

if TYPE_CHECKING:
    from schema.settings import Settings
    from services.monitoring.metrics import Metrics
    from store.db.database import Store

Host = Annotated[str, typer.Option(help="The address to listen on.")]
MetricsPort = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Answer /metrics, /healthz and /livez there, without a token.")
]
# Longer than a proxy keeps an idle connection, so that none is closed just as a request is sent on it.
KEEP_ALIVE_SECONDS = 75
log = logging.getLogger(__name__)


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Also run the schedule and a worker.")] = True,
    metrics_port: MetricsPort = None,
) -> None:
    """Serve the web app, the REST API and MCP, and keep the wikis up with their sources."""
    with _service(host, metrics_port) as (store, metrics), listen(host, port) as listener:
        code = _serve(store, listener, metrics, worker=worker)
    raise typer.Exit(code)


def worker(host: Host = "127.0.0.1", metrics_port: MetricsPort = None) -> None:
    """Run syncs and compiles, and the schedule and the Slack bot if no other process does."""
    with _service(host, metrics_port) as (store, metrics):
        from answers.retrieve.rankers import load_models
        from api.rate_limits import RateLimits
        from api.slack_bot.bots import Bots
        from jobs.worker import Worker

        bots = Bots(store, lambda: load_models(store, LOGGED), RateLimits(store.settings))
        life = lifetime.Lifetime(metrics.health, Worker(store, bots.listener, bots.send_news))
        say("Working. Ctrl-C ends it.")
        life.run(stop_accepting=lambda: None, close=bots.close)


def run_server(store: "Store", listener: socket.socket) -> None:
    """For the demo, whose sign-in link must not scroll away under a line for each request."""
    from services.monitoring.health import Health
    from services.monitoring.metrics import Metrics

    logs.install(store.settings.log_format, logging.WARNING)
    raise typer.Exit(_serve(store, listener, Metrics(Health(store)), worker=True))


@contextmanager
def _service(host: str, metrics_port: int | None) -> Iterator[tuple["Store", "Metrics"]]:
    """From here on, stderr gets only the log. The metrics port answers before the database is open."""
    lifetime.exit_at_signal()
    settings = _begin_log()
    try:
        with ExitStack() as stack:
            from api.metrics_port import answering
            from services.monitoring.health import Health
            from services.monitoring.metrics import Metrics
            from store.db.database import open_store

            metrics = Metrics(Health())
            if metrics_port is not None:
                listener = listen(host, metrics_port, "--metrics-port")
                stack.enter_context(answering(listener, metrics))
                log.info("Metrics and probes are at %s.", Public(address(listener)))
            if notice := hosts_notice(settings):
                log.info(Public(notice))
            metrics.health.store = store = stack.enter_context(open_store(settings, LOGGED))
            yield store, metrics
    except Exception as error:
        raise _failure(error, settings.database_url or "") from None


def _begin_log() -> "Settings":
    from schema.settings import load

    try:
        settings = load()
    except UsageError as error:
        logs.install(None)
        raise _failure(error, "") from None
    logs.install(settings.log_format)
    logs.seal_stderr()
    return settings


def _failure(error: Exception, database_url: str) -> typer.Exit:
    """Our own words about options and settings are logged whole. Those of a failed migration may quote a row."""
    if isinstance(error, BibleError) and not is_disk_full(error) and not getattr(error.__cause__, "sqlstate", None):
        # The driver takes the rest of a password with an unescaped @ or / for the host or the port, and repeats it.
        password = re.search(r"://[^:]*:(.*)@", database_url)
        pieces = sorted(filter(None, re.split(r"[@/:?,]", password[1] if password else "")), key=len, reverse=True)
        said = re.sub(rf"(?<!\w)({'|'.join(map(re.escape, pieces))})(?!\w)", GAP, str(error)) if pieces else str(error)
        log.error(Public(said), extra={"error": None})
    else:
        log.error("The service cannot go on.", extra={"error": error})
    return typer.Exit(2 if isinstance(error, UsageError) else 1)


def _serve(store: "Store", listener: socket.socket, metrics: "Metrics", *, worker: bool) -> int:
    import uvicorn

    from answers.retrieve.rankers import load_models
    from api.app import create_app
    from jobs.worker import Worker

    models = load_models(store, LOGGED)
    models.warm()
    app = create_app(store, models, metrics)
    bots = app.state.bots
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=lifetime.GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    life = lifetime.Lifetime(metrics.health, Worker(store, bots.listener, bots.send_news) if worker else None)

    def run() -> None:
        try:
            server.run([listener])
        finally:
            life.fail()

    def stop_accepting() -> None:
        server.should_exit = True
        thread.join()

    # Off the main thread, uvicorn leaves signals alone, so requests and jobs can end side by side.
    thread = threading.Thread(target=run, name="http", daemon=True)
    thread.start()
    say(f"Serving on {address(listener)}, with the API reference at {address(listener)}/docs. Ctrl-C ends it.")
    return life.run(stop_accepting=stop_accepting, close=bots.close)


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another {option} or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def verify(
    checkpoint: Annotated[Path | None, typer.Option(metavar="FILE", help="From `bible audit checkpoint`.")] = None,
) -> None:
    """Check the hash chains, the originals, every quote and the repos. Exits 1 on damage."""
    from schema.api.audit import Checkpoint
    from services.integrity import verify as check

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
    if not found.checked["revisions"]:
        TERMINAL.announce(f"Warning: {store.settings.home} holds nothing. Check BIBLE_HOME and BIBLE_DATABASE_URL.")


def stop() -> None:
    """Stop the embedded database. The next command starts it again."""
    from schema.settings import load
    from store.db import embedded

    settings = load()
    stopped = embedded.stop(settings)
    say(
        "Stopped the database. A running `serve` or `worker` waits until another command starts it."
        if stopped
        else f"No embedded database is running in {settings.home}."
    )
