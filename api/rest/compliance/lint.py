"""The routes that check wikis and merge pages."""

from fastapi import APIRouter

import services.admin.lint
from api.auth.bearer import Compliance
from schema.api.lint import Merge, Pass, Report
from schema.api.responses import Name

router = APIRouter(prefix="/compliance", tags=["lint"])


@router.get("/lint")
def last_lint(staff: Compliance, team: Name | None = None) -> Report:
    """What the last check of each wiki found, apart from faults whose sources have changed or closed since."""
    return services.admin.lint.last(staff, team)


@router.post("/lint")
def lint(staff: Compliance, body: Pass) -> Report:
    """Checks each wiki whose whole repo you can read, and with `fix` also fixes what is safe to fix."""
    return services.admin.lint.lint(staff, body.team, fix=body.fix)


@router.post("/merges", status_code=204)
def merge(staff: Compliance, body: Merge) -> None:
    """Merges one page into another, and leaves a redirect."""
    services.admin.lint.merge(staff, body)


@router.delete("/merges/{team}/{slug}", status_code=204)
def unmerge(staff: Compliance, team: Name, slug: Name) -> None:
    """Undoes a merge, so that the redirect is a page of its own again."""
    services.admin.lint.unmerge(staff, team, slug)
