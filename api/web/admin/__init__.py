"""The admin screens. They call the same services as the routes under /v1/admin."""

from fastapi import APIRouter, Depends

from api.auth.sessions import SignedInAdmin
from api.web.admin import access, add_source, items, overview, people, routing, sources, spend, teams, wiki_schema


def _require_admin(_: SignedInAdmin) -> None:
    """A dependency of the whole router, so that no screen can leave the check out."""


router = APIRouter(dependencies=[Depends(_require_admin)])
for _screens in (overview, add_source, sources, items, teams, routing, people, spend, wiki_schema, access):
    router.include_router(_screens.router, prefix="/admin")
