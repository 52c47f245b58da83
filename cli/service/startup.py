"""What `serve` and `worker` do first: start the log, open the metrics port, and open the store."""

import logging
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import typer

from cli.home import model_hosts_notice
from cli.service import lifetime, logs
from schema.errors import BibleError, UsageError, is_disk_full
from schema.logs import WITHHELD, Public
from schema.progress import LOGGED

if TYPE_CHECKING:
    from schema.settings import Settings
    from services.monitoring.metrics import Metrics
    from store.db.database import Store

log = logging.getLogger(__name__)


@contextmanager
def start_service(host: str, metrics_port: int | None) -> Iterator[tuple["Store", "Metrics"]]:
    """From here on, stderr gets only the log. The metrics port answers before the database is open."""
    lifetime.exit_at_signal()
    settings = _start_log()
    try:
        with ExitStack() as stack:
            from api.metrics_port import serving_metrics
            from services.monitoring.health import Health
            from services.monitoring.metrics import Metrics
            from store.db.database import open_store

            metrics = Metrics(Health())
            if metrics_port is not None:
                listener = listen(host, metrics_port, "--metrics-port")
                stack.enter_context(serving_metrics(listener, metrics))
                log.info("Metrics and probes are at %s.", Public(address(listener)))
            if notice := model_hosts_notice(settings):
                log.info(Public(notice))
            metrics.health.store = store = stack.enter_context(open_store(settings, LOGGED))
            yield store, metrics
    except Exception as error:
        raise _log_failure(error, settings.database_url or "") from None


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


def _start_log() -> "Settings":
    from schema.settings import load

    try:
        settings = load()
    except UsageError as error:
        logs.install(None)
        raise _log_failure(error, "") from None
    logs.install(settings.log_format)
    logs.seal_stderr()
    return settings


def _log_failure(error: Exception, database_url: str) -> typer.Exit:
    """Our own messages about options and settings are logged in full. A database error's may quote a row."""
    if isinstance(error, BibleError) and not is_disk_full(error) and not getattr(error.__cause__, "sqlstate", None):
        # The driver takes the rest of a password with an unescaped @ or / for the host or the port, and repeats it.
        password = re.search(r"://[^:]*:(.*)@", database_url)
        pieces = sorted(filter(None, re.split(r"[@/:?,]", password[1] if password else "")), key=len, reverse=True)
        pattern = rf"(?<!\w)({'|'.join(map(re.escape, pieces))})(?!\w)"
        log.error(Public(re.sub(pattern, WITHHELD, str(error)) if pieces else str(error)), extra={"error": None})
    else:
        log.error("The service cannot go on.", extra={"error": error})
    return typer.Exit(2 if isinstance(error, UsageError) else 1)
