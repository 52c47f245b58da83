"""Brings a restored copy up to date with the ledger, to which the original may have added since the restore."""

from pathlib import Path

from schema.errors import UsageError
from schema.settings import Settings
from services.backup.replay.ledger import ReplayResult, replay
from store.backup import restored_copy
from store.db import Connection


def catch_up(
    db: Connection, settings: Settings, actor: str, ledger: Path | None = None, *, without_ledger: bool = False
) -> list[ReplayResult]:
    """Call it before activating. It replays `ledger`, by default the last one replayed, and then BIBLE_LEDGER."""
    last = restored_copy.last_ledger(db)
    first = ledger or _if_exists(last)
    paths = dict.fromkeys(path.absolute() for path in (first, _if_exists(settings.ledger)) if path)
    if last and not paths and not without_ledger:
        raise UsageError(
            f"The ledger {last} is not there, so what the original has erased or revoked since it was replayed would "
            "come back. Run `bible activate` with --ledger and the original's latest ledger.jsonl, or with "
            "--without-ledger if that is lost."
        )
    return [replay(db, settings, actor, path) for path in paths]


def _if_exists(path: Path | None) -> Path | None:
    return path if path and path.exists() else None
