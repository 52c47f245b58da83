"""Sets the teams and page types whose claims are drafts until they are approved."""

from compiler.review import apply_reviews
from jobs import queue
from schema.api import review
from schema.errors import NotFoundError, UsageError
from services.review.reviewer import Reviewer
from store.acl import access
from store.audit import audit_log
from store.db.database import changing_items
from store.review import draft_rules
from store.wiki import conventions


def list_rules(reviewer: Reviewer) -> review.DraftRules:
    visible = {None, *access.visible_teams(reviewer.db, reviewer.service.reader)}
    return review.DraftRules(
        rules=[rule for rule in draft_rules.rules(reviewer.db) if rule.team in visible],
        waiting=draft_rules.count_waiting(reviewer.db, reviewer.service.reader),
    )


def change(
    reviewer: Reviewer, rule: review.DraftRule, *, held: bool, max_units: int | None = None
) -> review.DraftRules:
    """Adds the rule if `held`, or else removes it. A worker applies it to the units beyond the limit."""
    db, types = reviewer.db, conventions.current(reviewer.db).templates
    if held and rule.type and rule.type not in types:
        raise UsageError(f"There is no type of page {rule.type!r}. These are: {', '.join(types)}.")
    team = reviewer.team_id(rule.team) if rule.team else None
    with changing_items(db):
        if draft_rules.set_rule(db, team, rule.type, enabled=held):
            action = "drafts.hold" if held else "drafts.release"
            audit_log.record(db, reviewer.name, action, team=rule.team or "all", type=rule.type or "all")
        elif not held:
            raise NotFoundError("There is no such rule.")
    apply_reviews.catch_up(db, max_units)
    queue.compile_soon(db, reviewer.service.store.settings)
    return list_rules(reviewer)
