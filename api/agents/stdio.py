"""MCP over stdin and stdout, for a client that starts the server itself."""

import asyncio
import threading
from functools import cache, partial
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server

from answers.desk import Desk
from answers.rankers import Models, load_models
from api.agents.server import create_server
from api.limits import Limits
from schema.errors import ForbiddenError
from schema.progress import Progress
from store import tokens
from store.database import Store


def serve(store: Store, token: str, progress: Progress) -> None:
    """Returns when the client closes stdin."""
    load, loading = cache(partial(load_models, store, progress)), threading.Lock()

    def models() -> Models:
        # Not at the start, which clients time, and only once however many calls arrive together.
        with loading:
            return load()

    def caller(_: object = None) -> Desk:
        with store.reading() as db:
            reader = tokens.bearer(db, token)
            if reader is None:
                unknown = "The token is unknown, expired or revoked. Get one from `bible token create EMAIL`."
                raise ForbiddenError(tokens.why_paused(db, store.settings, token) or unknown)
        return Desk(store=store, reader=reader, load_models=models, progress=progress)

    caller()  # so that a bad token stops the command, where its user will look
    asyncio.run(_run(create_server(caller, Limits(store.settings))))


async def _run(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
