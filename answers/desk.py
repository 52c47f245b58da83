"""Everything that one reader can ask for. The API and the command line both go through it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from answers.ask import ask
from answers.search import RESULT_LENGTH, Models, search
from compiler.place import Catalog
from compiler.render import render
from compiler.write import write
from schema import replies
from schema.derived import Evidence
from schema.errors import NotFoundError
from schema.settings import Settings
from store import access, blobs
from store.queries import Connection, first
from store.wiki import View


@dataclass(frozen=True, kw_only=True)
class Original:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Desk:
    db: Connection
    settings: Settings
    models: Models
    reader: access.Reader

    def teams(self) -> replies.Teams:
        return replies.Teams(teams=[replies.Team(name=name) for name in self._teams])

    def ask(self, question: str, team: str | None = None) -> replies.Answer:
        answer = ask(self.db, self.models, self.reader, question, team=self._team(team) if team else None)
        names = {identifier: name for name, identifier in self._teams.items()}
        return replies.Answer(
            answered=bool(answer.citations),
            answer=answer.text,
            citations=self._citations(answer.citations),
            pages=[replies.PageReference(team=names[t], slug=head.slug, title=head.title) for t, head in answer.pages],
        )

    def search(self, query: str, team: str | None = None, limit: int = 10) -> replies.Results:
        hits = search(self.db, self.models, self.reader, query, team=self._team(team) if team else None, limit=limit)
        results = []
        for hit in hits:
            cited = {piece.source.item: piece for piece in hit.passage.pieces}.values()
            results.append(replies.Result(text=hit.passage.text[:RESULT_LENGTH], sources=[*map(self._source, cited)]))
        return replies.Results(results=results)

    def pages(self, team: str, cursor: str = "", limit: int = 100) -> replies.Pages:
        heads = list(islice(self._catalog(team).after(cursor), limit + 1))
        return replies.Pages(
            pages=[replies.PageEntry(slug=head.slug, title=head.title, type=head.type) for head in heads[:limit]],
            next_cursor=heads[limit - 1].slug if len(heads) > limit else None,
        )

    def page(self, team: str, slug: str) -> replies.Page:
        catalog = self._catalog(team)
        # Pages link to each other as files, and those links work here too.
        head = catalog.by_slug(slug.removesuffix(".md"))
        if head is None:
            raise NotFoundError("There is no such page.")
        rendered = render(write(catalog, head), self._url)
        citations = self._citations(rendered.citations)
        return replies.Page(
            slug=head.slug, title=head.title, type=head.type, markdown=rendered.markdown, citations=citations
        )

    def original(self, item: str) -> Original:
        row = first(self.db, "access.original", id=item, **self.reader.parameters)
        if row is None:
            raise NotFoundError("There is no such item.")
        name = PurePosixPath(row["about"]["path"]).name
        if row["redactions"] or row["kind"] == "message":
            return Original(name=f"{name}.txt", media_type="text/plain", content=row["text"].encode())
        content = blobs.get(self.db, self.settings.home, row["blob"])
        return Original(name=name, media_type=row["about"]["media_type"], content=content)

    @cached_property
    def _teams(self) -> dict[str, int]:
        return access.visible_teams(self.db, self.reader)

    def _team(self, name: str) -> int:
        if name not in self._teams:
            raise NotFoundError(f"There is no such team. You can read: {', '.join(self._teams) or 'none'}.")
        return self._teams[name]

    def _catalog(self, team: str) -> Catalog:
        return Catalog(View(db=self.db, reader=self.reader, team=self._team(team)))

    def _citations(self, cited: Iterable[Evidence]) -> list[replies.Citation]:
        return [replies.Citation(n=n, quote=each.quote, source=self._source(each)) for n, each in enumerate(cited, 1)]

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
        if not evidence.source.url.startswith("file:"):
            return evidence.source.url
        base = (self.settings.public_url or "").rstrip("/")
        return f"{base}/v1/items/{evidence.source.item}/original{evidence.fragment}"
