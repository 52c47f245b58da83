"""The state that one Drive sync stores for the next."""

import base64
import hashlib

from pydantic import BaseModel, ConfigDict, ValidationError

MAX_RETRIES = 200
MAX_MARKS = 20_000


class DriveCursor(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    selection: str  # a digest of the account and the options
    behind: bool = False  # the logs cannot bring the store up to date, so the next read is full
    logs: dict[str, dict[str, str]] = {}  # user -> shared drive, or "" for the user's own -> token
    drives: dict[str, str] = {}  # the selected shared drives' names, by id
    # The restrictions of each shared drive that has a log, since none of its files changes with them. None: not known.
    restrictions: dict[str, str] | None = None
    folders: dict[str, str] = {}  # the chosen folders' ids by choice; empty where one is lost
    targets: tuple[str, ...] = ()  # hashes of user and id, for what shortcuts lead to
    # Hashes of the folders and shortcuts on which items depend, since a removal does not say what was removed.
    marks: tuple[str, ...] | None = ()  # None: too many, so any id may be one
    retry_files: tuple[str, ...] = ()
    retry_groups: tuple[str, ...] = ()

    @classmethod
    def load(cls, stored: str, *, selection: str) -> "DriveCursor | None":
        try:
            cursor = cls.model_validate_json(stored)
        except ValidationError:
            return None
        return cursor if cursor.selection == selection else None

    def dump(self, **changes: object) -> str:
        return self.model_copy(update=changes).model_dump_json()


def mark(*ids: str) -> str:
    """A hash of ids. It keeps the cursor small, and is long enough not to collide."""
    return base64.b64encode(hashlib.sha256(" ".join(ids).encode(errors="replace")).digest()[:9]).decode()


def bounded(marks: set[str]) -> tuple[str, ...] | None:
    return tuple(sorted(marks)) if len(marks) <= MAX_MARKS else None
