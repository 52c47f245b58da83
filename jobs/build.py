"""The main job: sync every source, compile, commit and embed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compiler.derive import derive
from compiler.embed import embed
from compiler.model import steps
from compiler.publish import Published, publish
from connectors.files.folder import Folder
from connectors.slack.export import SlackExport
from jobs import registry
from jobs.estimate import Estimate, estimate
from jobs.status import Status, status
from models.gateway import Gateway
from schema.errors import SourceError
from schema.events import Connector, Event
from schema.progress import SILENT, Progress
from store import blobs, intake, sources
from store.database import Store
from store.intake import Changes
from store.queries import Connection, column, run
from store.sources import Source


@dataclass(frozen=True, kw_only=True)
class Report:
    changes: Changes
    wikis: list[Published]


def build(
    store: Store,
    actor: str,
    paths: Sequence[Path] = (),
    *,
    team: str | None = None,
    readers: frozenset[str] | None = None,
    never_send: bool | None = None,
    progress: Progress = SILENT,
) -> Report:
    """A source that cannot be read keeps what it had and records why; the others still build."""
    with store.building(progress) as db:
        changes = registry.register(db, store.settings.home, actor, paths, team, readers, never_send)
        active = sources.active(db)
        changes += _sync_all(db, store.settings.home, active, progress)
        # Files that leave a folder for a source of their own are gone from its pages, but not from its history.
        carved = {source.team for source in active if nested(source, (new for new in active if not new.synced_at))}
        wikis = compile_all(store, db, progress)
        wikis = [replace(each, narrowed=True) if each.team in carved and each.removed else each for each in wikis]
        return Report(changes=changes, wikis=wikis)


def rehearse(
    store: Store,
    paths: Sequence[Path] = (),
    *,
    team: str | None = None,
    readers: frozenset[str] | None = None,
    never_send: bool | None = None,
    progress: Progress = SILENT,
) -> tuple[Changes, Estimate, Status]:
    """Reads the sources as `build` would, up to the first model call, and then takes it all back."""
    home = store.settings.home
    with store.building(progress) as db:
        with db.transaction(force_rollback=True):
            changes = registry.register(db, home, "rehearsal", paths, team, readers, never_send)
            changes += _sync_all(db, home, sources.active(db), progress)
            derive(db, home, progress)
            outcome = changes, estimate(store, db, progress), status(store, db)
        with blobs.storing(db, home):  # which drops the originals that have no row
            return outcome


def compile_all(store: Store, db: Connection, progress: Progress = SILENT) -> list[Published]:
    settings = store.settings
    derive(db, settings.home, progress)
    gateway = Gateway(store, compiling=True, progress=progress) if settings.writer else None
    if gateway:
        steps.read_all(db, settings, gateway, progress)
        steps.link_all(db, settings, gateway, progress)
    fed = {source.team for source in sources.active(db)} | set(column(db, "answers.saving_teams"))
    wikis = [
        publish(db, settings, team, gateway, progress)
        for name, team in sources.teams(db).items()
        if name in fed or settings.wiki(name).exists()
    ]
    if gateway and gateway.halted:
        progress.announce(f"Warning: compiling with the model is paused, and its work stays pending. {gateway.halted}")
    embed(store, db, progress)
    return wikis


def nested(source: Source, others: Iterable[Source]) -> list[Path]:
    """The sources inside this one. They have readers of their own, so it must not read them too."""
    inside = (Path(other.location) for other in others if other.id != source.id)
    return [path for path in inside if path.is_relative_to(source.location)]


def _sync_all(db: Connection, home: Path, active: list[Source], progress: Progress) -> Changes:
    return sum((_sync(db, home, source, active, progress) for source in active), Changes())


def _sync(db: Connection, home: Path, source: Source, active: list[Source], progress: Progress) -> Changes:
    try:
        return intake.take(db, home, source, progress.track(_events(db, source, active), f"Reading {source.name}"))
    except SourceError as error:
        run(db, "sources.fail", id=source.id, error=str(error))
        return Changes()


def _events(db: Connection, source: Source, active: list[Source]) -> Iterator[Event]:
    location, inside = Path(source.location), nested(source, active)
    # Renamed, it would be read as part of this source, by this source's readers.
    if lost := next((path for path in inside if location.exists() and not path.exists()), None):
        raise SourceError(
            f"{lost} has readers of its own and is missing, so the folder around it was not read. Restore it, or "
            "build its new path with those readers and then drop the old one with `bible source remove`."
        )
    connector: Connector = Folder(location, without=inside) if source.kind == "folder" else SlackExport(location)
    return connector.read(known=intake.stamps(db, source), cursor=source.cursor)
