"""Stores one vector for each passage text and embedder, and lists the texts that lack one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pgvector import HalfVector

from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import column, rows, run, value
from store.search import vector_index


@dataclass(frozen=True, kw_only=True)
class EmbeddingScope:
    """Which embedder each text is for: the remote one, if one is set and the text may be sent, or else the local."""

    local: str
    remote: str | None
    outbound: Outbound

    @property
    def parameters(self) -> dict[str, Any]:
        """For the statements that include `embeddings.wanted`."""
        return {"local": self.local, "remote": self.remote, **self.outbound.parameters}


class TextChange(NamedTuple):
    """A passage text that was added or removed."""

    id: int
    digest: bytes
    text: str | None  # None if no passage has it now
    embedded: bool


def waiting(db: Connection, scope: EmbeddingScope, model: str) -> list[bytes]:
    """The digests of the texts that are for this embedder and have no vector from it."""
    return column(db, "embeddings.waiting_for_model", model=model, **scope.parameters)


def texts(db: Connection, digests: Sequence[bytes]) -> dict[bytes, str]:
    return {row["digest"]: row["text"] for row in rows(db, "embeddings.texts", digests=list(digests))}


def add(db: Connection, model: str, vectors: Mapping[bytes, list[float]]) -> None:
    """Stores vectors by the digests of their texts."""
    run(db, "embeddings.add", model=model, digests=list(vectors), vectors=[*map(HalfVector, vectors.values())])


def track_changes(db: Connection, model: str) -> int:
    """Makes the list of changed texts complete for this embedder, and returns its length."""
    run(db, "embeddings.track_changes", model=model)
    return int(value(db, "embeddings.count_changes"))


def stop_tracking_changes(db: Connection) -> None:
    run(db, "embeddings.stop_tracking_changes")


def changes(db: Connection, model: str, limit: int, after: int = 0) -> list[TextChange]:
    return [TextChange(**row) for row in rows(db, "embeddings.changes", model=model, limit=limit, after=after)]


def clear_changes(db: Connection, done: Sequence[TextChange]) -> None:
    run(db, "embeddings.clear_changes", ids=[change.id for change in done], digests=[change.digest for change in done])


def drop_unused(db: Connection) -> None:
    """Drops the vectors of the texts that are listed as removed."""
    run(db, "embeddings.drop_unused")


def drop_unused_among(db: Connection, digests: Sequence[bytes]) -> None:
    run(db, "embeddings.drop_unused_among", digests=list(digests))


def drop_all_unused(db: Connection) -> None:
    """Drops every vector whose text is gone. Unlike `drop_unused`, it reads the whole table."""
    run(db, "embeddings.sweep")


def drop_replaced(db: Connection, scope: EmbeddingScope) -> None:
    """Drops the vectors whose texts are now for another embedder."""
    run(db, "embeddings.drop_replaced", **scope.parameters)


def drop_resized(db: Connection, model: str, dimensions: int) -> None:
    """Drops the embedder's vectors that are not of this size."""
    run(db, "embeddings.drop_resized", model=model, dimensions=dimensions)


def drop_one_resized(db: Connection, model: str, dimensions: int) -> bool:
    """Drops one of the embedder's vectors if they are not of this size, and returns whether it did."""
    # Look first, since even a delete of nothing would wait for an index that is being built.
    if vector_index.stored_size(db, model) in (None, dimensions):
        return False
    return bool(run(db, "embeddings.drop_one_resized", model=model, dimensions=dimensions))
