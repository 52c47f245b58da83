"""The admin console. Its screens call the same jobs as the routes under /v1/admin."""

from fastapi import APIRouter, Depends

from api.auth.sessions import SignedInAdmin
from api.web.admin import access, add_source, items, overview, people, routing, sources, spend, teams, wiki_schema


def _admit(_: SignedInAdmin) -> None:
    """On the whole router, so that no screen can leave it out."""


router = APIRouter(dependencies=[Depends(_admit)])
for _screens in (overview, add_source, sources, items, teams, routing, people, spend, wiki_schema, access):
    router.include_router(_screens.router, prefix="/admin")
