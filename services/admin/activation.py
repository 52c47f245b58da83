"""Turns a restored copy into the active installation."""

from collections.abc import Callable
from pathlib import Path

from services.admin.context import AdminContext
from services.backup import activate_copy
from services.backup.replay.ledger import ReplayResult
from store.backup import restored_copy


def activate(
    admin: AdminContext,
    ledger: Path | None = None,
    *,
    without_ledger: bool = False,
    after_replay: Callable[[list[ReplayResult]], None] = lambda _: None,
) -> list[ReplayResult] | None:
    """Replays the ledger, and then lets the copy answer in Slack and push to remotes.

    Returns what was replayed, or None if the installation was active already. `after_replay` runs while the copy is
    still inactive, so that a command can clean the repos before anything is pushed.
    """
    if not restored_copy.state(admin.db):
        return None
    outcomes = activate_copy.catch_up(admin.db, admin.settings, admin.actor, ledger, without_ledger=without_ledger)
    after_replay(outcomes)
    admin.queue_compile()
    restored_copy.activate(admin.db, admin.actor)
    return outcomes
