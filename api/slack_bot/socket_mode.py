"""The bot's Socket Mode connection. It handles every kind of payload, since Slack may use any open connection."""

import logging

from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from connectors.slack.fields import record
from connectors.slack.live.events.socket_mode import Listener

log = logging.getLogger(__name__)


class BotListener(Listener):
    """Passes on commands and clicks, as well as events."""

    def _handle(self, client: BaseSocketModeClient, request: SocketModeRequest) -> None:
        if request.type not in ("slash_commands", "interactive"):
            super()._handle(client, request)
            return
        try:
            self._receive(record(request.payload))
        except Exception:
            log.warning("A Slack command or click could not be accepted.")
        else:
            client.send_socket_mode_response(SocketModeResponse(envelope_id=request.envelope_id))
