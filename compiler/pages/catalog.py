"""All the pages that exist for one reader in one team: a model's, extractive ones, and saved answers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice, product

from compiler.pages import merges, page_claims
from compiler.pages.entity_pages import EntityPages
from compiler.pages.extractive_titles import DocumentPages
from compiler.pages.page_claims import PageClaims
from compiler.pages.page_model import PageMeta
from schema.conventions import Conventions
from schema.derived import SavedAnswer
from store.wiki import conventions
from store.wiki.wiki_reader import PageRules, WikiReader
from text.words import key_of, slugify

# Pages whose claims are loaded together.
BATCH_SIZE = 100


class Catalog:
    def __init__(self, view: WikiReader) -> None:
        self.view = view
        self.entities, self._documents = EntityPages(view), DocumentPages(view)
        self._prepared: dict[tuple[str, frozenset[str]], PageClaims] = {}
        self._resolved: dict[str, list[PageMeta]] = {}

    @cached_property
    def conventions(self) -> Conventions:
        return conventions.current(self.view.db, self.view.team)

    @cached_property
    def rules(self) -> PageRules:
        return self.view.rules()

    def for_page(self, head: PageMeta) -> "Catalog":
        """The catalog to write this page from. Under a draft rule it shows only approved claims."""
        if head.type not in self.rules.drafted:
            return self
        approved_only = copy(self)
        approved_only.view, approved_only._prepared = replace(self.view, approved_only=True), {}
        return approved_only

    def prepared(self, heads: Iterable[PageMeta]) -> Iterator[PageMeta]:
        """Yields the same pages, and loads their claims ahead in batches."""
        waiting = iter(heads)
        while some := list(islice(waiting, BATCH_SIZE)):
            # A faulty record then fails only the pages that need it.
            with suppress(ValueError):
                gathered = page_claims.gather(self.view, some)
                linked = {key for head in some for document in head.documents for key in document.subject.refers}
                self.resolve(linked.union(*(claims.keys for claims in gathered)))
                self._prepared = {(head.slug, head.keys): claims for head, claims in zip(some, gathered, strict=True)}
            yield from some
            self._prepared = {}

    def claims_for(self, head: PageMeta) -> PageClaims:
        return self._prepared.get((head.slug, head.keys)) or page_claims.gather(self.view, [head])[0]

    def resolve(self, keys: Iterable[str]) -> dict[str, list[PageMeta]]:
        """The pages that each key leads to."""
        wanted = set(keys)
        if unknown := wanted.difference(self._resolved):
            for key, heads in self.unmerged(unknown).items():
                self._resolved[key] = heads and _distinct(self._merged.get(head.slug, head) for head in heads)
        return {key: self._resolved[key] for key in wanted}

    @cached_property
    def _merged(self) -> dict[str, PageMeta]:
        return merges.apply(self.rules.merges, self.unmerged) if self.rules.merges else {}

    def unmerged(self, keys: Iterable[str]) -> dict[str, list[PageMeta]]:
        """The pages that each key leads to, before people's merges are applied."""
        wanted = set(keys)
        written, plain = self.entities.resolve(wanted), self._documents.resolve(wanted)
        # A name that only recurs in unread sources gives way to a model's page of that name.
        plain |= {key: [h for h in plain[key] if h.documents] for key, heads in written.items() if heads}
        names = {head.key for led_to in (written, plain) for heads in led_to.values() for head in heads}
        written_named, plain_named = self.entities.resolve(names), self._documents.resolve(names)
        folded: dict[int, PageMeta] = {}
        for name in names:
            minor = [self.entities.minor[name]] if name in self.entities.minor and not written_named[name] else []
            for by_model, extractive in product(written_named[name] or minor, plain_named[name]):
                if (extractive.documents or minor) and _name(by_model) == _name(extractive):
                    folded |= dict.fromkeys((id(by_model), id(extractive)), _folded(by_model, extractive))
        led_to = ((key, written[key] + plain[key]) for key in wanted)
        return {key: heads and _distinct(folded.get(id(h), h) for h in heads) for key, heads in led_to}

    def reached(self, keys: Iterable[str]) -> list[PageMeta]:
        """All the pages that any of these keys lead to."""
        return _distinct(head for heads in self.resolve(keys).values() for head in heads)

    def named(self, keys: Iterable[str]) -> list[PageMeta]:
        """The pages whose own name has one of these keys, ordered by key and slug."""
        resolved = self.resolve(keys)
        heads = [head for key in resolved for head in resolved[key] if head.key == key]
        heads += [saved_head(answer, shared=shared) for answer, shared in self.view.saved(resolved)]
        return sorted(heads, key=lambda head: (head.key, head.slug))

    def by_slug(self, slug: str) -> PageMeta | None:
        """A model's page is also found under its aliases, so that a rename breaks no link."""
        key = slug_key(slug)
        exact = [head for head in self.named([key]) if head.slug == slug]
        exact = exact or [self._merged[merged] for merged in [slug] if merged in self._merged]
        found = exact or [h for h in self.resolve([key])[key] if h.entities and slug in map(slugify, h.aliases)]
        return found[0] if len(found) == 1 else None

    def after(self, slug: str) -> Iterator[PageMeta]:
        """Every page that follows `slug`, which need not exist."""
        position = start = slug_key(slug)
        while keys := self.view.keys_from(start, 500):
            yield from (head for head in self.named(keys) if (head.key, head.slug) > (position, slug))
            start = keys[-1] + " "


def slug_key(slug: str) -> str:
    return key_of(slug.partition("--")[0])


def saved_head(answer: SavedAnswer, *, shared: bool) -> PageMeta:
    return PageMeta(
        key=key_of(answer.title),
        slug=f"{slugify(answer.title)}--answer-{answer.id[:8]}",
        title=answer.title,
        type="answer",
        aliases=(),
        keys=frozenset(),
        saved=answer,
        shared=shared,
    )


def _name(head: PageMeta) -> tuple[str, str]:
    """Its key, and the qualifier that tells it from other pages with that key."""
    return head.key, head.slug.partition("--")[2]


def _folded(written: PageMeta, plain: PageMeta) -> PageMeta:
    """Joins an extractive page to the model's page of the same name. A document that all can read names the result."""
    documented = plain.documents and plain.shared and not any(e.entity.main and e.shared for e in written.entities)
    return replace(
        plain if documented or (plain.shared and not written.shared) else written,
        aliases=tuple(sorted({*written.aliases, *plain.aliases})),
        keys=written.keys | plain.keys,
        documents=plain.documents,
        entities=written.entities,
        foreign=written.foreign,
    )


def _distinct(heads: Iterable[PageMeta]) -> list[PageMeta]:
    found = {head.slug: head for head in heads}
    return [found[slug] for slug in sorted(found)]
