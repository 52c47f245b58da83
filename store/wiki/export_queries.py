"""The queries that only exports need."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, texts, value
from store.wiki.extractions import PASSAGE


@dataclass(frozen=True, kw_only=True)
class ChatText:
    pieces: set[Evidence]  # without what reviewers have removed
    threaded: bool  # a thread with replies, as opposed to a run of messages in a channel


def count_readable(db: Connection, reader: Reader, items: Iterable[str]) -> int:
    """How many of these items still exist and are open to the reader."""
    return int(value(db, "export_queries.open_items", items=texts(items), **reader.parameters))


def chats_with_questions(db: Connection, reader: Reader, team: int | None) -> list[int]:
    """The units of chat that hold both a question and a claim, oldest first."""
    return column(db, "export_queries.conversations", team=team, **reader.parameters)


def chat_texts(db: Connection, reader: Reader, team: int | None, units: list[int]) -> dict[int, ChatText]:
    pieces: dict[int, set[Evidence]] = defaultdict(set)
    threaded: dict[int, bool] = {}
    for row in rows(db, "export_queries.chat_passages", units=units, team=team, **reader.parameters):
        pieces[row["unit_id"]].update(PASSAGE.validate_json(row["record"]).pieces)
        threaded[row["unit_id"]] = row["threaded"]
    return {unit: ChatText(pieces=pieces[unit], threaded=threaded[unit]) for unit in pieces}
