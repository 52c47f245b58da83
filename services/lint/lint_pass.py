"""Runs the lint checks, applies the safe fixes, and keeps the findings."""

from collections import Counter
from collections.abc import Sequence

from answers.feedback import ratings
from answers.reader_service import visible_team_id
from schema.api.lint import KINDS, Fault, Report
from schema.settings import Settings
from services.lint import checks
from services.lint.checks import LintFinding
from services.lint.wiki_snapshot import WikiSnapshot
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection, session
from store.sources import sources
from store.sources.sources import Team
from store.wiki import lint


def run_pass(
    db: Connection, settings: Settings, actor: str, viewer: Reader | None, *, fix: bool, team: str | None = None
) -> Report:
    """Skips the teams whose repo the viewer cannot read in full. Fixes reach git at the next compile."""
    report = empty_report(db, viewer)
    for checked in chosen_teams(db, viewer, team):
        with db.transaction():
            session.read_snapshot(db)
            if not can_read_repo(db, viewer, checked):
                report.skipped.append(checked.name)
                continue
            wiki = WikiSnapshot(db, checked)
            found = checks.findings(wiki, settings.wiki(checked.name))
        _record_pass(db, actor, wiki, found, fix=fix)
        report.pages += len(wiki.pages)
        report.checked[checked.name] = session.now(db)
        report.faults += [_fault(checked, finding, fix=fix) for finding in found]
    return report


def empty_report(db: Connection, viewer: Reader | None) -> Report:
    gaps = ratings.gaps(db)
    return Report(unanswered=len(gaps), gaps=[] if viewer else gaps)


def chosen_teams(db: Connection, viewer: Reader | None, team: str | None) -> list[Team]:
    visible = visible_teams(db, viewer)
    chosen = {visible_team_id(visible, team.lower())} if team else set(visible.values())
    return [candidate for candidate in sources.teams_with_wikis(db) if candidate.id in chosen]


def visible_teams(db: Connection, viewer: Reader | None) -> dict[str, int]:
    return access.visible_teams(db, viewer) if viewer else {name: team.id for name, team in sources.teams(db).items()}


def can_read_repo(db: Connection, viewer: Reader | None, team: Team) -> bool:
    return viewer is None or lint.can_read_repo(db, viewer, team.id)


def _record_pass(db: Connection, actor: str, wiki: WikiSnapshot, found: Sequence[LintFinding], *, fix: bool) -> None:
    team, fixed = wiki.team.id, [finding for finding in found if fix and finding.fixable]
    with db.transaction():
        if fix:
            lint.set_old_before(db, team, wiki.old_before)
        # Like all other code, this locks the team, then the audit chain, then the query counts, to avoid a deadlock.
        audit_log.record(db, actor, "lint.fix" if fix else "lint", team=team)
        lint.keep_faults(db, team, ((_fault(wiki.team, finding, fix=fix), finding.made_from) for finding in found))
        if fixed:
            lint.mark_stale(db, team, [finding.page.meta.key for finding in fixed if finding.page])
        faults = Counter(finding.kind for finding in found)
        lint.add_pass(db, team, pages=len(wiki.pages), faults=faults, fixed=len(fixed))


def _fault(team: Team, finding: LintFinding, *, fix: bool) -> Fault:
    return Fault(
        kind=finding.kind,
        team=team.name,
        page=finding.page.meta.slug if finding.page else None,
        detail=finding.detail,
        other=finding.other.meta.slug if finding.other else None,
        title=finding.page.meta.title if finding.page else None,
        source=finding.page.source if finding.page else None,
        target=finding.target,
        remedy=KINDS[finding.kind][1],
        fixable=finding.fixable,
        fixed=fix and finding.fixable,
    )
