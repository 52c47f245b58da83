"""`backup`, `restore`, `replay`, `activate`, `rebuild` and `migrate`."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.output.files import refuse_shared
from cli.output.terminal import TERMINAL, home, say, warn
from schema.errors import BibleError
from text.plurals import counted

if TYPE_CHECKING:
    from services.backup.archive import Manifest
    from services.backup.replay.ledger import Outcome


def backup(
    file: Annotated[Path, typer.Argument(help="A new file. It is a zip.")],
    key: Annotated[bool, typer.Option(help="Include the home's key to sources' credentials.")] = False,
) -> None:
    """Write one consistent archive of the database, the originals and the repos. Safe beside `serve`."""
    from services.backup import create_backup
    from store.audit.audit_log import shell_actor
    from store.db import encryption
    from store.ledger.file import path_of

    create_backup.check_target(file)
    with home() as store:
        refuse_shared(store, file)
        manifest = create_backup.backup(store, shell_actor(), file, TERMINAL, with_key=key)
        with store.reading() as db:
            ledger = path_of(db, store.settings)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {_contents(manifest)}.")
    say("It is not encrypted, and holds all content, restricted content too.")
    key_file = store.settings.home / encryption.KEY_FILE
    if manifest.has_key:
        say("It also holds the key to the stored credentials.")
    elif store.settings.secret_key or key_file.exists():
        name = "BIBLE_SECRET_KEY" if store.settings.secret_key else key_file
        say(f"It does not hold the key. Keep {name} somewhere else, or a restore will need the credentials again.")
    say(f"To restore it, you will also need the latest ledger, {ledger}. Keep that outside your backups.")
    _end(manifest)


def restore(
    file: Annotated[Path, typer.Argument(help="From `bible backup`.")],
    ledger: Annotated[
        Path | None,
        typer.Option(help="The original's ledger.jsonl. What was erased, revoked or held since is repeated from it."),
    ] = None,
) -> None:
    """Restore an archive into an empty home, with the embedded database or an empty external one."""
    from schema.settings import load
    from services.backup import restore_backup
    from store.audit.audit_log import shell_actor
    from store.backup.restored_copy import NOTICE, REMEDY

    settings = load()
    with ExitStack() as after_commit:

        def tell(restored: restore_backup.Restored) -> None:
            after_commit.enter_context(_finishing("The restore"))
            manifest, outcome = restored.manifest, restored.ledger
            say(f"Restored {settings.home} as of {manifest.at:%Y-%m-%d %H:%M} UTC: {_contents(manifest)}.")
            if outcome:
                _tell_of_replay(outcome)
            _tell_of_gap(outcome)
            for problem in restored.needs_credentials:
                say(problem)
            say(f"{NOTICE} {REMEDY}")

        manifest = restore_backup.restore(
            settings, shell_actor(), file, TERMINAL, ledger=ledger, committed=tell
        ).manifest
    _end(manifest)


@contextmanager
def _finishing(what: str) -> Iterator[None]:
    """For the work after a commit. The usual advice, to run the command again, would be wrong."""
    from store.db import DatabaseUnavailableError

    try:
        yield
    except BaseException as error:
        say(f"{what} stands, but pages and repos may still hold what it took away. `bible build` finishes the work.")
        if not isinstance(error, BibleError | OSError | DatabaseUnavailableError):
            raise
        warn(f"Error: {error}")
        raise typer.Exit(1) from error


def _tell_of_gap(outcome: "Outcome | None") -> None:
    if not outcome or not outcome.is_current:
        cause = "That ledger ends before the backup was made" if outcome else "No ledger was given"
        say(
            f"{cause}, so all that was decided after the backup is undone. Erased, purged and hidden items, rejected "
            "claims, revoked tokens, disabled people and removed readers may have come back, and later legal holds "
            "are gone. To repeat those decisions, run `bible replay` with the original's latest ledger.jsonl."
        )


def replay(ledger: Annotated[Path, typer.Argument(help="This installation's ledger.jsonl.")]) -> None:
    """Repeat the erasures, revocations and holds that a ledger has and the database lacks."""
    from services.backup import restore_backup
    from services.backup.replay import ledger as job
    from store.audit.audit_log import shell_actor

    with home() as store:
        with store.pool.connection() as db:
            outcome = job.replay(db, store.settings, shell_actor(), ledger)
        _tell_of_replay(outcome)
        with _finishing("The replay"):
            restore_backup.bring_up_to_date(store, TERMINAL)


def _tell_of_replay(outcome: "Outcome") -> None:
    def listed(counts: Mapping[str, int]) -> str:
        return ", ".join(f"{action} ({count:,})" for action, count in sorted(counts.items()))

    if outcome.ends_at:
        say(f"The last entry of the ledger {outcome.path} is from {outcome.ends_at:%Y-%m-%d %H:%M} UTC.")
    say(f"Replayed: {listed(outcome.replayed) or 'nothing'}.")
    if outcome.not_replayed:
        say(
            f"Not replayed, or only in part: {listed(outcome.not_replayed)}. The ledger holds no names or text, and "
            "a replay gives nobody more access, so run `bible build`, and then repeat those that you still want."
        )
    for path in outcome.unread:
        say(f"Nobody can read {path}. To give it readers, run `bible build {shlex.quote(path)} --readers EMAIL,...`.")
    if outcome.without_terms:
        say(
            f"For {counted(outcome.without_terms, 'erasure')} from before the ledger began, only the items are known. "
            "If you erased by --mention, do so again: saved answers, corrections and notes may still hold the words."
        )
    say("Changes in the sources themselves, such as deleted files and narrowed sharing, return with the next sync.")


def activate(
    ledger: Annotated[
        Path | None, typer.Option(help="The original's ledger.jsonl, if it is not where `restore` found it.")
    ] = None,
    without_ledger: Annotated[
        bool, typer.Option("--without-ledger", help="Go on even if the ledger that `restore` replayed is gone.")
    ] = False,
) -> None:
    """Replay the ledger, then let a restored copy answer in Slack and push to remotes. Stop the original first."""
    from services.backup import activate_copy, restore_backup
    from services.build import push_repos
    from store.audit.audit_log import shell_actor
    from store.backup import restored_copy

    with home() as store, store.pool.connection() as db:
        if not restored_copy.state(db):
            say("This installation is active already." + (" `bible replay` replays a ledger." if ledger else ""))
            return
        outcomes = activate_copy.catch_up(db, store.settings, shell_actor(), ledger, without_ledger=without_ledger)
        for outcome in outcomes:
            _tell_of_replay(outcome)
        _tell_of_gap(max(outcomes, key=lambda outcome: outcome.is_current, default=None))
        if outcomes:
            restore_backup.bring_up_to_date(store, TERMINAL)
        restored_copy.activate(db, shell_actor())
        say("Activated. This installation now answers in Slack and pushes to its remotes.")
        push_repos.push_now(db, store.settings, TERMINAL)


def _contents(manifest: "Manifest") -> str:
    counts = {"revision": manifest.tables["revisions"].rows, "file": manifest.originals, "repo": len(manifest.repos)}
    return ", ".join(counted(count, noun) for noun, count in counts.items())


def _end(manifest: "Manifest") -> None:
    if manifest.lost:
        warn(f"Warning: it lacks {counted(len(manifest.lost), 'original')}, lost before. `bible verify` names them.")
    if manifest.lost or manifest.damaged:
        raise typer.Exit(1)


def rebuild(
    keep_vectors: Annotated[bool, typer.Option("--keep-vectors", help="Embed only new texts: far quicker.")] = False,
    without_model: Annotated[
        bool, typer.Option("--without-model", help="Replace a model's pages by extractive ones.")
    ] = False,
) -> None:
    """Derive claims, search and pages again from the raw history. It reads no source, and replays a model's replies."""
    from cli.output import build_reports
    from services.build import rebuild as job
    from store.audit.audit_log import shell_actor

    with home() as store:
        wikis = job.rebuild(store, shell_actor(), TERMINAL, vectors=not keep_vectors, without_model=without_model)
    build_reports.wikis(wikis)
    say("Rebuilt." if wikis else "There is nothing to rebuild yet.")


def migrate() -> None:
    """Bring the database up to this version, and do nothing else. Every other command does so too."""
    from schema.settings import load
    from store.db import migrations
    from store.db.database import connected

    with connected(load(), TERMINAL) as (_, db):
        applied = migrations.migrate(db)
    say(f"Applied {counted(len(applied), 'migration')}." if applied else "The database is up to date.")
