"""Checks wikis and merges pages with one person's rights."""

from schema.api.lint import Merge, Report
from services.admin.context import AdminContext
from services.lint import last_report, lint_pass, merge_pages


def lint(staff: AdminContext, team: str | None, *, fix: bool) -> Report:
    viewer = staff.viewer("lint", audit_shell=False)
    report = lint_pass.run_pass(staff.db, staff.settings, staff.actor, viewer, fix=fix, team=team)
    staff.queue_compile()
    return report


def last(staff: AdminContext, team: str | None) -> Report:
    return last_report.read(staff.db, staff.actor, staff.viewer("lint", audit_shell=False), team)


def merge(staff: AdminContext, pages: Merge) -> None:
    merge_pages.merge(staff.db, staff.actor, staff.viewer("merge", audit_shell=False), pages)
    staff.queue_compile()


def unmerge(staff: AdminContext, team: str, slug: str) -> None:
    merge_pages.unmerge(staff.db, staff.actor, staff.viewer("merge", audit_shell=False), team, slug)
    staff.queue_compile()
