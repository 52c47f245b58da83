"""The HNSW index of each embedder that has many vectors."""

import hashlib

from psycopg.sql import SQL, Composable, Composed, Identifier, Literal

from store.db import Connection
from store.db.queries import run, sql, value

# Fewer vectors than MIN_INDEXED are compared one by one. pgvector cannot index more than MAX_DIMENSIONS.
MIN_INDEXED, MAX_DIMENSIONS = 20_000, 4000


def sized(query: str, size: int, **parts: Composable) -> Composed:
    """Fills the vector size into a statement, since a type's size cannot be a parameter."""
    return SQL(sql(query)).format(size=Literal(size), **parts)


def is_indexed(db: Connection, model: str, size: int) -> bool:
    return bool(value(db, "vector_index.is_indexed", name=_name(model, size)))


def stored_size(db: Connection, model: str) -> int | None:
    """The dimensions of this embedder's stored vectors, if it has any."""
    size: int | None = value(db, "vector_index.size", model=model)
    return size


def keep_indexed(db: Connection, model: str) -> None:
    """Builds the index once there are enough vectors. That is several times quicker than adding them to one."""
    size = stored_size(db, model)
    if size is None or size > MAX_DIMENSIONS or is_indexed(db, model, size):
        return
    if value(db, "vector_index.has", model=model, count=MIN_INDEXED):
        name = Identifier(_name(model, size))
        with db.transaction():
            run(db, "vector_index.make_room")
            db.execute(sized("vector_index.index", size, name=name, model=Literal(model)))
        run(db, "vector_index.analyze")


def _name(model: str, size: int) -> str:
    return f"embeddings_{hashlib.sha256(model.encode()).hexdigest()[:16]}_{size}"
