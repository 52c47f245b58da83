"""The wikis' upkeep, for compliance staff and admins."""

from fastapi import APIRouter

from api.auth.bearer import Compliance
from schema.api import lint as shapes
from schema.api.responses import Name
from services.audit import grant
from services.lint import lint_pass, merge_pages

router = APIRouter(prefix="/compliance", tags=["lint"])


@router.post("/lint")
def lint(staff: Compliance, body: shapes.Pass) -> shapes.Report:
    """Checks each wiki of whose repo you can read all. With `fix`, it also mends what is safe to."""
    viewer = grant.viewer(staff.db, staff.reader, "lint")
    report = lint_pass.run_pass(staff.db, staff.store.settings, staff.actor, viewer, fix=body.fix, team=body.team)
    staff.recompile()
    return report


@router.post("/merges", status_code=204)
def merge(staff: Compliance, body: shapes.Merge) -> None:
    """Makes one page of two, and leaves a redirect."""
    merge_pages.merge(staff.db, staff.actor, grant.viewer(staff.db, staff.reader, "merge"), body)
    staff.recompile()


@router.delete("/merges/{team}/{slug}", status_code=204)
def unmerge(staff: Compliance, team: Name, slug: Name) -> None:
    """Makes a redirect a page of its own again."""
    merge_pages.unmerge(staff.db, staff.actor, grant.viewer(staff.db, staff.reader, "merge"), team, slug)
    staff.recompile()
