"""Decides which source to believe when several describe one channel or account. In doubt, all must agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class DatedReport:
    as_of: list[float]  # the latest time in the source's content, and the time of its files
    active: bool  # false once the source is removed


T = TypeVar("T", bound=DatedReport)


def clearly_newer(report: DatedReport, other: DatedReport) -> bool:
    """False when the two times disagree, as for an export made today of last year's messages."""
    (content, files), (other_content, other_files) = report.as_of, other.as_of
    slack = DAY if content - other_content > DAY else 0
    return report.as_of > other.as_of and other_files <= files + slack


def deciding(reports: Sequence[T]) -> list[T]:
    """The newest reports of active sources, and any newer ones of removed sources: a removal never restores access."""
    return [
        report
        for report in reports
        if not any(clearly_newer(other, report) and (other.active or not report.active) for other in reports)
    ]
