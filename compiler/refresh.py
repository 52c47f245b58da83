"""Writes and stores again the pages of a team's repo that a change can reach, and no others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations

import psycopg

from compiler import article, git, merges, prose, reconcile
from compiler.catalog import Catalog
from compiler.model import write
from compiler.pages import Head, Page
from compiler.prose import Block
from compiler.render import redirect, render
from compiler.words import shorten
from models.gateway import Gateway
from schema.derived import OVERVIEW_KEY, Prose
from schema.errors import ModelError, ReplyError
from schema.progress import Progress, Stream
from schema.settings import Settings
from store import access, renditions
from store.derived import PROSE, to_json, unit_key
from store.queries import Connection, column, rows, run, table, texts, value
from store.sources import Team
from store.wiki import View

# Up to this many statements that open alike, writing their pages again is quicker than telling whether one changed.
FEW_ECHOES = 5


@dataclass(frozen=True, kw_only=True)
class _Draft:
    page: Page
    stored: list[Prose] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # all that may have prose
    unwritten: list[Block] = field(default_factory=list)
    unsent: bool = False  # it has other blocks too, which may not go to the model
    renditions: Mapping[int, frozenset[int]] = field(default_factory=dict)


def refresh(db: Connection, settings: Settings, team: Team, gateway: Gateway | None, progress: Progress) -> None:
    view = View(db=db, reader=access.whole_team(db, team.id, team.members), team=team.id)
    catalog = Catalog(view)
    schema = catalog.conventions
    style = write.style(gateway, schema) if gateway else None
    stale = value(db, "repo.take_stale", team=team.id)
    keys = {
        *column(db, "repo.unsettled", team=team.id, style=style),
        *(_reached(db, team, catalog, stale) if stale else ()),
    }
    if not keys:
        return
    run(db, "repo.drop_pages", team=team.id, keys=[*keys])
    outbound = replace(view, reader=replace(view.reader, outbound=access.outbound(db, settings)))

    def drafts() -> Iterator[_Draft]:
        heads = catalog.named(keys)
        for head in progress.track(Stream(catalog.prepared(heads), len(heads)), f"Writing {team.name}"):
            try:
                yield _draft(catalog, outbound, head, style)
            except psycopg.Error:
                raise
            except Exception as error:  # a fault on one page must not keep another's retracted text in git
                run(db, "repo.keep_stale", team=team.id, key=head.key)
                progress.announce(
                    f"Warning: the page {head.slug} is left out ({type(error).__name__}); please report this."
                )

    def written(draft: _Draft) -> write.Written:
        if not gateway or not draft.unwritten:
            return write.Written(prose=[])
        return write.write(gateway, schema, draft.page.head, draft.unwritten, draft.renditions)

    kept: list[tuple[str, Prose]] = []
    failures: set[str] = set()
    for draft, outcome in gateway.each(written, drafts()) if gateway else ((each, written(each)) for each in drafts()):
        assert not isinstance(outcome, ModelError), "writing returns its failure"
        kept += [(draft.page.head.key, each) for each in _store(catalog, team, draft, outcome.prose, style)]
        if isinstance(outcome.failure, ReplyError):
            failures.add(str(outcome.failure))
    records = [to_json(PROSE, each) for _, each in kept]
    run(db, "readings.set_prose", team=team.id, keys=[*keys], pages=[key for key, _ in kept], records=records)
    for failure in sorted(failures)[:3]:
        progress.announce(f"Warning: some prose was not written, so its claims stand as they are. {failure}")


def _reached(db: Connection, team: Team, catalog: Catalog, stale: list[str]) -> set[str]:
    heads, stored = catalog.reached(stale), rows(db, "repo.reached_by", team=team.id, keys=texts(stale))
    # When a model's pages join or part, so do the pages under their other names.
    others = {key for head in heads if head.entities for key in head.keys}
    others |= {key for row in stored if row["article"] for key in row["keys"]}
    heads, stored = (
        heads + catalog.reached(others),
        stored + rows(db, "repo.reached_by", team=team.id, keys=texts(others)),
    )
    keys = {OVERVIEW_KEY, *(head.key for head in heads), *(row["key"] for row in stored)}
    keys = merges.partners(catalog.rules.merges, keys)
    # A page that came, went or was renamed also changes the pages that link to it,
    # and a statement changes the pages that it repeats or disputes.
    before = {(r["slug"], r["title"], frozenset(r["keys"])) for r in rows(db, "repo.named", team=team.id, keys=[*keys])}
    after = {(head.slug, head.title, head.keys) for head in catalog.named(keys)}
    moved = {key for _, _, reaching in before ^ after for key in reaching}
    echoes = set(filter(reconcile.is_echo, stale))
    if muted := column(db, "repo.muted", team=team.id, keys=texts(echoes), few=FEW_ECHOES):
        keys.update(column(db, "repo.disputing_the_past", team=team.id))
    keys.update(column(db, "repo.consulting", team=team.id, keys=texts(moved | echoes.difference(muted))))
    return keys.union(column(db, "repo.consulting_articles", team=team.id, keys=texts([*stale, *others])))


def _draft(catalog: Catalog, outbound: View, head: Head, style: str | None) -> _Draft:
    page = article.page(catalog, head)
    if not page.outline or not head.entities:
        return _Draft(page=page)
    stored = [each for each in catalog.view.prose(head.key) if each.title == prose.title(head)]
    every, namer = list(prose.blocks(page.outline, prose.title(head))), head.entities[0].at[0]
    sendable = outbound.readable_among({namer, *(each.at[0] for block in every for each in block.statements)})
    blocks = [block for block in every if sendable >= {namer, *(each.at[0] for each in block.statements)}]
    # With no model set, prose in any style will do.
    done = {(each.heading, each.claims) for each in stored if style in (None, each.style)}
    unwritten = [block for block in blocks if (block.heading, block.claims) not in done]
    made = renditions.of_units(catalog.view.db, sendable) if unwritten else {}
    unsent = len(blocks) < len(every)
    return _Draft(page=page, stored=stored, blocks=blocks, unwritten=unwritten, unsent=unsent, renditions=made)


def _store(catalog: Catalog, team: Team, draft: _Draft, fresh: list[Prose], style: str | None) -> list[Prose]:
    """Returns the prose that the page goes on needing."""
    page, head = draft.page, draft.page.head
    known = {(each.heading, each.claims): each for each in [*draft.stored, *fresh]}
    current = [known[key] for block in draft.blocks if (key := (block.heading, block.claims)) in known]
    # Earlier prose only bridges a gap. Kept any longer, it would make a page depend on when it was compiled.
    usable = known.values() if draft.unsent or len(current) < len(draft.blocks) else current
    used = prose.attach(page.outline, head, sorted(usable, key=lambda p: to_json(PROSE, p))) if page.outline else []
    complete = len(fresh) == len(draft.unwritten)
    db, named = catalog.view.db, {"team": team.id, "key": head.key, "title": head.title}
    stored = run(
        db,
        "repo.add_page",
        slug=head.slug,
        type=head.type,
        summary=one_line(page),
        keys=texts(sorted(head.keys)),
        consulted=texts(sorted([*page.targets, *map(unit_key, page.units)])),
        article=page.outline is not None,
        prose_size=sum(map(write.size, draft.blocks if complete else draft.unwritten)),
        style=(style or next((each.style for each in current), None)) if complete else None,
        **named,
        **_file(render(catalog, page).markdown),
    )
    for slug in head.redirects:
        run(db, "repo.add_redirect", slug=slug, **named, **_file(redirect(head)))
    pairs = (pair for sides in page.conflicts() for pair in permutations((each.evidence for each in sides), 2))
    disputes = [{"id": a.rendition, "start": a.start, "length": len(a.quote), "rival": b.rendition} for a, b in pairs]
    if stored and disputes:
        run(db, "review.add_disputes", team=team.id, slug=head.slug, rows=table(disputes))
    return list(dict.fromkeys([*used, *current]))


def _file(markdown: str) -> dict[str, str]:
    return {"markdown": markdown, "git_hash": git.blob_hash(markdown)}


def one_line(page: Page) -> str:
    first = next(iter(page.statements()), None)
    if first is None:
        return (
            shorten(page.head.saved.question, 160)
            if page.head.saved
            else "The team's main pages." * bool(page.directory)
        )
    claim, summary = first.claim, page.outline and page.outline.summary
    text = summary.sentences[0].text if summary else " ".join(claim.text.split())
    line = shorten(text, 160) + ("…" if len(text) > 160 else "")
    source = claim.evidence.source
    quoted = source.kind == "message" and (page.summary or not page.outline)
    return f"“{line}” ({source.author or source.title}, {source.dated})" if quoted else line
