"""How long the permissions that were read from Slack or Drive stay valid without being read again."""

from dataclasses import dataclass
from datetime import UTC, datetime

from store.db import Connection
from store.db.queries import first, rows, run


@dataclass(frozen=True, kw_only=True)
class PermissionAge:
    source: int
    paused: bool
    restricted_until: datetime
    company_until: datetime  # for what all employees can read
    now: datetime

    @property
    def restricted_closed(self) -> bool:
        return self.restricted_until <= self.now

    @property
    def all_closed(self) -> bool:
        return self.company_until <= self.now

    @property
    def warning(self) -> str:
        """What has closed and what will, for a source that is not syncing."""
        restricted, company = (
            f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" for moment in (self.restricted_until, self.company_until)
        )
        remedy = "Resume it to open it again." if self.paused else "A sync that reads them all opens it again."
        if self.all_closed:
            return f"Its permissions are out of date, so all of its content has been closed since {company}. {remedy}"
        if self.restricted_closed:
            return (
                f"Its permissions are out of date, so its restricted content has been closed since {restricted}. "
                f"{remedy} Otherwise, what all employees can read closes too, at {company}."
            )
        return (
            f"Unless {'it is resumed' if self.paused else 'a sync reads its permissions'}, its restricted content "
            f"closes at {restricted}, and what all employees can read closes at {company}."
        )


def renew(db: Connection, source_id: int, *, restricted_until: datetime, company_until: datetime) -> None:
    """Moves the expiry times forward, after a sync has read all permissions."""
    run(db, "expiry.renew", source=source_id, restricted=restricted_until, company=max(restricted_until, company_until))


def of_source(db: Connection, source_id: int) -> PermissionAge | None:
    """None for a source that is not live, or has never been read."""
    row = first(db, "expiry.one", source=source_id)
    return PermissionAge(**row) if row else None


def at_risk(db: Connection) -> list[PermissionAge]:
    """The live sources that are paused, or whose permissions are out of date."""
    ages = (PermissionAge(**row) for row in rows(db, "expiry.all"))
    return [age for age in ages if age.paused or age.restricted_closed]
