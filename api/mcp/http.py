"""Serves MCP over streamable HTTP. The bearer token has been checked before a request gets here."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from answers.reader_service import ReaderService
from api.mcp.server import Context, create_server
from api.rate_limits import RateLimits

# A proxy may send any Host. DNS rebinding is harmless, since a web page has no token and cookies are ignored here.
ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


class McpEndpoint:
    def __init__(self, limits: RateLimits) -> None:
        self._server = create_server(_caller, limits)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Nothing outlives a request, so each has its own manager and the app needs no lifespan.
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, security_settings=ANY_HOST
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)


def _caller(context: Context) -> ReaderService:
    assert isinstance(context.request, Request)
    service: ReaderService = context.request.state.caller
    return service
