"""`bible mcp` serves MCP on stdin and stdout."""

import os
from typing import Annotated

import typer

from cli.home import open_home
from cli.output.terminal import TERMINAL
from cli.service import logs
from schema.errors import UsageError


def mcp(
    token_env: Annotated[
        str, typer.Option(metavar="VAR", help="The environment variable that holds the API token.")
    ] = "BIBLE_TOKEN",
) -> None:
    """Serve MCP on stdin and stdout, for a local agent.

    The agent reads with the access of the token's owner.
    """
    token = os.environ.get(token_env, "").strip()
    if not token:
        # A token that was given in place of the name must not reach the client's log.
        variable = "the variable that --token-env names" if token_env.startswith("bible_") else token_env
        raise UsageError(f"Set {variable} to a token from `bible token create EMAIL`.")

    from api.mcp import stdio

    with open_home() as store:
        logs.install("text")
        stdio.serve(store, token, TERMINAL)
