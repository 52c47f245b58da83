"""Everything that one reader can ask for. The API and the command line both go through it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from answers import changes, feedback, trail, turns
from answers.ask import ask
from answers.inquiry import Inquiry
from answers.rankers import Models
from answers.search import RESULT_LENGTH
from answers.shelf import Shelf
from compiler import article
from compiler.catalog import Catalog
from compiler.confirmation import Confirmation
from compiler.pages import Head, Page
from compiler.phrases import mentions
from compiler.render import render
from compiler.words import key_of
from schema import replies
from schema.derived import Evidence
from schema.errors import ForbiddenError, NotFoundError
from schema.events import CORRECTION, SLACK_MESSAGE
from schema.progress import SILENT, Progress
from store import access, audit_texts, blobs, downloads
from store.audit_texts import Read
from store.database import Store
from store.derived import REJECT
from store.queries import Connection, first, rows, run
from store.wiki import View

MOST_PAGES = 5
NO_DOWNLOAD = "Downloading and copying this file are restricted, so it is not available here. Open it in Drive:"
Event = replies.Step | replies.Text | replies.Answer


@dataclass(frozen=True, kw_only=True)
class Original:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Desk:
    """Each method takes a connection only for as long as it reads."""

    store: Store
    reader: access.Reader
    load_models: Callable[[], Models]
    progress: Progress = SILENT
    stand_in: str | None = None  # who really reads, when the server's shell acts as the reader
    notes_gaps: bool = True  # the bot may try twice, and notes the outcome itself

    def teams(self) -> replies.Teams:
        return replies.Teams(teams=[replies.Team(name=name) for name in self._teams])

    def ask(self, asked: replies.Question) -> replies.Answer:
        return next(each for each in self.answering(asked) if isinstance(each, replies.Answer))

    def answering(self, asked: replies.Question) -> Iterator[Event]:
        """A bad request raises at once, before any event."""
        reader, team = replace(self.reader, as_of=asked.as_of), self.team_id(asked.team) if asked.team else None
        earlier = None if asked.follows is None else self._earlier(reader, asked.follows)
        inquiry = Inquiry(
            store=self.store,
            models=self.load_models(),
            reader=reader,
            team=team,
            question=asked.question,
            in_full=turns.in_full(asked.question, earlier),
            query=turns.query(asked.question, earlier),
            history=earlier.history if earlier else (),
            earlier=frozenset(earlier.renditions if earlier else ()),
            quoted=(*earlier.earlier, *earlier.citations) if earlier else (),
        )
        return self._events(inquiry)

    def search(self, text: str, team: str | None = None, limit: int = 10) -> replies.Results:
        scope, results = self.team_id(team) if team else None, []
        inquiry = Inquiry(
            store=self.store,
            models=self.load_models(),
            reader=self.reader,
            team=scope,
            question=text,
            in_full=text,
            query=text,
        )
        hits, mended = inquiry.search(text, limit), inquiry.mended(text)
        self.log(Read(action="search", shown=trail.revisions(p for hit in hits for p in hit.passage.pieces), text=text))
        for hit in hits:
            cited = {piece.source.item: piece for piece in hit.passage.pieces}.values()
            own = [piece for piece in hit.passage.pieces if piece.rendition == hit.passage.pieces[0].rendition]
            shown, span = (
                hit.passage.text[:RESULT_LENGTH],
                {"start": own[0].start, "end": own[-1].start + len(own[-1].quote)},
            )
            results.append(replies.Result(text=shown, sources=[*map(self._source, cited)], **span))
        return replies.Results(results=results, mended=mended if mended != text else None)

    def pages(self, team: str, cursor: str = "", limit: int = 100, as_of: date | None = None) -> replies.Pages:
        with self.catalog(team, as_of) as catalog:
            heads = list(islice(catalog.after(cursor), limit + 1))
        return replies.Pages(
            pages=[*map(entry, heads[:limit])],
            next_cursor=heads[limit - 1].slug if len(heads) > limit else None,
        )

    def page(self, team: str, slug: str, as_of: date | None = None) -> replies.Page:
        with self.catalog(team, as_of) as catalog:
            head = head_of(catalog, slug)
            shown, cited = self.present(catalog, article.page(catalog, head))
            read = trail.of_page("page.read", catalog, head, cited)
        self.log(read)
        return shown

    def present(self, catalog: Catalog, page: Page) -> tuple[replies.Page, list[Evidence]]:
        """Also returns what it cites. The caller logs the read."""
        rendered = render(catalog, page, self._url)
        shown = replies.Page(
            **dict(entry(page.head)),
            markdown=rendered.markdown,
            citations=self.citations(rendered.citations, rendered.confirmation),
            related=[*map(entry, page.related)],
            backlinks=[*map(entry, page.backlinks)],
        )
        return shown, rendered.citations

    def named(self, text: str, team: str | None = None) -> list[replies.PageReference]:
        """The pages that a query names."""
        keys, found = {key_of(text), *(each.key for each in mentions(text, chat=True))}, []
        for name in [team] if team else self._teams:
            with self.catalog(name) as catalog:
                found += [self._reference(self.team_id(name), head) for head in catalog.reached(keys)]
        return found[:MOST_PAGES]

    def changes(self, team: str, slug: str, since: date) -> replies.Changes:
        with self.catalog(team) as catalog:
            head = head_of(catalog, slug)
            found = list(changes.between(changes.as_of(catalog, head, since), article.page(catalog, head)))
            read = trail.of_page("page.changes", catalog, head, [each for _, claim in found for each in claim.quotes])
        self.log(read)
        return replies.Changes(
            changes=[
                replies.Change(
                    change=change,
                    text=claim.text,
                    date=claim.said.isoformat() if claim.said else None,
                    citations=self.citations(claim.quotes),
                )
                for change, claim in found
            ]
        )

    def save(self, team: str | None, saving: replies.Saving) -> replies.PageReference:
        """Without a team, to that of the answer's first source."""
        chosen = self.team_id(team) if team else None
        with self.store.writing() as db:
            chosen, head = turns.save(db, self.reader, saving.answer, chosen, saving.title)
        return self._reference(chosen, head)

    def unsave(self, team: str, slug: str) -> None:
        with self.catalog(team) as catalog:
            saved = head_of(catalog, slug).saved
        if saved is None:
            raise ForbiddenError("Only a saved answer can be removed. To change another page, change its sources.")
        with self.store.writing() as db:
            turns.unsave(db, self.reader, saved)

    def rejects(self) -> list[replies.Rejected]:
        with self.store.reading() as db:
            queries = ("readings.rejects", "readings.prose_rejects")
            found = [row for query in queries for row in rows(db, query, team=None, **self.reader.parameters)]
        return [replies.Rejected(**asdict(REJECT.validate_json(row.pop("record"))), **row) for row in found]

    def original(self, item: str) -> Original:
        with self.store.reading() as db:
            row = first(db, "access.original", id=item, **self.reader.parameters)
            if row is None:
                raise NotFoundError("There is no such item.")
            if not downloads.allowed(db, self.reader, item):
                raise ForbiddenError(f"{NO_DOWNLOAD} {row['about']['url']}")
            name = PurePosixPath(row["about"]["path"]).name
            if row["redactions"] or row["has_hidden"] or row["about"]["media_type"] in (SLACK_MESSAGE, CORRECTION):
                found = Original(name=f"{name}.txt", media_type="text/plain", content=row["text"].encode())
            else:
                content = blobs.get(db, self.store.settings, row["blob"])
                found = Original(name=name, media_type=row["about"]["media_type"], content=content)
        self.log(Read(action="item.original", shown=[(item, row["revision"])]))
        return found

    def log(self, read: Read) -> None:
        """Before the reader gets any of it, and while no other connection is held."""
        with self.store.writing() as db:
            self._log(db, read)

    def _log(self, db: Connection, read: Read) -> None:
        actor = trail.actor(self.reader)
        if self.stand_in:
            actor, read = self.stand_in, replace(read, details={**read.details, "as": actor})
        if self.reader.within is not None:
            read = replace(read, details={**read.details, "to": "channel"})
        audit_texts.record(db, actor, read)
        if read.action in ("question", "search"):
            run(db, "lint.count_query", action=read.action, **self.reader.parameters)

    def _earlier(self, reader: access.Reader, answer: str) -> turns.Turn:
        with self.store.reading() as db:
            sending = replace(reader, outbound=access.outbound(db, self.store.settings))
            return turns.usable(Shelf(db=db, reader=sending, team=None), turns.recall(db, reader, answer))

    def _events(self, inquiry: Inquiry) -> Iterator[Event]:
        draft = yield from ask(inquiry, self.progress)
        parts = list(draft.parts())
        with inquiry.shelf() as shelf:
            pages = shelf.pages(draft.citations)[:MOST_PAGES]
            confirmed = Confirmation(approvals=shelf.view.approvals(draft.citations))
        shown = trail.revisions(draft.citations)
        with self.store.writing() as db:
            self._log(db, Read(action="question", shown=shown, text=inquiry.question, renditions=draft.renditions))
            identifier = turns.remember(db, inquiry, draft)
            if self.notes_gaps and not draft.notices and not inquiry.reader.as_of:
                feedback.note_outcome(db, inquiry.question, answered=bool(draft.lines))
        yield from (replies.Text(text=part) for part in parts)
        yield replies.Answer(
            answered=bool(draft.lines),
            answer="".join(parts),
            citations=self.citations(draft.citations, confirmed),
            pages=[self._reference(team, head) for team, head in pages if team in self._teams.values()],
            id=identifier,
            mode=draft.mode,
            notices=draft.notices,
        )

    @cached_property
    def _teams(self) -> dict[str, int]:
        with self.store.reading() as db:
            return access.visible_teams(db, self.reader)

    def team_id(self, name: str) -> int:
        return known_team(self._teams, name)

    def scope(self, team: str | None) -> dict[str, int]:
        """That team, or all of the reader's, by name."""
        return {team: self.team_id(team)} if team else self._teams

    @contextmanager
    def catalog(self, team: str, as_of: date | None = None) -> Iterator[Catalog]:
        identifier = self.team_id(team)
        with self.store.reading() as db:
            yield Catalog(View(db=db, reader=replace(self.reader, as_of=as_of), team=identifier))

    def _reference(self, team: int, head: Head) -> replies.PageReference:
        name = next(name for name, identifier in self._teams.items() if identifier == team)
        return replies.PageReference(team=name, slug=head.slug, title=head.title)

    def citations(self, cited: Iterable[Evidence], confirmed: Confirmation | None = None) -> list[replies.Citation]:
        confirmed = confirmed or Confirmation()
        return [
            replies.Citation(
                n=n,
                quote=each.quote,
                source=self._source(each),
                start=each.start,
                approval=confirmed.approvals.get(each),
                unconfirmed=each in confirmed.unconfirmed,
            )
            for n, each in enumerate(cited, 1)
        ]

    def _source(self, evidence: Evidence) -> replies.Source:
        source = evidence.source
        return replies.Source(
            id=source.item,
            kind=source.kind,
            title=source.title,
            path=source.path,
            url=self._url(evidence),
            revision=source.revision,
            page=evidence.page,
            ts=source.ts,
            author=source.author,
            date=source.dated.isoformat() if source.dated else None,
        )

    def _url(self, evidence: Evidence) -> str:
        if not evidence.source.url.startswith(("file:", "/")):
            return evidence.source.url
        base = (self.store.settings.public_url or "").rstrip("/")
        return f"{base}/v1/items/{evidence.source.item}/original{evidence.fragment}"


def known_team(visible: dict[str, int], name: str) -> int:
    if name not in visible:
        raise NotFoundError(f"There is no such team. You can read: {', '.join(visible) or 'none'}.")
    return visible[name]


def entry(head: Head) -> replies.PageEntry:
    return replies.PageEntry(slug=head.slug, title=head.title, type=head.type)


def head_of(catalog: Catalog, slug: str) -> Head:
    # Pages link to each other as files, and those links work here too.
    head = catalog.by_slug(slug.removesuffix(".md"))
    if head is None:
        raise NotFoundError("There is no such page.")
    return head
