"""Checks a model's statements against their evidence: first in code, then with the judge."""

from collections.abc import Collection, Sequence
from datetime import date

from compiler.verify.evidence import Statement, Verdict
from inference.llm.gateway import Gateway


def check_and_repair(
    gateway: Gateway, statements: Sequence[Statement], *, question: str, today: date, parsed_texts: Collection[int]
) -> list[Verdict]:
    """Gives one verdict for each statement. A statement that fails goes back to the writer once, with the reason.

    `parsed_texts` are all that the writer was shown.
    """
    raise NotImplementedError
