"""A checkpoint is a signed record of where both hash chains end. Kept elsewhere, it exposes a cut or forged chain."""

from collections.abc import Iterator
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature

from schema.api.audit import Checkpoint, Tip
from schema.settings import Settings
from store.audit import audit_log, hash_chain
from store.db import Connection, encryption
from store.db.queries import first, rows


def make(db: Connection, settings: Settings, actor: str) -> Checkpoint:
    key = encryption.signing_key(settings, create=True)
    with db.transaction():
        audit_log.record(db, actor, "audit.checkpoint")
        revisions, log = _tip(db, "checkpoints.last_revision"), _tip(db, "audit_log.last_audit")
    at = datetime.now(UTC).replace(microsecond=0)
    return Checkpoint(
        at=at,
        revisions=revisions,
        audit=log,
        public_key=key.public_key().public_bytes_raw().hex(),
        signature=key.sign(_message(at, revisions, log)).hex(),
    )


def damage(db: Connection, settings: Settings, checkpoint: Checkpoint) -> Iterator[str]:
    """Compares the chains with a checkpoint. Its hashes cover earlier entries only if the chains are checked too."""
    if fault := _signature_fault(settings, checkpoint):
        yield fault
        return
    (found,) = rows(
        db, "checkpoints.hashes_at", revisions=checkpoint.revisions.position, audit=checkpoint.audit.position
    )
    for name, tip, stored in (
        ("revision", checkpoint.revisions, found["revisions"]),
        ("audit entry", checkpoint.audit, found["audit"]),
    ):
        if tip.position and stored is None:
            yield f"{name} {tip.position}, which the checkpoint names, is gone: the chain's end was cut off"
        elif tip.position and stored.hex() != tip.hash:
            yield f"{name} {tip.position} is not the one that the checkpoint names: the chain was rewritten"


def _signature_fault(settings: Settings, checkpoint: Checkpoint) -> str | None:
    try:
        # Never the key that the checkpoint carries: anyone can sign with a key of their own.
        key = encryption.signing_key(settings, create=False).public_key()
    except FileNotFoundError:
        return f"the checkpoint cannot be checked without BIBLE_SECRET_KEY or the home's {encryption.KEY_FILE}"
    if key.public_bytes_raw().hex() != checkpoint.public_key:
        return "the checkpoint was signed with another key than this installation's"
    try:
        key.verify(bytes.fromhex(checkpoint.signature), _message(checkpoint.at, checkpoint.revisions, checkpoint.audit))
    except InvalidSignature:
        return "the checkpoint was changed after it was signed"
    return None


def _tip(db: Connection, query: str) -> Tip:
    last = first(db, query) or {"id": 0, "hash": hash_chain.GENESIS}
    return Tip(position=last["id"], hash=last["hash"].hex())


def _message(at: datetime, revisions: Tip, log: Tip) -> bytes:
    """The bytes that are signed. Checkpoints are kept for years, so this must never change."""
    moment = at.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return f"bible-checkpoint-1 {moment} {revisions.position} {revisions.hash} {log.position} {log.hash}".encode()
