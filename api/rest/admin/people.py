"""The routes that disable and enable people."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api.auth.bearer import Admin
from schema.api.responses import Name
from services.admin import people
from services.people import disable_people
from store.people.tokens import email_address

router = APIRouter(prefix="/admin/people", tags=["admin"])


class PersonState(BaseModel):
    email: str
    disabled: bool
    ended: int = Field(default=0, description="How many sign-ins, tokens and links this request ended.")


@router.post("/{email}/disable")
def disable(admin: Admin, email: Name, unknown: bool = False) -> PersonState:
    """Ends a person's sign-ins, tokens and links under all of their addresses, and blocks new ones."""
    ended = people.disable(admin, email, unknown_too=unknown)
    return PersonState(email=email_address(email), disabled=True, ended=ended)


@router.post("/{email}/enable")
def enable(admin: Admin, email: Name) -> PersonState:
    """Lets a disabled person sign in again, without bringing back their old sign-ins, tokens and links."""
    disable_people.enable(admin.db, admin.actor, email)
    return PersonState(email=email_address(email), disabled=False)
