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


def listed(reviewer: Reviewer) -> review.DraftRules:
    visible = {None, *access.visible_teams(reviewer.db, reviewer.desk.reader)}
    return review.DraftRules(
        rules=[rule for rule in draft_rules.rules(reviewer.db) if rule.team in visible],
        waiting=draft_rules.count_waiting(reviewer.db, reviewer.desk.reader),
    )


def change(reviewer: Reviewer, rule: review.DraftRule, *, held: bool, most: int | None = None) -> review.DraftRules:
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
    apply_reviews.catch_up(db, most)
    queue.compile_soon(db, reviewer.desk.store.settings)
    return listed(reviewer)
