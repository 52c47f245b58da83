"""The teams and types of page whose claims are drafts until they are approved."""

from compiler.review import apply_reviews
from jobs import queue
from schema.api import review
from schema.errors import NotFoundError, UsageError
from services.review.reviewer import Reviewer
from store.acl import access
from store.audit import audit_log
from store.db.database import changing_items
from store.db.queries import rows, run, value
from store.wiki import conventions


def listed(reviewer: Reviewer) -> review.DraftRules:
    visible = {None, *access.visible_teams(reviewer.db, reviewer.desk.reader)}
    return review.DraftRules(
        rules=[review.DraftRule(**row) for row in rows(reviewer.db, "draft_rules.rules") if row["team"] in visible],
        waiting=value(reviewer.db, "draft_rules.count_unscreened", **reviewer.scope),
    )


def change(reviewer: Reviewer, rule: review.DraftRule, *, held: bool, most: int | None = None) -> review.DraftRules:
    """A worker applies it to the units beyond the first `most`."""
    db, types = reviewer.db, conventions.current(reviewer.db).templates
    if held and rule.type and rule.type not in types:
        raise UsageError(f"There is no type of page {rule.type!r}. These are: {', '.join(types)}.")
    named = {"team": rule.team and reviewer.team_id(rule.team), "type": rule.type}
    with changing_items(db):
        if run(db, "draft_rules.add_rule" if held else "draft_rules.drop_rule", **named):
            run(db, "draft_rules.rescreen", team=named["team"])
            action = "drafts.hold" if held else "drafts.release"
            audit_log.record(db, reviewer.name, action, team=rule.team or "all", type=rule.type or "all")
        elif not held:
            raise NotFoundError("There is no such rule.")
    apply_reviews.catch_up(db, most)
    queue.compile_soon(db, reviewer.desk.store.settings)
    return listed(reviewer)
