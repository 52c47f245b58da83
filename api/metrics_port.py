"""Serves metrics and probes without a token. They have their own port and threads, so they answer under any load."""

import json
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from schema.api.responses import Problem
from services.monitoring.metrics import MEDIA_TYPE, Metrics

log = logging.getLogger(__name__)


class _Server(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, metrics: Metrics) -> None:
        super().__init__(listener.getsockname()[:2], _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.metrics = listener, metrics

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.warning("A request to the metrics port failed.")


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        metrics, path = self.server.metrics, self.path.partition("?")[0]
        probes = {"/healthz": metrics.health.why_unready, "/livez": metrics.health.why_dead}
        if path == "/metrics":
            self._reply(HTTPStatus.OK, MEDIA_TYPE, metrics.scrape())
        elif path not in probes:
            self._refuse(HTTPStatus.NOT_FOUND, "This port has /metrics, /healthz and /livez.")
        elif failure := probes[path]():
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, failure)
        else:
            self._reply(HTTPStatus.OK, "application/json", json.dumps({"status": "ok"}).encode())

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Probes are not logged."""

    def _refuse(self, status: HTTPStatus, detail: str) -> None:
        problem = Problem(title=status.phrase, status=status, detail=detail)
        self._reply(status, "application/problem+json", problem.model_dump_json().encode())

    def _reply(self, status: HTTPStatus, media_type: str, body: bytes) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


@contextmanager
def serving_metrics(listener: socket.socket, metrics: Metrics) -> Iterator[None]:
    with _Server(listener, metrics) as server:
        threading.Thread(target=server.serve_forever, args=[0.2], name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
