"""MCP over streamable HTTP. The guard has checked the token by now."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from answers.reader_service import ReaderService
from api.mcp.server import Context, create_server
from api.rate_limits import RateLimits

# A proxy may send any Host. DNS rebinding gains a page nothing, as it has no token and cookies do not count here.
ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


class Endpoint:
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
    desk: ReaderService = context.request.state.caller
    return desk
