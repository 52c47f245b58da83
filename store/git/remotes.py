"""The git remote that an admin has confirmed for a team, and how far it has been pushed."""

from dataclasses import dataclass, field
from datetime import datetime

from store.db import Connection
from store.db.queries import column, first, rows, run, value


@dataclass(frozen=True, kw_only=True)
class Remote:
    url: str
    secret: bytes | None = field(repr=False)
    pushed: str
    rewritten: str | None
    attempted: list[str]
    pushed_at: datetime | None  # None until our first push: `pushed` is then the commit that we may overwrite
    error: str | None


@dataclass(frozen=True, kw_only=True)
class RepoStatus:
    """What the database knows of a team's repo."""

    committed: str | None
    rewritten: str
    remote: Remote | None

    @property
    def kept(self) -> Remote | None:
        """The remote, if it holds our current history, which a new copy of the repo must continue."""
        own = self.remote and self.remote.pushed_at and self.remote.rewritten == self.rewritten
        return self.remote if own else None

    @property
    def remote_holds_erased(self) -> bool:
        """Whether the remote was last pushed before the history was rewritten."""
        return bool(self.remote and self.remote.pushed_at) and not self.kept


@dataclass(frozen=True, kw_only=True)
class TeamRemote:
    team_id: int
    team: str
    url: str
    error: str | None  # of the last push


def repo_status(db: Connection, team: int) -> RepoStatus:
    remote = first(db, "remotes.of_team", team=team)
    (row,) = rows(db, "remotes.standing", team=team)
    return RepoStatus(**row, remote=Remote(**remote) if remote else None)


def record_commit(db: Connection, team: int, commit: str) -> None:
    """Records that this commit holds all of the team's stored pages."""
    run(db, "remotes.note_commit", team=team, commit=commit)


def rewritten_teams(db: Connection) -> list[str]:
    """The names of the teams whose git history has ever been rewritten."""
    return column(db, "remotes.rewritten")


def all_remotes(db: Connection) -> list[TeamRemote]:
    return [TeamRemote(**row) for row in rows(db, "remotes.all")]


def other_team_using(db: Connection, url: str, team: int) -> str | None:
    name: str | None = value(db, "remotes.other_team", url=url, team=team)
    return name


def save(db: Connection, team: int, url: str, secret: bytes | None, tip: str, *, replace: bool) -> None:
    """`tip` is the commit that the remote holds now. With `replace`, the next push may overwrite it."""
    run(db, "remotes.set", team=team, url=url, secret=secret, tip=tip, replace=replace)


def remove(db: Connection, team: int) -> bool:
    """Returns whether the team had a remote."""
    return bool(run(db, "remotes.remove", team=team))


def teams_to_push(db: Connection, retry_seconds: int) -> list[str]:
    """The names of the teams whose remote is behind. One that failed is left out for `retry_seconds`."""
    return column(db, "remotes.due", retry_seconds=retry_seconds)


def record_attempt(db: Connection, team: int, commits: list[str]) -> None:
    """Records the commits that the remote may be left at if the push is interrupted."""
    run(db, "remotes.attempt", team=team, commits=commits)


def record_success(db: Connection, team: int, commit: str, rewritten: str) -> None:
    run(db, "remotes.succeed", team=team, commit=commit, rewritten=rewritten)


def record_failure(db: Connection, team: int, error: str) -> None:
    run(db, "remotes.fail", team=team, error=error)
