"""`bible demo` shows the whole product on a fictional company."""

import logging
import shlex
import shutil
import signal
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.commands.admin.login import sign_in_link
from cli.home import open_home, reader_service
from cli.options import Host
from cli.output.answers import show_answer
from cli.output.terminal import TERMINAL, say
from cli.service import logs
from cli.service.startup import address, listen
from schema.errors import UsageError

if TYPE_CHECKING:
    from store.db.database import Store

SAMPLE = Path(__file__).parents[1] / "sample"
QUESTION, ASKER = "What is the daily meal allowance?", "priya@quillfeather.example"


def demo(
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The port to listen on. By default 8000, or a free one if that is taken."),
    ] = None,
    serve: Annotated[bool, typer.Option(help="Start the web app after the first answer.")] = True,
) -> None:
    """Try the product on a fictional company.

    It compiles the company's files and Slack export in a separate home folder, answers one question, and starts the
    web app. Your own sources are not touched.
    """
    from schema.settings import Settings, load
    from store.db import embedded

    real = load()
    folder = real.home / "demo"
    settings = Settings(
        home=folder / "home", database_url=None, blobs=None, s3_url=None, cache=real.cache, public_url=None
    )
    # Leave through `finally`, so that the demo's database never outlives it.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    real.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with open_home(settings) as store:
            _build_and_ask(store, folder / "quillfeather")
            if serve:
                _serve(store, host, port)
    finally:
        embedded.stop(settings)


def _build_and_ask(store: "Store", sources: Path) -> None:
    from cli.output import build_reports, status_reports
    from schema.api.responses import Question
    from services.build import sample_company
    from store.audit.audit_log import shell_actor

    say("Compiling Quillfeather Robotics, a fictional company.\n")
    shutil.copytree(SAMPLE, sources, dirs_exist_ok=True, copy_function=shutil.copyfile)
    replay = not store.settings.writer
    report = sample_company.build(store, shell_actor(), sources, TERMINAL, replay=replay)
    if replay:
        say("No model is set, so the pages come from model-written replies that ship with the sample. Answers quote.")
    build_reports.show_build(report, status_reports.read_status(store))
    say(f'\n$ bible ask "{QUESTION}"')
    show_answer(reader_service(store, None).ask(Question(question=QUESTION)))
    say("\nTo see the answer follow a change of policy, run this in another terminal:")
    say(f"  export BIBLE_HOME={shlex.quote(str(store.settings.home))}")
    say("  " + shlex.join(["cp", str(sources / "update" / "expense-policy.md"), str(sources / "company")]))
    command = shlex.quote("bible" if shutil.which("bible") else sys.argv[0])
    say(f'  {command} build && {command} ask "{QUESTION}"\n')


def _serve(store: "Store", host: str, port: int | None) -> None:
    from cli.service import web_server
    from services.monitoring.health import Health
    from services.monitoring.metrics import Metrics
    from store.audit.audit_log import shell_actor
    from store.people import tokens

    try:
        listener = listen(host, 8000 if port is None else port)
    except UsageError:
        if port is not None:
            raise
        listener = listen(host, 0)
    with listener:
        with store.writing() as db:
            token = tokens.create(db, shell_actor(), ASKER, "admin")
            link = tokens.create(db, shell_actor(), ASKER, kind="link", lifetime=timedelta(days=1))
        say(f"To use the API as {ASKER}:")
        say(f'  curl -H "Authorization: Bearer {token}" {address(listener)}/v1/teams/company/pages\n')
        say("To sign in to the web app as her, open this link. It works once.")
        say(f"  {sign_in_link(address(listener), link)}\n")
        # Only warnings, or the link would scroll away under a line for each request.
        logs.install(store.settings.log_format, logging.WARNING)
        raise typer.Exit(web_server.run(store, listener, Metrics(Health(store)), with_worker=True))
