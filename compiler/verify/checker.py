"""Checks a model's statements against their evidence: first in code, then with the judge."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from compiler.verify import code_checks, judge
from compiler.verify.evidence import READ_WITH_SEPARATOR, Origin, Scope, Statement, Verdict
from compiler.verify.rewrite import rewrite
from inference.llm.gateway import Gateway
from schema.errors import ModelError, ReplyError

_People = dict[Origin, set[str]]
log = logging.getLogger(__name__)


def check_and_repair(
    gateway: Gateway, statements: Sequence[Statement], *, question: str, today: date, parsed_texts: Collection[int]
) -> list[Verdict]:
    """Gives one verdict for each statement. A statement that fails goes back to the writer once, with the reason.

    `parsed_texts` are all that the writer was shown. Raises ModelError if the judge fails, since nothing is checked
    then. If only the repair fails, the first verdicts stand.
    """
    scope = Scope(parsed_texts=frozenset(parsed_texts), question=question, today=today)
    verdicts = check(gateway, statements, scope)
    try:
        return repair(gateway, verdicts, scope)
    except ModelError as error:
        log.info("Refused statements could not be repaired.", extra={"error": error})
        return verdicts


def check_for_wiki(gateway: Gateway, statements: Sequence[Statement], *, stated_only: bool) -> list[Verdict]:
    """The same for the compiler, where each statement has its origin.

    An outage during the repair is raised, so that the work stays pending.
    """
    scope = Scope(stated_only=stated_only)
    verdicts = check(gateway, statements, scope)
    with suppress(ReplyError):
        return repair(gateway, verdicts, scope)
    return verdicts


def check(gateway: Gateway, statements: Sequence[Statement], scope: Scope) -> list[Verdict]:
    return _check(gateway, statements, scope, _people(statements))


def repair(gateway: Gateway, verdicts: Sequence[Verdict], scope: Scope) -> list[Verdict]:
    """Has the writer reword what was refused, and checks that. Where it fails again, the first problem stands."""
    refused = {at: verdict for at, verdict in enumerate(verdicts) if _may_repair(verdict, scope)}
    rewritten = zip(refused, rewrite(gateway, [*refused.values()], scope), strict=True)
    statements = {at: statement for at, statement in rewritten if statement}
    rewordings = {(new.origin, verdicts[at].statement.text): new.text for at, new in statements.items()}
    # An item or a cell may mean something else under a reworded label, so it is checked again too.
    for at, verdict in enumerate(verdicts):
        statement = statements.get(at, verdict.statement)
        parts = statement.read_with.split(READ_WITH_SEPARATOR)
        labels = READ_WITH_SEPARATOR.join(rewordings.get((statement.origin, part), part) for part in parts)
        if labels != statement.read_with:
            statements[at] = replace(statement, read_with=labels)
    people = _people([verdict.statement for verdict in verdicts])
    final = list(verdicts)
    for at, second in zip(statements, _check(gateway, [*statements.values()], scope, people), strict=True):
        quotable = final[at].quotable and second.quotable
        has_failed_twice = final[at].problem and second.problem
        final[at] = replace(final[at], quotable=quotable) if has_failed_twice else second
    return final


def _check(gateway: Gateway, statements: Sequence[Statement], scope: Scope, people: _People) -> list[Verdict]:
    verdicts = [code_checks.check(statement, scope, people[statement.origin]) for statement in statements]
    open_cases = {at: verdict for at, verdict in enumerate(verdicts) if verdict.repairable}
    judged = dict(zip(open_cases, judge.review(gateway, [*open_cases.values()], scope), strict=True))
    return [judged.get(at, verdict) for at, verdict in enumerate(verdicts)]


def _may_repair(verdict: Verdict, scope: Scope) -> bool:
    # An answer may say that something was only proposed. A claim states an outcome.
    wanted = verdict.quotable or not scope.stated_only
    return bool(verdict.problem) and verdict.repairable and wanted and verdict.statement.kind != "copied"


def _people(statements: Sequence[Statement]) -> _People:
    """By origin, so that a verdict does not depend on what else is checked with it."""
    found: _People = defaultdict(set)
    for statement in statements:
        found[statement.origin] |= code_checks.people_in(statement.evidence)
    return found
