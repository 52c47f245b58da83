"""Stores the rules that keep a team's or a page type's claims as drafts until they are approved."""

from schema.api.review import DraftRule
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run, value


def rules(db: Connection) -> list[DraftRule]:
    return [DraftRule(**row) for row in rows(db, "draft_rules.rules")]


def set_rule(db: Connection, team: int | None, page_type: str | None, *, enabled: bool) -> bool:
    """Adds or removes a rule, and marks the team's units to have it applied. Returns whether anything changed."""
    changed = run(db, "draft_rules.add_rule" if enabled else "draft_rules.drop_rule", team=team, type=page_type)
    if changed:
        run(db, "draft_rules.mark_units", team=team)
    return bool(changed)


def count_waiting(db: Connection, reader: Reader) -> int:
    """How many of the reader's documents and threads have yet to have the rules applied."""
    return int(value(db, "draft_rules.count_waiting", team=None, **reader.parameters))
