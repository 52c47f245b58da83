"""The admin console. Its screens call the same jobs as the routes under /v1/admin."""

from fastapi import APIRouter, Depends

from api.web.admin import access, connecting, items, overview, people, routing, schemas, sources, spend, teams
from api.web.visitor import SignedInAdmin


def _admit(_: SignedInAdmin) -> None:
    """On the whole router, so that no screen can leave it out."""


router = APIRouter(dependencies=[Depends(_admit)])
for _screens in (overview, connecting, sources, items, teams, routing, people, spend, schemas, access):
    router.include_router(_screens.router, prefix="/admin")
