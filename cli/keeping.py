"""`backup`, `restore`, `rebuild` and `migrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.outputs import refuse_shared
from cli.terminal import TERMINAL, home, say, warn
from schema.counts import counted

if TYPE_CHECKING:
    from jobs.backups.archive import Manifest


def backup(
    file: Annotated[Path, typer.Argument(help="A new file. It is a zip.")],
    key: Annotated[bool, typer.Option(help="Include the home's key to sources' credentials.")] = True,
) -> None:
    """Write one consistent archive of the database, the originals and the repos. Safe beside `serve`."""
    from jobs.backups import saving
    from store.audit import shell_actor

    saving.check_target(file)
    with home() as store:
        refuse_shared(store, file)
        manifest = saving.backup(store, shell_actor(), file, TERMINAL, with_key=key)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {_contents(manifest)}.")
    say("It is not encrypted, and holds everything, restricted content too" + ", and the key" * manifest.has_key + ".")
    if store.settings.secret_key:
        say("Keep BIBLE_SECRET_KEY too: without it, sources must be connected again.")
    _end(manifest)


def restore(file: Annotated[Path, typer.Argument(help="From `bible backup`.")]) -> None:
    """Restore an archive into an empty home, with the embedded database or an empty external one."""
    from jobs.backups import restoring
    from schema.settings import load
    from store.audit import shell_actor

    settings = load()
    manifest = restoring.restore(settings, shell_actor(), file, TERMINAL)
    say(f"Restored {settings.home} as of {manifest.at:%Y-%m-%d %H:%M} UTC: {_contents(manifest)}.")
    say("Repeat any erasure, and revoke any token, that came after that. `bible verify` checks the rest.")
    _end(manifest)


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
    from cli import reports
    from jobs import rebuild as job
    from store.audit import shell_actor

    with home() as store:
        wikis = job.rebuild(store, shell_actor(), TERMINAL, vectors=not keep_vectors, without_model=without_model)
    reports.wikis(wikis)
    say("Rebuilt." if wikis else "There is nothing to rebuild yet.")


def migrate() -> None:
    """Bring the database up to this version, and do nothing else. Every other command does so too."""
    from schema.settings import load
    from store import migrations
    from store.database import connected

    with connected(load(), TERMINAL) as (_, db):
        applied = migrations.migrate(db)
    say(f"Applied {counted(len(applied), 'migration')}." if applied else "The database is up to date.")
