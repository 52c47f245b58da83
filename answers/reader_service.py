"""The entry point for what one reader can ask for. The API, the Slack bot and the command line all use it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import islice

from answers import adjacent_quotes, audit_entries, conversations, later_changes, presentation
from answers.ask import ask
from answers.browse import original_files, page_search
from answers.browse.original_files import OriginalFile
from answers.drafts import Draft
from answers.feedback import disputes, ratings
from answers.history import page_diff
from answers.request_context import RequestContext
from answers.retrieve import filter_notices
from answers.retrieve.rankers import SearchModels
from answers.retrieve.search import Hit
from answers.wiki_view import WikiView
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.review_status import ReviewStatus
from compiler.render import answer_layout
from schema.api import responses
from schema.api.answer_blocks import Working
from schema.derived import Evidence
from schema.errors import ForbiddenError, NotFoundError
from schema.progress import SILENT, Progress
from store.acl import access
from store.audit.audit_texts import ReadEvent
from store.db.database import Store
from store.review import announced_disputes
from store.search.filters import SearchFilter
from store.wiki import browsing
from store.wiki.wiki_reader import WikiReader

MAX_PAGES, MAX_CLOSEST = 5, 3
Event = responses.Step | responses.Text | responses.Answer
StepListener = Callable[[responses.Step], None]


@dataclass(frozen=True, kw_only=True)
class ReaderService:
    """Resolves team names, calls the code that does the work, and writes each read to the audit log.

    A method holds a database connection only while it reads or writes.
    """

    store: Store
    reader: access.Reader
    load_models: Callable[[], SearchModels]
    progress: Progress = SILENT
    shell_actor: str | None = None  # the real actor, when someone at the server's shell uses --as
    records_gaps: bool = True  # False for the Slack bot, which may ask twice and records unanswered questions itself

    def teams(self) -> responses.Teams:
        return responses.Teams(teams=[responses.Team(name=name) for name in self._teams])

    def ask(self, asked: responses.Question, on_step: StepListener | None = None) -> responses.Answer:
        for event in self.answering(asked):
            if on_step and isinstance(event, responses.Step):
                on_step(event)
        assert isinstance(event, responses.Answer)
        return event

    def answering(self, asked: responses.Question) -> Iterator[Event]:
        """Streams an answer: progress steps, then its text, then the whole. A bad request raises before any event."""
        reader, team = replace(self.reader, as_of=asked.as_of), self.team_id(asked.team) if asked.team else None
        earlier = None if asked.follows is None else conversations.followed_turn(self.store, reader, asked.follows)
        context = replace(self.request_context(asked.question, reader, team), filters=SearchFilter.of(asked))
        return self._events(conversations.following(context, earlier) if earlier else context)

    def answer_sources(self, answer: str) -> list[responses.Citation]:
        """Those citations of an earlier answer that the reader can read now, with the numbers that they had."""
        with self.store.reading() as db:
            turn, wiki = conversations.recall(db, self.reader, answer), WikiView(db=db, reader=self.reader, team=None)
            current = list(turn.citations)
            if not wiki.can_cite(current):
                current = [quote for quote in current if wiki.can_cite([quote])]
            confirmed = ReviewStatus(approvals=wiki.view.approvals(current))
        self.log(ReadEvent(action="answer.read", shown=audit_entries.revisions(current)))
        return [
            shown
            for quote, shown in zip(turn.citations, self.citations(turn.citations, confirmed), strict=True)
            if quote in current
        ]

    def answer_working(self, answer: str) -> list[Working]:
        """The working of an earlier answer, if the reader can still read everything that it was made from."""
        with self.store.reading() as db:
            turn, wiki = conversations.recall(db, self.reader, answer), WikiView(db=db, reader=self.reader, team=None)
            if not (wiki.can_read(turn.parsed_texts) and wiki.can_cite(turn.citations)):
                raise NotFoundError("A source of that answer has changed, or is not open to you. Please ask again.")
        shown = audit_entries.revisions(turn.citations)
        self.log(ReadEvent(action="answer.read", shown=shown))
        return answer_layout.working(turn.lines)

    def search(
        self, text: str, team: str | None = None, limit: int = 10, filters: responses.Filters | None = None
    ) -> responses.Results:
        context = self.request_context(text, self.reader, self.team_id(team) if team else None)
        if filters:
            context = replace(context, filters=SearchFilter.of(filters))
        hits, corrected = context.search(text, limit, extended=True), context.spell_corrected(text)
        pages, behind_pages = self._matching_pages(context, corrected)
        with context.wiki() as wiki:
            changes = later_changes.of_hits(wiki, hits)
        changing = (quote for own in changes for change in own for quote in change.by.claim.quotes)
        shown = audit_entries.revisions([*_quotes(hits), *changing]) | behind_pages
        self.log(ReadEvent(action="search", shown=shown, text=text))
        results = [presentation.search_result(self.store.settings, *pair) for pair in zip(hits, changes, strict=True)]
        notices = filter_notices.for_search(context, found=bool(hits))
        return responses.Results(
            pages=pages, results=results, mended=corrected if corrected != text else None, notices=notices
        )

    def pages(self, team: str, cursor: str = "", limit: int = 100, as_of: date | None = None) -> responses.Pages:
        with self.catalog(team, as_of) as catalog:
            metas = list(islice(catalog.after(cursor), limit + 1))
        return responses.Pages(
            pages=[*map(presentation.page_entry, metas[:limit])],
            next_cursor=metas[limit - 1].slug if len(metas) > limit else None,
        )

    def page(self, team: str, slug: str, as_of: date | None = None) -> responses.Page:
        with self.catalog(team, as_of) as catalog:
            meta = find_page(catalog, slug)
            shown, cited = self.present(catalog, assemble_page.page(catalog, meta))
            read = audit_entries.of_page("page.read", catalog, meta, cited)
        self.log(read)
        return shown

    def present(self, catalog: Catalog, page: AssembledPage) -> tuple[responses.Page, list[Evidence]]:
        """Renders a page, and also returns the evidence that it cites. The caller must log the read."""
        return presentation.rendered_page(self.store.settings, catalog, page)

    def changes(self, team: str, slug: str, since: date) -> responses.Changes:
        """The statements that were added to a page or removed from it since a day."""
        with self.catalog(team) as catalog:
            meta = find_page(catalog, slug)
            found = list(page_diff.between(page_diff.as_of(catalog, meta, since), assemble_page.page(catalog, meta)))
            read = audit_entries.of_page(
                "page.changes", catalog, meta, [quote for _, claim in found for quote in claim.quotes]
            )
        self.log(read)
        return responses.Changes(changes=[presentation.page_change(self.store.settings, *change) for change in found])

    def save(self, team: str | None, saving: responses.Saving) -> responses.PageReference:
        """Saves an answer as a page. With no team given, it goes to the team of its first source."""
        chosen = self.team_id(team) if team else None
        with self.store.writing() as db:
            chosen, meta = conversations.save(db, self.reader, saving.answer, chosen, saving.title)
        return self._reference(chosen, meta)

    def unsave(self, team: str, slug: str) -> None:
        with self.catalog(team) as catalog:
            saved = find_page(catalog, slug).saved
        if saved is None:
            raise ForbiddenError("Only a saved answer can be removed. To change another page, change its sources.")
        with self.store.writing() as db:
            conversations.unsave(db, self.reader, saved)

    def rejects(self) -> list[responses.Rejected]:
        """What a model proposed and the checker refused, in sources that the reader can read."""
        with self.store.reading() as db:
            return browsing.rejected_claims(db, self.reader)

    def original(self, item: str) -> OriginalFile:
        with self.store.reading() as db:
            file = original_files.load(db, self.store.settings, self.reader, item)
        self.log(ReadEvent(action="item.original", shown=[(item, file.revision)]))
        return file

    def log(self, read: ReadEvent) -> None:
        """Writes an audit entry. Call it before the reader gets the content, and while holding no connection."""
        with self.store.writing() as db:
            audit_entries.record(db, self.reader, read, shell_actor=self.shell_actor)

    def request_context(self, text: str, reader: access.Reader, team: int | None) -> RequestContext:
        models = self.load_models()
        return RequestContext(
            store=self.store, models=models, reader=reader, team=team, question=text, full_question=text, query=text
        )

    def _events(self, context: RequestContext) -> Iterator[Event]:
        draft = yield from ask(context, self.progress)
        with context.wiki() as wiki:
            pages = wiki.pages(draft.citations)[:MAX_PAGES]
            confirmed = ReviewStatus(approvals=wiki.view.approvals(draft.citations))
            # An approval is of one quote, and would be lost in a longer one.
            draft.lines = adjacent_quotes.merged(wiki.db, draft.lines, apart=confirmed.approvals)
            _settle_closest(wiki, draft)
            disputed = disputes.announced(wiki, draft)
        closest_pages, shown = self._matching_pages(context, context.query) if draft.found_nothing else ([], set())
        shown |= audit_entries.revisions([*draft.citations, *_quotes(draft.closest)])
        read = ReadEvent(action="question", shown=shown, text=context.question, parsed_texts=draft.parsed_texts)
        with self.store.writing() as db:
            audit_entries.record(db, self.reader, read, shell_actor=self.shell_actor)
            identifier = conversations.remember(db, context, draft)
            announced_disputes.add(db, disputed)
            is_narrowed = context.reader.as_of or not context.filters.is_empty
            if self.records_gaps and not (draft.notices or draft.question_back or is_narrowed):
                ratings.record_outcome(db, context.question, answered=bool(draft.lines))
        parts = list(draft.parts())
        yield from parts
        yield responses.Answer(
            answered=bool(draft.lines),
            answer="".join(part.text for part in parts),
            citations=self.citations(draft.citations, confirmed),
            pages=[self._reference(team, meta) for team, meta in pages if team in self._teams.values()],
            id=identifier,
            mode=draft.mode,
            notices=draft.notices,
            blocks=[part.block for part in parts if part.block],
            working=answer_layout.working(draft.sentences()),
            question_back=bool(draft.question_back),
            searched=list(draft.searched),
            closest=[presentation.search_result(self.store.settings, hit) for hit in draft.closest],
            closest_pages=closest_pages,
            people_to_ask=list(draft.people_to_ask),
        )

    def _matching_pages(
        self, context: RequestContext, text: str
    ) -> tuple[list[responses.FoundPage], set[tuple[str, int]]]:
        """Also gives the revisions to log. A page has many dates and authors, so it cannot pass a filter."""
        if not context.filters.is_empty or context.reader.as_of:
            return [], set()
        names = {team: name for name, team in self._teams.items() if context.team in (None, team)}
        with context.wiki() as wiki:
            found = page_search.find(wiki, text, list(names))
            shown = page_search.shown(wiki, found)
        return [
            responses.FoundPage(team=names[page.team], slug=page.slug, title=page.title, summary=page.summary)
            for page in found
        ], shown

    @cached_property
    def _teams(self) -> dict[str, int]:
        with self.store.reading() as db:
            return access.visible_teams(db, self.reader)

    def team_id(self, name: str) -> int:
        return visible_team_id(self._teams, name)

    def scope(self, team: str | None) -> dict[str, int]:
        """The id of the named team, or with None the ids of all the reader's teams, by name."""
        return {team: self.team_id(team)} if team else self._teams

    @contextmanager
    def catalog(self, team: str, as_of: date | None = None) -> Iterator[Catalog]:
        """Opens one team's pages as this reader sees them."""
        identifier = self.team_id(team)
        with self.store.reading() as db:
            yield Catalog(WikiReader(db=db, reader=replace(self.reader, as_of=as_of), team=identifier))

    def _reference(self, team: int, meta: PageMeta) -> responses.PageReference:
        name = next(name for name, identifier in self._teams.items() if identifier == team)
        return responses.PageReference(team=name, slug=meta.slug, title=meta.title)

    def citations(self, cited: Iterable[Evidence], confirmed: ReviewStatus | None = None) -> list[responses.Citation]:
        return presentation.citations(self.store.settings, cited, confirmed)


