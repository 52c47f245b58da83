"""Runs the HTTP server, and optionally a worker beside it, until a signal ends them."""

import socket
import threading

import uvicorn

from answers.retrieve.rankers import load_models
from api.app import create_app
from cli.output.terminal import say
from cli.service import lifetime
from cli.service.startup import address
from jobs.worker import Worker
from schema.progress import LOGGED
from services.monitoring.metrics import Metrics
from store.db.database import Store

# Longer than a proxy keeps an idle connection, so that none is closed just as a request is sent on it.
KEEP_ALIVE_SECONDS = 75


def run(store: Store, listener: socket.socket, metrics: Metrics, *, with_worker: bool) -> int:
    """Returns the exit code."""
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
    life = lifetime.Lifetime(
        metrics.health, Worker(store, bots.listener, bots.send_notifications) if with_worker else None
    )

    def serve() -> None:
        try:
            server.run([listener])
        finally:
            life.fail()

    def stop_accepting() -> None:
        server.should_exit = True
        thread.join()

    # Off the main thread, uvicorn leaves signals alone, so requests and jobs can end side by side.
    thread = threading.Thread(target=serve, name="http", daemon=True)
    thread.start()
    say(f"Serving on {address(listener)}, with the API reference at {address(listener)}/docs. Ctrl-C ends it.")
    return life.run(stop_accepting=stop_accepting, close=bots.close)
