"""Runs lint, mends what is safe to, and notes the pass for log.md."""

from collections import Counter
from collections.abc import Sequence

from psycopg.types.json import Jsonb

from answers.feedback import ratings
from answers.reader_service import known_team
from schema.api.lint import Fault, Report
from schema.settings import Settings
from services.lint import checks
from services.lint.checks import Finding
from services.lint.wiki_snapshot import Survey
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection, session
from store.db.queries import column, run, value
from store.sources import sources
from store.sources.sources import Team


def run_pass(
    db: Connection, settings: Settings, actor: str, viewer: Reader | None, *, fix: bool, team: str | None = None
) -> Report:
    """A viewer gets only the teams of whose repo they can read all. Fixes reach git at the next compile."""
    gaps, teams = ratings.gaps(db), sources.teams(db)
    report = Report(unanswered=len(gaps), gaps=[] if viewer else gaps)
    visible = access.visible_teams(db, viewer) if viewer else {name: each.id for name, each in teams.items()}
    chosen = {known_team(visible, team.lower())} if team else set(visible.values())
    fed = column(db, "sources.fed_teams")
    for each in (each for each in teams.values() if each.id in chosen and each.name in fed):
        with db.transaction():
            session.read_snapshot(db)
            if not reads_repo(db, viewer, each):
                report.skipped.append(each.name)
                continue
            survey = Survey(db, each)
            found = checks.findings(survey, settings.wiki(each.name))
        _conclude(db, actor, survey, found, fix=fix)
        report.pages += len(survey.pages)
        report.faults += [_fault(each, finding, fix=fix) for finding in found]
    return report


def reads_repo(db: Connection, viewer: Reader | None, team: Team) -> bool:
    return viewer is None or bool(value(db, "lint.reads_repo", team=team.id, **viewer.parameters))


def _conclude(db: Connection, actor: str, survey: Survey, found: Sequence[Finding], *, fix: bool) -> None:
    team, mended = survey.team.id, [each for each in found if fix and each.fixable]
    with db.transaction():
        if fix:
            run(db, "lint.set_old_before", team=team, day=survey.old_before)
        # Others lock a team before the chain, and the chain before the counts of queries.
        audit_log.record(db, actor, "lint.fix" if fix else "lint", team=team)
        for each in mended:
            if each.page and each.other:
                run(db, "lint.add_link", team=team, key=each.page.head.key, target=each.other.head.key)
        if mended:
            run(db, "lint.outdate", team=team, keys=[each.page.head.key for each in mended if each.page])
        faults = Jsonb(Counter(each.kind for each in found))
        run(db, "lint.add_pass", team=team, pages=len(survey.pages), faults=faults, fixed=len(mended))


def _fault(team: Team, finding: Finding, *, fix: bool) -> Fault:
    return Fault(
        kind=finding.kind,
        team=team.name,
        page=finding.page.head.slug if finding.page else None,
        detail=finding.detail,
        other=finding.other.head.slug if finding.other else None,
        fixable=finding.fixable,
        fixed=fix and finding.fixable,
    )
