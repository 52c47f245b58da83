"""The main job: sync every source, compile, commit and embed."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from answers.feedback import ratings
from compiler import llm_pages, llm_pipeline
from compiler.index import embed_ahead
from compiler.index.embed_passages import embed
from compiler.pictures.describe import describe_all
from compiler.pipeline import count_messages, derive, derive_unclaimed
from compiler.publish import Published
from inference.llm.gateway import Gateway
from jobs import queue
from schema.errors import BudgetError, ModelError
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from services.build import large_bills, parallel_chat, push_repos
from services.build.dry_run import Estimate, estimate
from services.erasure import cleanup, erasures, git_history
from services.monitoring.status import Status, status
from services.overtaken import suggest
from services.sources import folders
from services.sync.sync_source import read, sync
from store.audit import audit_texts
from store.db import Connection
from store.db.database import BUILD, EMBED, MODEL, WAITING_FOR_BUILD, Store, advisory_lock
from store.db.dry_run_copy import scratch_copy
from store.git import file_versions, retractions
from store.llm import llm_calls
from store.raw import file_locations
from store.raw.current_revisions import Changes
from store.sources import sources
from store.sources.sources import Source

UNITS_UNDER_BUDGET = 100


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    changes: Changes
    wikis: list[Published]
    model_failed: bool = False  # a model could not be used at all, as with a wrong key; a spent budget does not count


def build(
    store: Store,
    actor: str,
    paths: Sequence[Path] = (),
    *,
    team: str | None = None,
    readers: frozenset[str] | None = None,
    never_send: bool | None = None,
    progress: Progress = SILENT,
    approves: Callable[[], bool] = lambda: False,
) -> BuildReport:
    """Syncs every source and compiles. A source that cannot be read keeps its items and records the error.

    `approves` is asked if the model's backlog needs a yes.
    """
    with embed_ahead.meanwhile(store, progress):
        changes = ingest(store, actor, paths, team=team, readers=readers, never_send=never_send, progress=progress)
        with store.pool.connection() as db:
            file_versions.request_full_check(db)
            if large_bills.needs_approval(store, db) and approves():
                large_bills.approve(db, actor)
        wikis, halted = _commit_all(store, progress)
    failures = halted, embed_now(store, progress)
    failed = any(failure and not isinstance(failure, BudgetError) for failure in failures)
    return BuildReport(changes=changes, wikis=wikis, model_failed=failed)


def ingest(
    store: Store,
    actor: str,
    paths: Sequence[Path] = (),
    *,
    team: str | None = None,
    readers: frozenset[str] | None = None,
    never_send: bool | None = None,
    progress: Progress = SILENT,
) -> Changes:
    """The first half of a build: syncs every source, and indexes it for keyword search."""
    settings = store.settings
    with store.pool.connection() as db:
        changes = folders.register(db, settings.home, actor, paths, team, readers, never_send)
        with parallel_chat.managed(settings) as helper:
            for source in _new_first(sources.active(db)):
                changes += sync(db, settings, source, "full", progress, wait=True, stored=helper.start_if_many_changed)
            helper.start_if_many(count_messages(db))
            if helper.is_started:
                derive_unclaimed(db, settings, progress)
        derive(db, settings, progress, shared=helper.is_started)  # a legal hold may match an item's text
        erasures.expire(db)
        file_locations.drop_past_of_deleted(db)
    return changes


def dry_run_build(
    store: Store,
    paths: Sequence[Path] = (),
    *,
    team: str | None = None,
    readers: frozenset[str] | None = None,
    never_send: bool | None = None,
    progress: Progress = SILENT,
) -> tuple[Changes, Estimate, Status]:
    """Reads the sources as `build` would, up to the first model call, into a copy of the store that is then dropped."""
    with scratch_copy(store) as (copy, db):
        settings = copy.settings
        changes = folders.register(db, settings.home, "dry run", paths, team, readers, never_send)
        for source in _new_first(sources.active(db)):
            # The schedule keeps a live source up to date, and reading it again would use up its rate limits.
            if not (source.is_live and source.cursor) and (current := sources.by_id(db, source.id)):
                changes += read(db, settings, current.without_joining, "full", progress)
        derive(db, settings, progress)
        return changes, estimate(copy, db, progress), status(copy, db)


def _new_first(active: Sequence[Source]) -> list[Source]:
    """New sources go first, so that a subfolder takes its files over before the folder around it drops them."""
    return sorted(active, key=lambda source: source.synced_at is not None)


def compile_now(store: Store, progress: Progress = SILENT) -> list[Published]:
    wikis, _ = _commit_all(store, progress)
    embed_now(store, progress)
    return wikis


def _commit_all(store: Store, progress: Progress) -> tuple[list[Published], ModelError | None]:
    """Commits what was retracted, lets the model work, and commits the rest. Also returns what stopped the model."""
    retracted: list[Published] = []
    with store.pool.connection() as db:
        halted = None
        if store.settings.writer:
            if retractions.are_pending(db):
                retracted = _commit_and_push(store, db, progress)
            with advisory_lock(db, MODEL, progress, Public("Waiting for another build's calls to the model.")):
                halted = run_model(store, db, progress)
        wikis = _commit_and_push(store, db, progress)
    return _in_order(retracted, wikis), halted


def commit_now(store: Store, progress: Progress = SILENT) -> list[Published]:
    """Compiles without the language model, after something was removed. The next build does the model's part."""
    with store.pool.connection() as db:
        wikis = _commit_and_push(store, db, progress)
    if not store.settings.embedder:
        embed_now(store, progress)
    return wikis


