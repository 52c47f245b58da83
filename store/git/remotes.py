"""The git remote that an admin has confirmed for a team, and how far it has been pushed."""

from dataclasses import dataclass, field
from datetime import datetime

from store.db import Connection
from store.db.queries import first, rows, run


@dataclass(frozen=True, kw_only=True)
class Remote:
    url: str
    secret: bytes | None = field(repr=False)
    pushed: str
    rewritten: str | None
    attempted: list[str]
    pushed_at: datetime | None  # None: `pushed` is not ours, but what the admin agreed to replace
    error: str | None


@dataclass(frozen=True, kw_only=True)
class RepoStatus:
    """What the database knows of a team's repo."""

    committed: str | None
    rewritten: str
    remote: Remote | None

    @property
    def kept(self) -> Remote | None:
        """The remote, if it holds history that the repo must go on from."""
        own = self.remote and self.remote.pushed_at and self.remote.rewritten == self.rewritten
        return self.remote if own else None

    @property
    def remote_holds_erased(self) -> bool:
        """Whether its last push was before the last rewrite."""
        return bool(self.remote and self.remote.pushed_at) and not self.kept


def standing(db: Connection, team: int) -> RepoStatus:
    remote = first(db, "remotes.of_team", team=team)
    (row,) = rows(db, "remotes.standing", team=team)
    return RepoStatus(**row, remote=Remote(**remote) if remote else None)


def note_commit(db: Connection, team: int, commit: str) -> None:
    """That commit holds all the team's stored pages."""
    run(db, "remotes.note_commit", team=team, commit=commit)
