"""Compiles again the items that an upgrade left on their earlier text or reading, and says what that costs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from compiler.pipeline import derive
from compiler.publish import Published
from schema.errors import UsageError
from schema.progress import SILENT, Progress
from services.build import full_build
from services.build.dry_run import Estimate, estimate
from store.audit import audit_log
from store.db import Connection
from store.db.database import Store, changing_items
from store.db.dry_run_copy import scratch_copy
from store.llm import readings
from store.raw import kept_texts
from store.raw.kept_texts import KeptItem


@dataclass(frozen=True, kw_only=True)
class RereadCost:
    estimate: Estimate  # it includes any other work that waits for the model
    lapsing: int  # approvals


def choose(store: Store, names: Sequence[str], progress: Progress = SILENT) -> list[KeptItem]:
    """The kept items with these ids or paths, or all of them."""
    with store.pool.connection() as db:
        derive(db, store.settings, progress)  # this may be the first command since the upgrade
        kept = readings.left_alone(db)
    known = {name for item in kept for name in (item.item, item.path)}
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"{unknown[0]} does not wait to be read again. `bible status` lists what does.")
    return [item for item in kept if not names or item.item in names or item.path in names]


def cost(store: Store, items: Collection[KeptItem], progress: Progress = SILENT) -> RereadCost:
    """Reads the items again in a copy of the store, up to the first model call."""
    with scratch_copy(store) as (copy, db):
        approved = kept_texts.count_approved(db)
        with changing_items(db):
            _release(db, items)
        lapsing = readings.count_approvals_at_stake(db) if store.settings.writer else 0
        derive(db, copy.settings, progress)
        return RereadCost(
            estimate=estimate(copy, db, progress), lapsing=max(approved - kept_texts.count_approved(db), lapsing)
        )


def reread(store: Store, actor: str, items: Collection[KeptItem], progress: Progress = SILENT) -> list[Published]:
    with store.pool.connection() as db, changing_items(db):
        _release(db, items)
        readings.accept_backlog(db, True)
        audit_log.record(db, actor, "reread", items=len(items))
    return full_build.compile_now(store, progress)


def _release(db: Connection, items: Collection[KeptItem]) -> None:
    kept_texts.release(db, [item.item for item in items])
    readings.release(db, [item.item for item in items])
