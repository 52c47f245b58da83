"""Prints what a backup holds, and what a restore or a replay of the ledger did."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import typer

from cli.output.terminal import say, warn
from schema.errors import BibleError
from services.backup.archive import Manifest
from services.backup.replay.ledger import ReplayResult
from store.db import DatabaseUnavailableError
from text.plurals import counted


def describe_contents(manifest: Manifest) -> str:
    counts = {"revision": manifest.tables["revisions"].rows, "file": manifest.originals, "repo": len(manifest.repos)}
    return ", ".join(counted(count, noun) for noun, count in counts.items())


def exit_if_incomplete(manifest: Manifest) -> None:
    if manifest.lost:
        lost = counted(len(manifest.lost), "original")
        warn(f"Warning: the backup lacks {lost}, lost before it was made. `bible verify` names them.")
    if manifest.lost or manifest.damaged:
        raise typer.Exit(1)


def show_replay(outcome: ReplayResult) -> None:
    if outcome.ends_at:
        say(f"The last entry of the ledger {outcome.path} is from {outcome.ends_at:%Y-%m-%d %H:%M} UTC.")
    say(f"Replayed: {_list_actions(outcome.replayed) or 'nothing'}.")
    if outcome.not_replayed:
        say(
            f"Not replayed, or only in part: {_list_actions(outcome.not_replayed)}. The ledger holds no names or text, "
            "and a replay never gives anyone more access. Run `bible build`, then repeat those that you still want."
        )
    for path in outcome.unread:
        say(f"Nobody can read {path}. To give it readers, run `bible build {shlex.quote(path)} --readers EMAIL,...`.")
    if outcome.without_terms:
        say(
            f"For {counted(outcome.without_terms, 'erasure')} from before the ledger began, only the items are known. "
            "If you erased by --mention, do so again: saved answers, corrections and notes may still hold the words."
        )
    say("The next sync brings back changes in the sources themselves, such as deleted files and narrowed sharing.")


def warn_unless_ledger_is_current(outcome: ReplayResult | None) -> None:
    if not outcome or not outcome.is_current:
        cause = "That ledger ends before the backup was made" if outcome else "No ledger was given"
        say(
            f"{cause}, so every decision made after the backup is undone. Erased, purged and hidden items, rejected "
            "claims, revoked tokens, disabled people and removed readers may have come back, and later legal holds "
            "are gone. To repeat those decisions, run `bible replay` with the original's latest ledger.jsonl."
        )


@contextmanager
def after_commit(operation: str) -> Iterator[None]:
    """Reports a failure of the work that follows a commit, when running the command again would be wrong advice."""
    try:
        yield
    except BaseException as error:
        say(
            f"The {operation} is saved, but pages and repos may still hold what it removed. "
            "`bible build` finishes the work."
        )
        if not isinstance(error, BibleError | OSError | DatabaseUnavailableError):
            raise
        warn(f"Error: {error}")
        raise typer.Exit(1) from error


def _list_actions(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{action} ({count:,})" for action, count in sorted(counts.items()))
