"""Has the model write the prose that stored pages lack. No transaction or build lock is held during a call."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from compiler.llm import write_prose
from compiler.pages.page_structure import PageMeta
from compiler.pages.prose import ProseBlock, title
from compiler.publish import update_pages
from compiler.refresh_pages import draft_page, team_views
from inference.llm.gateway import Gateway
from schema.conventions import Conventions
from schema.derived import Prose
from schema.errors import ModelError, ReplyError
from schema.logs import Loggable
from schema.progress import Progress, Stream
from schema.settings import Settings
from store.db import Connection, DatabaseError, session
from store.db.database import BUILD, WAITING_FOR_BUILD, advisory_lock
from store.raw import parsed
from store.sources.sources import Team, teams_with_wikis
from store.wiki import conventions, prose
from store.wiki.extractions import PROSE

# Pages that are drafted from one snapshot. Few, so that what is sent is seldom out of date.
PAGES_AT_ONCE = 16


@dataclass(frozen=True, kw_only=True)
class _Unwritten:
    meta: PageMeta
    blocks: list[ProseBlock]
    parsed_texts: Mapping[int, frozenset[int]]  # by unit

    @property
    def all_parsed_texts(self) -> set[int]:
        return {parsed_text for parsed_texts in self.parsed_texts.values() for parsed_text in parsed_texts}


def write_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    for team in teams_with_wikis(db):
        if gateway.halted:
            return
        with advisory_lock(db, BUILD, progress, WAITING_FOR_BUILD):
            update_pages(db, settings, team, progress)
        _write_team(db, settings, team, gateway, progress)


def _write_team(db: Connection, settings: Settings, team: Team, gateway: Gateway, progress: Progress) -> None:
    schema = conventions.current(db, team.id)
    style = write_prose.style(gateway, schema)
    keys = prose.wanted(db, team.id, style)

    def pages() -> Iterator[_Unwritten]:
        for start in range(0, len(keys), PAGES_AT_ONCE):
            if not gateway.halted:
                yield from _unwritten(db, settings, team, keys[start : start + PAGES_AT_ONCE], style)

    failures: dict[str, ReplyError] = {}
    tracked = progress.track(Stream(pages(), len(keys)), f"Writing prose for {team.name}")
    for page, outcome in gateway.each(partial(_write_page, gateway, schema), tracked):
        assert not isinstance(outcome, ModelError), "writing returns its failure"
        if outcome.prose or not outcome.failure:
            prose.add(db, team.id, page.meta.key, outcome.prose, page.all_parsed_texts)
        if isinstance(outcome.failure, ReplyError):
            failures[str(outcome.failure)] = outcome.failure
    for _, failure in sorted(failures.items())[:3]:
        progress.announce(Loggable("Warning: some prose was not written, so its claims stand as they are. %s", failure))


def _write_page(gateway: Gateway, schema: Conventions, page: _Unwritten) -> write_prose.Written:
    """An edited file's page loses its prose until the file is read again. Unchanged blocks get theirs back for free."""
    prompt, style = write_prose.instructions(schema), write_prose.style(gateway, schema)

    def name(block: ProseBlock | Prose) -> str:
        return json.dumps([style, title(page.meta), block.heading, block.claims])

    recalled = {name(block): gateway.recall(prompt, name(block)) for block in page.blocks}
    new = [block for block in page.blocks if not recalled[name(block)]]
    written = write_prose.write(gateway, schema, page.meta, new, page.parsed_texts)
    every = [*(PROSE.validate_python(record) for record in recalled.values() if record), *written.prose]
    for block in every:
        gateway.remember(prompt, name(block), PROSE.dump_python(block, mode="json"), page.all_parsed_texts)
    return replace(written, prose=every)


def _unwritten(db: Connection, settings: Settings, team: Team, keys: list[str], style: str) -> list[_Unwritten]:
    found = []
    with db.transaction():
        session.read_snapshot(db)
        catalog, outbound = team_views(db, settings, team)
        for meta in catalog.prefetching(catalog.named(keys)):
            try:
                draft = draft_page(catalog, outbound, meta)
            except DatabaseError:
                raise
            except Exception:  # updating the pages has reported this fault, and it must not hold back the others
                continue
            blocks = draft.unwritten(style)
            units = {statement.at[0] for block in blocks for statement in block.statements}
            made = parsed.of_units(db, {draft.page.meta.entities[0].at[0], *units}) if blocks else {}
            found.append(_Unwritten(meta=draft.page.meta, blocks=blocks, parsed_texts=made))
    return found
