"""The route that activates a restored copy."""

from collections import Counter

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api.auth.bearer import Admin
from services.admin import activation

router = APIRouter(prefix="/admin", tags=["admin"])


class Activation(BaseModel):
    ledger_is_current: bool = Field(description="Whether a ledger was replayed that reaches at least to the backup.")
    replayed: dict[str, int] = Field(description="How many entries were replayed, by action.")
    not_replayed: dict[str, int] = Field(description="How many were replayed only in part or not at all, by action.")


@router.post("/activate")
def activate(admin: Admin) -> Activation:
    """Replays the ledger, then lets a restored copy answer in Slack and push to remotes; stop the original first."""
    outcomes = activation.activate(admin) or []
    return Activation(
        ledger_is_current=any(outcome.is_current for outcome in outcomes),
        replayed=sum((outcome.replayed for outcome in outcomes), Counter()),
        not_replayed=sum((outcome.not_replayed for outcome in outcomes), Counter()),
    )
