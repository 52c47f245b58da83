"""The main job: sync every source, compile, commit and embed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compiler import index
from compiler.derive import derive
from compiler.publish import Published, publish
from connectors.files.folder import Folder
from connectors.slack.export import SlackExport
from jobs import registry
from schema.errors import SourceError
from schema.events import Connector, Event
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store import intake, sources
from store.database import Store
from store.intake import Changes
from store.queries import Connection, run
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
    progress: Progress = SILENT,
) -> Report:
    """A source that cannot be read keeps what it had and records why; the others still build."""
    with store.building(progress) as db:
        changes = registry.register(db, store.settings.home, actor, paths, team, readers)
        active = sources.active(db)
        for source in active:
            changes += _sync(db, store.settings.home, source, active, progress)
        # Files that leave a folder for a source of their own are gone from its pages, but not from its history.
        carved = {source.team for source in active if nested(source, (new for new in active if not new.synced_at))}
        wikis = compile_all(db, store.settings, progress)
        wikis = [replace(each, narrowed=True) if each.team in carved and each.removed else each for each in wikis]
        return Report(changes=changes, wikis=wikis)


def compile_all(db: Connection, settings: Settings, progress: Progress = SILENT) -> list[Published]:
    derive(db, settings.home, progress)
    fed = {source.team for source in sources.active(db)}
    wikis = [
        publish(db, team, settings.wiki(name), progress)
        for name, team in sources.teams(db).items()
        if name in fed or settings.wiki(name).exists()
    ]
    index.embed(db, progress)
    return wikis


def nested(source: Source, others: Iterable[Source]) -> list[Path]:
    """The sources inside this one. They have readers of their own, so it must not read them too."""
    inside = (Path(other.location) for other in others if other.id != source.id)
    return [path for path in inside if path.is_relative_to(source.location)]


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
