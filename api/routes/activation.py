"""Activating a restored copy."""

from fastapi import APIRouter

from api.bearer import Admin
from store import restored

router = APIRouter(prefix="/admin", tags=["admin"])


@router.post("/activate", status_code=204)
def activate(admin: Admin) -> None:
    """Lets a restored copy answer in Slack and push to the remotes. Stop the original first."""
    restored.activate(admin.db, admin.actor)
