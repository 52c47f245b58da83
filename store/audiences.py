"""Writes who may read what. Reading it is the job of `access`."""

from schema.events import Audience
from store.queries import Connection, column, run, value


def state(db: Connection, audience: Audience, source_id: int, as_of: list[float]) -> int:
    """Replace an audience's grants, unless a newer source has spoken for it."""
    stated = {"key": audience.key, "label": audience.label, "source": source_id, "as_of": as_of}
    audience_id: int | None = value(db, "access.state_audience", **stated)
    if audience_id is None:
        return int(value(db, "access.audience", key=audience.key))
    run(db, "access.replace_grants", audience=audience_id, principals=sorted(audience.principals))
    return audience_id


def set_source_readers(db: Connection, source_id: int, label: str, principals: frozenset[str]) -> None:
    state(db, Audience(key=f"source:{source_id}", label=label, principals=principals), source_id, [0.0, 0.0])


def of_source(db: Connection, source_id: int) -> int:
    return int(value(db, "access.audience", key=f"source:{source_id}"))


def source_readers(db: Connection, source_id: int) -> frozenset[str]:
    return frozenset(column(db, "access.grants", key=f"source:{source_id}"))