def _commit_and_push(store: Store, db: Connection, progress: Progress) -> list[Published]:
    with advisory_lock(db, BUILD, progress, WAITING_FOR_BUILD):
        wikis = commit_pages(store, db, progress)
    # Without the build lock, so that no commit waits for a remote.
    push_repos.push_now(db, store.settings, progress)
    return wikis


def _in_order(earlier: list[Published], later: list[Published]) -> list[Published]:
    """Every commit that was made, and one entry for each repo that got none."""
    made = [wiki for wiki in earlier if wiki.commit]
    teams = {wiki.team for wiki in made}
    return made + [wiki for wiki in later if wiki.commit or wiki.team not in teams]


def embed_now(store: Store, progress: Progress) -> ModelError | None:
    with store.pool.connection() as db, embedding_lock(db, progress):
        return embed(store, db, progress)


def embedding_lock(db: Connection, progress: Progress) -> AbstractContextManager[object]:
    return advisory_lock(db, EMBED, progress, Public("Waiting for another process to finish embedding."))


def commit_pages(store: Store, db: Connection, progress: Progress) -> list[Published]:
    """Brings pages and repos up to date with the store, without a model. The caller holds the build lock."""
    settings = store.settings
    ratings.expire(db)
    audit_texts.expire(db, settings.audit_text_days)
    llm_calls.expire_person_tokens(db)
    cleanup.finish(db, settings, progress)
    derive(db, settings, progress)
    return git_history.publish_and_clean(db, settings, progress)


def run_model(store: Store, db: Connection, progress: Progress, gateway: Gateway | None = None) -> ModelError | None:
    """Has the model read, link and write. The caller holds the model lock. Returns the error that stopped it."""
    settings, gateway = store.settings, gateway or Gateway(store, compiling=True, progress=progress)
    derive(db, settings, progress)
    if not (may_read := not large_bills.needs_approval(store, db)):
        progress.announce(large_bills.WAITING)
    # Under a budget, the newest sources get their pages before older ones are read.
    limit = UNITS_UNDER_BUDGET if settings.has_budget else None
    more = True
    while more:
        more = may_read and llm_pipeline.read_newest(db, settings, gateway, progress, limit)
        llm_pipeline.link_all(db, settings, gateway, progress)
        suggest.suggest_all(db, settings, gateway, progress)
        derive(db, settings, progress)  # or a file that was edited meanwhile would lose its page
        llm_pages.write_all(db, settings, gateway, progress)
    describe_all(db, store, gateway, progress, may_send=may_read)
    large_bills.end_approval(store, db)
    if gateway.halted:
        progress.announce(
            Loggable("Warning: compiling with the model is paused, and its work stays pending. %s", gateway.halted)
        )
        queue.enqueue(db, "resume", delay=4 * settings.compile_seconds)
    return gateway.halted
