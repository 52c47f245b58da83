"""Activating a restored copy."""

from collections import Counter

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api.auth.bearer import Admin
from services.backup import activate_copy
from store.backup import restored_copy

router = APIRouter(prefix="/admin", tags=["admin"])


class Activation(BaseModel):
    ledger_is_current: bool = Field(description="Whether a ledger was replayed that reaches at least to the backup.")
    replayed: dict[str, int] = Field(description="The number of entries, by action.")
    not_replayed: dict[str, int] = Field(description="Those that hold only in part, or not at all.")


@router.post("/activate")
def activate(admin: Admin) -> Activation:
    """Replays the ledger, then lets a restored copy answer in Slack and push to remotes. Stop the original first."""
    outcomes = (
        activate_copy.catch_up(admin.db, admin.store.settings, admin.actor) if restored_copy.state(admin.db) else []
    )
    admin.recompile()
    restored_copy.activate(admin.db, admin.actor)
    return Activation(
        ledger_is_current=any(outcome.is_current for outcome in outcomes),
        replayed=sum((outcome.replayed for outcome in outcomes), Counter()),
        not_replayed=sum((outcome.not_replayed for outcome in outcomes), Counter()),
    )
