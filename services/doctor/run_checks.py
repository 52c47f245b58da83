"""Runs every check that can be run. One that fails stops only those that depend on it."""

from collections.abc import Iterator
from contextlib import ExitStack

from schema.errors import BibleError
from schema.settings import Settings, load
from schema.source_options import Finding
from services.doctor import configuration, database, disks, endpoints, parsers, programs, recovery, storage, work
from services.doctor.findings import Diagnosis, FindingStream, failure
from store.db import DatabaseError, probe

UNCHECKED = "Until then, originals, credentials, workers, sources, erasures and pushes are not checked."


def run_all() -> Iterator[Diagnosis]:
    yield from _run("variables", configuration.variables())
    yield from _run("git", programs.git())
    try:
        settings = load()
    except BibleError as error:
        yield Diagnosis(check="settings", level="failure", text=f"{error}. The other checks wait for that.")
        return
    yield Diagnosis(check="settings", level="ok", text="The settings are valid.")
    for name, check in {
        "address": configuration.address,
        "home": disks.home,
        "disk": disks.space,
        "models": programs.models,
        "tesseract": programs.tesseract,
        "converters": programs.converters,
        "parsers": parsers.confinement,
        "endpoints": endpoints.answer,
    }.items():
        yield from _run(name, check(settings))
    yield from _with_database(settings)


def _with_database(settings: Settings) -> Iterator[Diagnosis]:
    with ExitStack() as stack:
        try:
            db = stack.enter_context(probe.connect(settings))
        except probe.ProbeError as error:
            finding = database.connection_problem(settings, error)
            yield Diagnosis(check="database", level=finding.level, text=f"{finding.text} {UNCHECKED}")
            return

        def check(name: str, findings: FindingStream) -> Iterator[Diagnosis]:
            return _run(name, database.read_only(db, findings))

        yield from check("database", database.server(db))
        yield from check("connections", database.free_connections(db))
        state = list(check("migrations", database.migrations(db)))
        if state[0].level != "ok":
            yield state[0].model_copy(update={"text": f"{state[0].text} {UNCHECKED}"})
            return
        yield from state
        for name, findings in {
            "originals": storage.originals(db, settings),
            "key": storage.key(db, settings),
            "ledger": recovery.ledger(db, settings),
            "activation": recovery.activation(db),
            "worker": work.worker(db),
            "sources": work.syncs(db),
            "erasures": work.erasures(db),
            "pushes": work.pushes(db),
        }.items():
            yield from check(name, findings)


def _run(name: str, findings: FindingStream) -> Iterator[Diagnosis]:
    for finding in _errors_as_findings(name, findings):
        yield Diagnosis(check=name, **finding.model_dump())


def _errors_as_findings(name: str, findings: FindingStream) -> FindingStream:
    try:
        yield from findings
    except BibleError as error:  # its message holds the remedy
        yield Finding(level="failure", text=str(error))
    except OSError as error:
        yield failure(f"The check of {name} failed: {error}.", "Run it as the service's user, or fix that path.")
    except DatabaseError as error:
        cause = error.diag.message_primary or "the connection was lost"
        yield failure(f"The check of {name} failed: {cause}.", "See the database's log, and the rights of its role.")
