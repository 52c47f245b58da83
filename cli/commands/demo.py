"""`demo`: the whole product on a fictional company."""

import json
import shlex
import shutil
import signal
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.commands import ask
from cli.commands.admin import people
from cli.commands.server import serve
from cli.output.terminal import TERMINAL, name_hosts, say
from schema.errors import UsageError

if TYPE_CHECKING:
    from store.db.database import Store

SAMPLE = Path(__file__).parents[1] / "sample"
QUESTION, ASKER = "What is the daily meal allowance?", "priya@quillfeather.example"


def demo(
    host: serve.Host = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8000, or any free one if that is taken.")] = None,
    serve: Annotated[bool, typer.Option(help="Serve afterwards.")] = True,
) -> None:
    """Compile a fictional company in a home of its own, answer one question, and serve."""
    from schema.settings import Settings, load
    from store.db import embedded
    from store.db.database import open_store

    real = load()
    folder = real.home / "demo"
    settings = Settings(
        home=folder / "home", database_url=None, blobs=None, s3_url=None, cache=real.cache, public_url=None
    )
    name_hosts(settings)
    # Leave through `finally`, so that the demo's database never outlives it.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    real.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with open_store(settings, TERMINAL) as store:
            _tour(store, folder / "quillfeather")
            if serve:
                _serve(store, host, port)
    finally:
        embedded.stop(settings)


def _tour(store: "Store", sources: Path) -> None:
    from cli.output import build_reports
    from schema.api.responses import Question
    from services.build.full_build import build
    from services.monitoring.status import status
    from services.people import teams
    from services.sources import folders
    from store.audit.audit_log import shell_actor

    say("Compiling Quillfeather Robotics, a fictional company.\n")
    shutil.copytree(SAMPLE, sources, dirs_exist_ok=True, copy_function=shutil.copyfile)
    with store.pool.connection() as db:
        for team, members in json.loads((SAMPLE / "teams.json").read_text(encoding="utf-8")).items():
            readers = teams.principals(",".join(members), everyone=False)
            folders.register(db, store.settings.home, shell_actor(), [sources / team], team, readers)
    report = build(store, shell_actor(), [sources / "company", sources / "slack"], progress=TERMINAL)
    with store.reading() as db:
        build_reports.build(report, status(store, db))
    say(f'\n$ bible ask "{QUESTION}"')
    ask.show(ask.reader_service_of(store, None).ask(Question(question=QUESTION)))
    say("\nTo see a policy change, in another terminal:")
    say(f"  export BIBLE_HOME={shlex.quote(str(store.settings.home))}")
    say("  " + shlex.join(["cp", str(sources / "update" / "expense-policy.md"), str(sources / "company")]))
    command = shlex.quote("bible" if shutil.which("bible") else sys.argv[0])
    say(f'  {command} build && {command} ask "{QUESTION}"\n')


def _serve(store: "Store", host: str, port: int | None) -> None:
    from store.audit.audit_log import shell_actor
    from store.people import tokens

    try:
        listener = serve.listen(host, 8000 if port is None else port)
    except UsageError:
        if port is not None:
            raise
        listener = serve.listen(host, 0)
    with listener:
        with store.writing() as db:
            token = tokens.create(db, shell_actor(), ASKER, "admin")
            link = tokens.create(db, shell_actor(), ASKER, kind="link", lifetime=timedelta(days=1))
        say(f"To use the API as {ASKER}:")
        say(f'  curl -H "Authorization: Bearer {token}" {serve.address(listener)}/v1/teams/company/pages\n')
        say(f"To sign in to the web app as her, once:\n  {people.sign_in_link(serve.address(listener), link)}\n")
        serve.run_server(store, listener)
