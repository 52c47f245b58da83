"""MCP over stdin and stdout, for a client that starts the server itself."""

import asyncio
import threading
from functools import cache, partial
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server

from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels, load_models
from api.mcp.server import create_server
from api.rate_limits import RateLimits
from schema.errors import ForbiddenError
from schema.progress import Progress
from store.db.database import Store
from store.people import tokens


def serve(store: Store, token: str, progress: Progress) -> None:
    """Returns when the client closes stdin."""
    load, loading = cache(partial(load_models, store, progress)), threading.Lock()

    def models() -> SearchModels:
        # Load on first use, because clients limit the start-up time, and only once if calls arrive together.
        with loading:
            return load()

    def caller(_: object = None) -> ReaderService:
        with store.reading() as db:
            reader = tokens.authenticate(db, token)
            if reader is None:
                unknown = "The token is unknown, expired or revoked. Get one from `bible token create EMAIL`."
                raise ForbiddenError(tokens.why_paused(db, store.settings, token) or unknown)
        return ReaderService(store=store, reader=reader, load_models=models, progress=progress)

    caller()  # so that a bad token stops the command, where its user will look
    asyncio.run(_run(create_server(caller, RateLimits(store.settings))))


async def _run(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
