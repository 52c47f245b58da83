"""Everything that one reader can ask for. The API and the command line both go through it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from answers import audit_entries, conversations
from answers.ask import ask
from answers.feedback import ratings
from answers.history import page_diff
from answers.request_context import RequestContext
from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import RESULT_LENGTH
from answers.wiki_view import WikiView
from compiler.pages import llm_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Page, PageMeta
from compiler.pages.review_status import ReviewStatus
from compiler.render.page_markdown import render
from schema.api import responses
from schema.derived import Evidence
from schema.errors import ForbiddenError, NotFoundError
from schema.events import CORRECTION, SLACK_MESSAGE
from schema.progress import SILENT, Progress
from store.acl import access, downloads
from store.answers import feedback
from store.answers.conversations import Turn
from store.audit import audit_texts
from store.audit.audit_texts import Read
from store.db import Connection
from store.db.database import Store
from store.originals import blobs
from store.wiki import browsing
from store.wiki.wiki_reader import WikiReader
from text.key_phrases import mentions
from text.words import key_of

MAX_PAGES = 5
NO_DOWNLOAD = "Downloading and copying this file are restricted, so it is not available here. Open it in Drive:"
Event = responses.Step | responses.Text | responses.Answer


@dataclass(frozen=True, kw_only=True)
class Original:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True, kw_only=True)
class ReaderService:
    """Each method takes a connection only for as long as it reads."""

    store: Store
    reader: access.Reader
    load_models: Callable[[], SearchModels]
    progress: Progress = SILENT
    stand_in: str | None = None  # who really reads, when the server's shell acts as the reader
    notes_gaps: bool = True  # the bot may try twice, and notes the outcome itself

    def teams(self) -> responses.Teams:
        return responses.Teams(teams=[responses.Team(name=name) for name in self._teams])

    def ask(self, asked: responses.Question) -> responses.Answer:
        return next(each for each in self.answering(asked) if isinstance(each, responses.Answer))

    def answering(self, asked: responses.Question) -> Iterator[Event]:
        """A bad request raises at once, before any event."""
        reader, team = replace(self.reader, as_of=asked.as_of), self.team_id(asked.team) if asked.team else None
        earlier = None if asked.follows is None else self._earlier(reader, asked.follows)
        inquiry = RequestContext(
            store=self.store,
            models=self.load_models(),
            reader=reader,
            team=team,
            question=asked.question,
            in_full=conversations.in_full(asked.question, earlier),
            query=conversations.query(asked.question, earlier),
            history=earlier.history if earlier else (),
            earlier=frozenset(earlier.parsed_texts if earlier else ()),
            quoted=(*earlier.earlier, *earlier.citations) if earlier else (),
        )
        return self._events(inquiry)

    def search(self, text: str, team: str | None = None, limit: int = 10) -> responses.Results:
        scope, results = self.team_id(team) if team else None, []
        inquiry = RequestContext(
            store=self.store,
            models=self.load_models(),
            reader=self.reader,
            team=scope,
            question=text,
            in_full=text,
            query=text,
        )
        hits, mended = inquiry.search(text, limit), inquiry.mended(text)
        self.log(
            Read(
                action="search", shown=audit_entries.revisions(p for hit in hits for p in hit.passage.pieces), text=text
            )
        )
        for hit in hits:
            cited = {piece.source.item: piece for piece in hit.passage.pieces}.values()
            own = [piece for piece in hit.passage.pieces if piece.parsed_text == hit.passage.pieces[0].parsed_text]
            shown, span = (
                hit.passage.text[:RESULT_LENGTH],
                {"start": own[0].start, "end": own[-1].start + len(own[-1].quote)},
            )
            results.append(responses.Result(text=shown, sources=[*map(self._source, cited)], **span))
        return responses.Results(results=results, mended=mended if mended != text else None)

    def pages(self, team: str, cursor: str = "", limit: int = 100, as_of: date | None = None) -> responses.Pages:
        with self.catalog(team, as_of) as catalog:
            heads = list(islice(catalog.after(cursor), limit + 1))
        return responses.Pages(
            pages=[*map(entry, heads[:limit])],
            next_cursor=heads[limit - 1].slug if len(heads) > limit else None,
        )

    def page(self, team: str, slug: str, as_of: date | None = None) -> responses.Page:
        with self.catalog(team, as_of) as catalog:
            head = head_of(catalog, slug)
            shown, cited = self.present(catalog, llm_page.page(catalog, head))
            read = audit_entries.of_page("page.read", catalog, head, cited)
        self.log(read)
        return shown

    def present(self, catalog: Catalog, page: Page) -> tuple[responses.Page, list[Evidence]]:
        """Also returns what it cites. The caller logs the read."""
        rendered = render(catalog, page, self._url)
        shown = responses.Page(
            **dict(entry(page.head)),
            markdown=rendered.markdown,
            citations=self.citations(rendered.citations, rendered.confirmation),
            related=[*map(entry, page.related)],
            backlinks=[*map(entry, page.backlinks)],
        )
        return shown, rendered.citations

    def named(self, text: str, team: str | None = None) -> list[responses.PageReference]:
        """The pages that a query names."""
        keys, found = {key_of(text), *(each.key for each in mentions(text, chat=True))}, []
        for name in [team] if team else self._teams:
            with self.catalog(name) as catalog:
                found += [self._reference(self.team_id(name), head) for head in catalog.reached(keys)]
        return found[:MAX_PAGES]

    def changes(self, team: str, slug: str, since: date) -> responses.Changes:
        with self.catalog(team) as catalog:
            head = head_of(catalog, slug)
            found = list(page_diff.between(page_diff.as_of(catalog, head, since), llm_page.page(catalog, head)))
            read = audit_entries.of_page(
                "page.changes", catalog, head, [each for _, claim in found for each in claim.quotes]
            )
        self.log(read)
        return responses.Changes(
            changes=[
                responses.Change(
                    change=change,
                    text=claim.text,
                    date=claim.said.isoformat() if claim.said else None,
                    citations=self.citations(claim.quotes),
                )
                for change, claim in found
            ]
        )

    def save(self, team: str | None, saving: responses.Saving) -> responses.PageReference:
        """Without a team, to that of the answer's first source."""
        chosen = self.team_id(team) if team else None
        with self.store.writing() as db:
            chosen, head = conversations.save(db, self.reader, saving.answer, chosen, saving.title)
        return self._reference(chosen, head)

    def unsave(self, team: str, slug: str) -> None:
        with self.catalog(team) as catalog:
            saved = head_of(catalog, slug).saved
        if saved is None:
            raise ForbiddenError("Only a saved answer can be removed. To change another page, change its sources.")
        with self.store.writing() as db:
            conversations.unsave(db, self.reader, saved)

    def rejects(self) -> list[responses.Rejected]:
        with self.store.reading() as db:
            return browsing.rejected_claims(db, self.reader)

    def original(self, item: str) -> Original:
        with self.store.reading() as db:
            stored = downloads.original(db, self.reader, item)
            if stored is None:
                raise NotFoundError("There is no such item.")
            if not downloads.allowed(db, self.reader, item):
                raise ForbiddenError(f"{NO_DOWNLOAD} {stored.url}")
            name = PurePosixPath(stored.path).name
            if stored.redactions or stored.has_hidden or stored.media_type in (SLACK_MESSAGE, CORRECTION):
                found = Original(name=f"{name}.txt", media_type="text/plain", content=stored.text.encode())
            else:
                content = blobs.get(db, self.store.settings, stored.blob)
                found = Original(name=name, media_type=stored.media_type, content=content)
        self.log(Read(action="item.original", shown=[(item, stored.revision)]))
        return found

    def log(self, read: Read) -> None:
        """Before the reader gets any of it, and while no other connection is held."""
        with self.store.writing() as db:
            self._log(db, read)

    def _log(self, db: Connection, read: Read) -> None:
        actor = audit_entries.actor(self.reader)
        if self.stand_in:
            actor, read = self.stand_in, replace(read, details={**read.details, "as": actor})
        if self.reader.within is not None:
            read = replace(read, details={**read.details, "to": "channel"})
        audit_texts.record(db, actor, read)
        if read.action in ("question", "search"):
            feedback.count_query(db, self.reader, read.action)

    def _earlier(self, reader: access.Reader, answer: str) -> Turn:
        with self.store.reading() as db:
            sending = replace(reader, outbound=access.outbound(db, self.store.settings))
            return conversations.usable(
                WikiView(db=db, reader=sending, team=None), conversations.recall(db, reader, answer)
            )

    def _events(self, inquiry: RequestContext) -> Iterator[Event]:
        draft = yield from ask(inquiry, self.progress)
        parts = list(draft.parts())
        with inquiry.shelf() as shelf:
            pages = shelf.pages(draft.citations)[:MAX_PAGES]
            confirmed = ReviewStatus(approvals=shelf.view.approvals(draft.citations))
        shown = audit_entries.revisions(draft.citations)
        with self.store.writing() as db:
            self._log(db, Read(action="question", shown=shown, text=inquiry.question, parsed_texts=draft.parsed_texts))
            identifier = conversations.remember(db, inquiry, draft)
            if self.notes_gaps and not draft.notices and not inquiry.reader.as_of:
                ratings.note_outcome(db, inquiry.question, answered=bool(draft.lines))
        yield from (responses.Text(text=part) for part in parts)
        yield responses.Answer(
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
            yield Catalog(WikiReader(db=db, reader=replace(self.reader, as_of=as_of), team=identifier))

    def _reference(self, team: int, head: PageMeta) -> responses.PageReference:
        name = next(name for name, identifier in self._teams.items() if identifier == team)
        return responses.PageReference(team=name, slug=head.slug, title=head.title)

    def citations(self, cited: Iterable[Evidence], confirmed: ReviewStatus | None = None) -> list[responses.Citation]:
        confirmed = confirmed or ReviewStatus()
        return [
            responses.Citation(
                n=n,
                quote=each.quote,
                source=self._source(each),
                start=each.start,
                approval=confirmed.approvals.get(each),
                unconfirmed=each in confirmed.unconfirmed,
            )
            for n, each in enumerate(cited, 1)
        ]

    def _source(self, evidence: Evidence) -> responses.Source:
        source = evidence.source
        return responses.Source(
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


def entry(head: PageMeta) -> responses.PageEntry:
    return responses.PageEntry(slug=head.slug, title=head.title, type=head.type)


def head_of(catalog: Catalog, slug: str) -> PageMeta:
    # Pages link to each other as files, and those links work here too.
    head = catalog.by_slug(slug.removesuffix(".md"))
    if head is None:
        raise NotFoundError("There is no such page.")
    return head
