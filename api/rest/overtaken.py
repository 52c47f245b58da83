"""The routes for documents that chat has overtaken."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.auth.bearer import Caller
from schema.api.overtaken import ChangeDecided, OvertakenPassages, OvertakenQuery
from schema.api.responses import Name
from schema.derived import ChangeVerdict
from services.overtaken import decide, listing

router = APIRouter(prefix="/overtaken", tags=["overtaken documents"])


@router.get("")
def list_overtaken(caller: Caller, query: Annotated[OvertakenQuery, Query()]) -> OvertakenPassages:
    """Lists the passages of your documents that chat has overtaken, each with a suggested wording."""
    return listing.listed(caller, query)


@router.post("/{change}/{verdict}")
def decide_on_change(caller: Caller, change: Name, verdict: ChangeVerdict) -> ChangeDecided:
    """Decides on a change to a document of yours. The verdict is `confirm`, `dispute` or `undo`."""
    return decide.decide(caller, change, verdict)
