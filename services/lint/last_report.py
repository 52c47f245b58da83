"""Gives what lint's last pass found, as far as it still holds and the viewer may see it."""

from schema.api.lint import Report
from services.lint import lint_pass
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.wiki import lint


def read(db: Connection, actor: str, viewer: Reader | None, team: str | None) -> Report:
    report = lint_pass.empty_report(db, viewer)
    for checked in lint_pass.chosen_teams(db, viewer, team):
        if not lint_pass.can_read_repo(db, viewer, checked):
            report.skipped.append(checked.name)
        elif last := lint.last_pass(db, checked.id):
            with db.transaction():
                audit_log.record(db, actor, "lint.read", team=checked.id)
            reader = viewer or access.team_reader(db, checked.id, checked.members)
            report.faults += lint.kept_faults(db, reader, checked.id, checked.name)
            report.pages += last.pages
            report.checked[checked.name] = last.at
    return report
