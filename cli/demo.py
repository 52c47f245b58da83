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

from cli import asking, people, service
from cli.terminal import TERMINAL, name_hosts, say
from schema.errors import UsageError

if TYPE_CHECKING:
    from store.database import Store

SAMPLE = Path(__file__).parent / "sample"
QUESTION, ASKER = "What is the daily meal allowance?", "priya@quillfeather.example"


def demo(
    host: service.Host = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8000, or any free one if that is taken.")] = None,
    serve: Annotated[bool, typer.Option(help="Serve afterwards.")] = True,
) -> None:
    """Compile a fictional company in a home of its own, answer one question, and serve."""
    from schema.settings import Settings, load
    from store import embedded
    from store.database import open_store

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
    from cli import reports
    from jobs import registry, teams
    from jobs.build import build
    from jobs.status import status
    from schema.replies import Question
    from store.audit import shell_actor

    say("Compiling Quillfeather Robotics, a fictional company.\n")
    shutil.copytree(SAMPLE, sources, dirs_exist_ok=True, copy_function=shutil.copyfile)
    with store.pool.connection() as db:
        for team, members in json.loads((SAMPLE / "teams.json").read_text(encoding="utf-8")).items():
            readers = teams.principals(",".join(members), everyone=False)
            registry.register(db, store.settings.home, shell_actor(), [sources / team], team, readers)
    report = build(store, shell_actor(), [sources / "company", sources / "slack"], progress=TERMINAL)
    with store.reading() as db:
        reports.build(report, status(store, db))
    say(f'\n$ bible ask "{QUESTION}"')
    asking.show(asking.desk_of(store, None).ask(Question(question=QUESTION)))
    say("\nTo see a policy change, in another terminal:")
    say(f"  export BIBLE_HOME={shlex.quote(str(store.settings.home))}")
    say("  " + shlex.join(["cp", str(sources / "update" / "expense-policy.md"), str(sources / "company")]))
    command = shlex.quote("bible" if shutil.which("bible") else sys.argv[0])
    say(f'  {command} build && {command} ask "{QUESTION}"\n')


def _serve(store: "Store", host: str, port: int | None) -> None:
    from store import tokens
    from store.audit import shell_actor

    try:
        listener = service.listen(host, 8000 if port is None else port)
    except UsageError:
        if port is not None:
            raise
        listener = service.listen(host, 0)
    with listener:
        with store.writing() as db:
            token = tokens.create(db, shell_actor(), ASKER, "admin")
            link = tokens.create(db, shell_actor(), ASKER, kind="link", lifetime=timedelta(days=1))
        say(f"To use the API as {ASKER}:")
        say(f'  curl -H "Authorization: Bearer {token}" {service.address(listener)}/v1/teams/company/pages\n')
        say(f"To sign in to the web app as her, once:\n  {people.sign_in_link(service.address(listener), link)}\n")
        service.run_server(store, listener)
