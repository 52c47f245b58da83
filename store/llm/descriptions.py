"""Stores a model's descriptions of pictures, and tracks which documents still need them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from schema.derived import Claim, Evidence
from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import column, first, rows, run, table
from store.wiki import extractions
from store.wiki.extractions import CLAIM, ClaimLabel, PassageRows


@dataclass(frozen=True, kw_only=True)
class SendableDocument:
    blob: bytes
    cuts: list[tuple[int, int]]


@dataclass(frozen=True, kw_only=True)
class SendableFile:
    item_id: int
    blob: bytes
    parsed_text: int


@dataclass(frozen=True, kw_only=True)
class PictureCheck:
    """See the table `picture_checks`."""

    fingerprint: str
    items: list[int]  # the document's comes first
    files: list[int]
    paths: list[str]
    has_withheld: bool
    has_failed: bool


def due(db: Connection, outbound: Outbound, fingerprint: str) -> list[int]:
    """The units whose pictures may be sent, and have not been gone through under this fingerprint."""
    return column(db, "descriptions.due", fingerprint=fingerprint, **outbound.parameters)


def pass_over_plain(db: Connection, outbound: Outbound, fingerprint: str) -> None:
    """Marks the documents without pictures, so that `due` need not open them again."""
    run(db, "descriptions.pass_over_plain", fingerprint=fingerprint, **outbound.parameters)


def sendable_document(db: Connection, outbound: Outbound, unit: int) -> SendableDocument | None:
    """None unless the unit is current, may be sent, and may be copied."""
    row = first(db, "descriptions.document", unit=unit, **outbound.parameters)
    return SendableDocument(blob=row["blob"], cuts=[tuple(cut) for cut in row["cuts"]]) if row else None


def sendable_files(db: Connection, unit: int, paths: Collection[str]) -> dict[str, SendableFile]:
    """The picture files at these paths beside a document that may go wherever it does."""
    found = rows(db, "descriptions.files", unit=unit, paths=list(paths)) if paths else []
    return {row.pop("path"): SendableFile(**row) for row in found}


def drop(db: Connection, units: Collection[int]) -> None:
    run(db, "descriptions.drop", units=list(units))


def drop_unsendable(db: Connection) -> None:
    """Drops descriptions whose picture file may no longer be sent, or whose document may no longer be copied."""
    run(db, "descriptions.drop_unsendable")


def add(db: Connection, unit: int, claims: Sequence[tuple[Claim, ClaimLabel]], passages: PassageRows) -> None:
    """Apply the unit's reviews in the same transaction."""
    made = (
        {"position": at, "record": extractions.to_json(CLAIM, claim), **asdict(label)}
        for at, (claim, label) in enumerate(claims)
    )
    run(db, "descriptions.add_claims", unit=unit, rows=table(made))
    extractions.add_passages(db, {unit: passages})


def set_checked(db: Connection, unit: int, check: PictureCheck) -> None:
    run(db, "descriptions.set_checked", unit=unit, **asdict(check))


def at(db: Connection, unit: int, start: int) -> Evidence | None:
    """The description that holds this offset, with an empty quote if it is cut. Check access to the unit first."""
    if (row := first(db, "descriptions.at", unit=unit, start=start)) is None:
        return None
    whole = CLAIM.validate_json(row["record"]).evidence
    return replace(whole, quote="") if row["is_cut"] else whole


def all_stored(db: Connection) -> Iterator[tuple[int, Claim]]:
    return ((row["unit_id"], CLAIM.validate_json(row["record"])) for row in rows(db, "descriptions.all"))


def damaged(db: Connection) -> list[str]:
    """The paths of the documents whose descriptions `bible verify` must report."""
    return column(db, "descriptions.damaged")
