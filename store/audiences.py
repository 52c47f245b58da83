"""Writes who may read what. Reading it is the job of `access`."""

from collections import defaultdict
from dataclasses import dataclass

from schema.events import EMPLOYEES, Audience
from store.queries import Connection, rows, run, value
from store.statements import Stated, clearly_newer, deciding


@dataclass(frozen=True, kw_only=True)
class _Statement(Stated):
    audience: int
    source: int
    label: str
    principals: list[str]
    listed: bool  # in the source's last read


def state(db: Connection, audience: Audience, source_id: int, as_of: list[float]) -> int:
    """Record what one source says. It takes effect in `settle`."""
    said = {"key": audience.key, "label": audience.label, "principals": sorted(audience.principals)}
    return int(value(db, "audiences.state", source=source_id, as_of=as_of, **said))


def settle(db: Connection, source_id: int) -> None:
    """Work out the grants of every audience that this source bears on."""
    by_audience: dict[int, list[_Statement]] = defaultdict(list)
    by_source: dict[int, dict[int, _Statement]] = defaultdict(dict)
    for each in (_Statement(**row) for row in rows(db, "audiences.statements", source=source_id)):
        by_audience[each.audience].append(each)
        if each.listed:
            by_source[each.source][each.audience] = each
    for audience, statements in by_audience.items():
        decisive = deciding(statements)
        newest = max(decisive, key=lambda each: each.as_of)
        granted = set.intersection(*(set(each.principals) for each in decisive))
        # A public channel that a newer export of the workspace omits was made private, or deleted.
        omitted = not newest.listed or any(
            audience not in other and _supersedes(other, by_source[newest.source]) for other in by_source.values()
        )
        if omitted:
            granted.discard(EMPLOYEES)
        disputed = len({frozenset(each.principals) for each in decisive}) > 1
        doubt = "omitted" if omitted else "disputed" if disputed else None
        run(db, "audiences.grant", audience=audience, label=newest.label, doubt=doubt, principals=sorted(granted))


def set_source_readers(db: Connection, source_id: int, label: str, principals: frozenset[str]) -> None:
    state(db, Audience(key=_key(source_id), label=label, principals=principals), source_id, [0.0, 0.0])
    settle(db, source_id)


def of_source(db: Connection, source_id: int) -> int:
    return int(value(db, "audiences.find", key=_key(source_id)))


def source_readers(db: Connection, source_id: int) -> frozenset[str]:
    return frozenset(value(db, "audiences.stated", key=_key(source_id)) or ())


def _key(source_id: int) -> str:
    return f"source:{source_id}"


def _supersedes(one: dict[int, _Statement], other: dict[int, _Statement]) -> bool:
    common = next((audience for audience in other if audience in one), None)
    return common is not None and clearly_newer(one[common], other[common])
