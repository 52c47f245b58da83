"""The route that lets the model read a large backlog."""

from fastapi import APIRouter

from api.auth.bearer import Admin
from services.build import large_bills

router = APIRouter(prefix="/admin", tags=["admin"])


@router.post("/model/approval", status_code=204)
def approve_backlog(admin: Admin) -> None:
    """Lets the model read the backlog for which the status says `needs_approval`."""
    large_bills.approve(admin.db, admin.actor)
    admin.queue_compile()
