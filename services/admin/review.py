"""Starts a review of claims with one person's rights, and changes the draft rules."""

from answers.reader_service import ReaderService
from schema.api.review import DraftRule, DraftRules
from schema.errors import ForbiddenError
from services.admin.context import AdminContext
from services.review import draft_rules, reviewer
from services.review.reviewer import Reviewer
from store.acl import access

# A request applies a changed rule to this many documents and threads, and leaves the rest to a worker.
MAX_UNITS_PER_REQUEST = 200


def open_review(staff: AdminContext, reader_service: ReaderService) -> Reviewer:
    """Checks the role again, because a command's --as may name anyone."""
    if staff.reader and not access.is_compliance(staff.db, staff.reader):
        raise ForbiddenError(f"{staff.actor} has neither the compliance nor the admin role.")
    return reviewer.for_person(reader_service, staff.db, staff.reader)


def change_draft_rule(who: Reviewer, rule: DraftRule, *, held: bool) -> DraftRules:
    """Adds or removes a rule for a request, which must not wait until a large wiki is done."""
    return draft_rules.change(who, rule, held=held, max_units=MAX_UNITS_PER_REQUEST)
