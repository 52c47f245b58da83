"""Receives events over Socket Mode, which needs no public address."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from slack_sdk.socket_mode.builtin import SocketModeClient
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from connectors.slack.fields import record, string
from connectors.slack.live.api.client import SILENT, SlackClient
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.events.payloads import Payload
from schema.errors import SourceError
from schema.logs import Public
from schema.source_options import SlackOptions, SlackSecrets

PING_SECONDS = 5.0  # also how soon a lost connection is made again

log = logging.getLogger(__name__)


def app_client(options: SlackOptions, token: str, sleep: Callable[[float], None]) -> SlackClient:
    return SlackClient(options.api_url, token, sleep, name="app-level token")


def socket_address(client: SlackClient) -> str:
    """Asks Slack for a WebSocket address. Raises SourceError."""
    try:
        return string(client.call("apps.connections.open").get("url"))
    except CallError as error:
        raise SourceError(
            f"Socket Mode cannot be opened: {error}. "
            "Turn it on in the app's settings, and use an app-level token (xapp-) with the scope connections:write."
        ) from None


class Listener:
    """`receive` is called on other threads, several at once. If it raises, Slack sends the event again."""

    def __init__(self, options: SlackOptions, secrets: SlackSecrets, receive: Callable[[Payload], None]) -> None:
        self._options, self._token, self._receive = options, secrets.app_token, receive
        self._closing = threading.Event()
        self._socket: _Socket | None = None

    @property
    def connected(self) -> bool:
        return (current := self._socket) is not None and current.is_connected()

    def start(self) -> None:
        if not self._token:
            raise SourceError("Socket Mode needs an app-level token (xapp-). Give the source one.")
        self.close()
        self._closing.clear()
        self._socket = current = _Socket(app_client(self._options, self._token, self._wait))
        current.socket_mode_request_listeners.append(self._handle)
        try:
            current.connect()
            if not current.is_connected():
                raise SourceError("Slack's Socket Mode server cannot be reached. Let WebSockets through to slack.com.")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closing.set()
        current, self._socket = self._socket, None
        if current:
            current.close()

    def _wait(self, seconds: float) -> None:
        if self._closing.wait(seconds):
            raise SourceError("Socket Mode was closed while it waited for Slack.")

    def _handle(self, client: BaseSocketModeClient, request: SocketModeRequest) -> None:
        if request.type != "events_api":
            return
        try:
            self._receive(record(request.payload))
        except Exception as error:
            # Only the type, because the message may quote the event.
            log.warning("A Slack event was not stored (%s), so Slack will send it again.", Public(type(error).__name__))
        else:
            client.send_socket_mode_response(SocketModeResponse(envelope_id=request.envelope_id))


class _Socket(SocketModeClient):
    def __init__(self, client: SlackClient) -> None:
        self._client = client
        super().__init__(
            client.token,
            logger=SILENT,
            web_client=client.sdk,
            ping_interval=PING_SECONDS,
            receive_buffer_size=65536,
            concurrency=4,
        )

    def issue_new_wss_url(self) -> str:
        # The SDK's own version sleeps through a rate limit where closing cannot wake it.
        return socket_address(self._client)

    def close(self) -> None:
        # Wake the threads that wait on the socket and the queue, or closing takes seconds.
        self.closed = self.current_session_state.terminated = True
        self.message_queue.put(None)
        if self.current_session and (connection := self.current_session.sock):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        super().close()
