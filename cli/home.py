"""Opens the installation that BIBLE_HOME and the other settings name, for a command to work on."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from cli.output.terminal import TERMINAL, warn

if TYPE_CHECKING:
    from answers.reader_service import ReaderService
    from schema.settings import Settings
    from services.admin.context import AdminContext
    from store.db.database import Store


@contextmanager
def open_home(settings: "Settings | None" = None) -> Iterator["Store"]:
    from schema.settings import load
    from store.db.database import open_store

    settings = settings or load()
    if notice := model_hosts_notice(settings):
        warn(notice)
    with open_store(settings, TERMINAL) as store:
        yield store


@contextmanager
def open_admin() -> Iterator["AdminContext"]:
    """For admin and compliance commands. Whoever has the server's shell may do and see everything."""
    from services.admin.context import AdminContext

    with open_home() as store, store.pool.connection() as db:
        yield AdminContext(store=store, db=db, reader=None)


def reader_service(store: "Store", email: str | None) -> "ReaderService":
    """Reads as the person named by --as, or without one as any employee."""
    from answers.reader_service import ReaderService
    from answers.retrieve.rankers import load_models
    from services.admin import people
    from services.admin.context import AdminContext
    from store.acl import access
    from store.audit.audit_log import shell_actor
    from store.people.tokens import email_address

    if email is not None:
        email = email_address(email)
        with store.pool.connection() as db:
            people.act_as(AdminContext(store=store, db=db, reader=None), email, TERMINAL)
    with store.reading() as db:
        reader = access.reader(db, email)
    models, actor = partial(load_models, store, TERMINAL), shell_actor() if email else None
    return ReaderService(store=store, reader=reader, load_models=models, progress=TERMINAL, shell_actor=actor)


def model_hosts_notice(settings: "Settings") -> str | None:
    """Says which hosts will get source text, if any model is set."""
    if not settings.endpoints:
        return None
    models = ", ".join(dict.fromkeys(f"{endpoint.host} ({endpoint.model})" for endpoint in settings.endpoints))
    restricted = "is sent too" if settings.llm_send_restricted else "stays here"
    return f"Source text and questions go to {models}. Restricted content {restricted}."
