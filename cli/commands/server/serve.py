"""`bible serve` runs the server."""

from typing import Annotated

import typer

from cli.options import Host, MetricsPort
from cli.service.startup import listen, start_service


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Also run the schedule and a worker in this process.")] = True,
    metrics_port: MetricsPort = None,
) -> None:
    """Serve the web app, the REST API and MCP.

    Unless you give --no-worker, it also syncs the sources and keeps the wikis up to date.
    """
    with start_service(host, metrics_port) as (store, metrics), listen(host, port) as listener:
        from cli.service import web_server

        code = web_server.run(store, listener, metrics, with_worker=worker)
    raise typer.Exit(code)