def _settle_closest(wiki: WikiView, draft: Draft) -> None:
    """Keeps the closest passages only where no answer was found, and adds them to what the draft was made from."""
    if not draft.found_nothing:
        draft.searched = ()
    # A passage may have been closed or changed while the model worked. The people were taken from the passages.
    if not draft.found_nothing or not wiki.can_cite(_quotes(draft.closest)):
        draft.closest, draft.people_to_ask = (), ()
    if draft.closest:
        draft.parsed_texts |= wiki.made_from(_quotes(draft.closest))
        draft.closest = draft.closest[:MAX_CLOSEST]


def _quotes(hits: Iterable[Hit]) -> list[Evidence]:
    return [piece for hit in hits for passage in (*hit.before, hit.passage, *hit.after) for piece in passage.pieces]


def visible_team_id(visible: dict[str, int], name: str) -> int:
    """The id of a team that the reader can see. A hidden team gives the same error as a missing one."""
    if name not in visible:
        raise NotFoundError(f"There is no such team. You can read: {', '.join(visible) or 'none'}.")
    return visible[name]


def find_page(catalog: Catalog, slug: str) -> PageMeta:
    # Links between pages end in .md, so that they work in git. Accept those too.
    meta = catalog.by_slug(slug.removesuffix(".md"))
    if meta is None:
        raise NotFoundError("There is no such page.")
    return meta
