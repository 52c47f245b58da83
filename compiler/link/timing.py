"""How a claim stands on a day, by its own dates."""

from collections.abc import Iterable
from datetime import date, timedelta

from schema.derived import Claim

COMING, AHEAD, ENDED = "coming", "still ahead", "ended"


def state(claim: Claim, day: date) -> str:
    """Empty if it simply holds."""
    if claim.starts and claim.starts > day:
        return COMING
    if claim.ends and claim.ends < day:
        return ENDED
    is_planned = claim.effective and claim.effective > (claim.said or date.min) and claim.effective != claim.starts
    return AHEAD if is_planned and claim.effective and claim.effective >= day else ""


def next_change(claims: Iterable[Claim], day: date) -> date | None:
    """The first day after this one on which any of them stands differently."""
    days: list[date] = []
    for claim in claims:
        lasts = (claim.ends, claim.effective if state(claim, day) == AHEAD else None)
        days += filter(None, [claim.starts, *(last + timedelta(days=1) for last in lasts if last and last < date.max)])
    return min((later for later in days if later > day), default=None)
