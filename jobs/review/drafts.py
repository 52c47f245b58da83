"""The teams and types of page whose claims are drafts until they are approved."""

from compiler import screening
from jobs import queue
from jobs.review.reviewer import Reviewer
from schema import review
from schema.errors import NotFoundError, UsageError
from store import access, audit, conventions
from store.database import changing_items
from store.queries import rows, run, value


def listed(reviewer: Reviewer) -> review.DraftRules:
    visible = {None, *access.visible_teams(reviewer.db, reviewer.desk.reader)}
    return review.DraftRules(
        rules=[review.DraftRule(**row) for row in rows(reviewer.db, "review.rules") if row["team"] in visible],
        waiting=value(reviewer.db, "review.count_unscreened", **reviewer.scope),
    )


def change(reviewer: Reviewer, rule: review.DraftRule, *, held: bool, most: int | None = None) -> review.DraftRules:
    """A worker applies it to the units beyond the first `most`."""
    db, types = reviewer.db, conventions.current(reviewer.db).templates
    if held and rule.type and rule.type not in types:
        raise UsageError(f"There is no type of page {rule.type!r}. These are: {', '.join(types)}.")
    named = {"team": rule.team and reviewer.team_id(rule.team), "type": rule.type}
    with changing_items(db):
        if run(db, "review.add_rule" if held else "review.drop_rule", **named):
            run(db, "review.rescreen", team=named["team"])
            action = "drafts.hold" if held else "drafts.release"
            audit.record(db, reviewer.name, action, team=rule.team or "all", type=rule.type or "all")
        elif not held:
            raise NotFoundError("There is no such rule.")
    screening.catch_up(db, most)
    queue.compile_soon(db, reviewer.desk.store.settings)
    return listed(reviewer)
