"""All the pages that exist for one reader in one team: a model's, extractive ones, generated ones and saved answers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import islice, product

from compiler.pages import merges, page_claims
from compiler.pages.document_pages import DocumentPages, formerly_at
from compiler.pages.entity_pages import EntityPages
from compiler.pages.generated.kind import PageKind
from compiler.pages.generated.registry import KINDS
from compiler.pages.page_claims import PageClaims
from compiler.pages.page_structure import PageMeta, split_part_slug
from compiler.versions import in_force
from compiler.versions.in_force import Versions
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
        self.versions = Versions(view)
        self.entities, self._documents = EntityPages(view), DocumentPages(view, self.versions)
        self._prepared: dict[tuple[str, frozenset[str]], PageClaims] = {}
        self._resolved: dict[str, list[PageMeta]] = {}

    @cached_property
    def conventions(self) -> Conventions:
        return conventions.current(self.view.db, self.view.team)

    @cached_property
    def day(self) -> date:
        """The day on which its pages hold."""
        return self.view.reader.as_of or in_force.today()

    @cached_property
    def kinds(self) -> dict[str, PageKind]:
        return {kind.name: kind(self) for kind in KINDS}

    @cached_property
    def rules(self) -> PageRules:
        return self.view.rules()

    def for_page(self, meta: PageMeta) -> "Catalog":
        """The catalog to write this page from. Under a draft rule it shows only approved claims."""
        if {meta.type, *(one.subject.resembles or meta.type for one in meta.documents)}.isdisjoint(self.rules.drafted):
            return self
        approved_only = copy(self)
        approved_only.view, approved_only._prepared = replace(self.view, approved_only=True), {}
        return approved_only

    def prefetching(self, metas: Iterable[PageMeta]) -> Iterator[PageMeta]:
        """Yields the same pages, and loads their claims ahead in batches."""
        waiting = iter(metas)
        while batch := list(islice(waiting, BATCH_SIZE)):
            some = [meta for meta in batch if not meta.kind]
            # A faulty record then fails only the pages that need it.
            with suppress(ValueError):
                gathered = page_claims.gather(self.view, self.versions, some)
                linked = {key for meta in some for document in meta.documents for key in document.subject.refers}
                self.resolve(linked.union(*(claims.keys for claims in gathered)))
                self._prepared = {(meta.slug, meta.keys): claims for meta, claims in zip(some, gathered, strict=True)}
            yield from batch
            self._prepared = {}

    def claims_for(self, meta: PageMeta) -> PageClaims:
        return self._prepared.get((meta.slug, meta.keys)) or page_claims.gather(self.view, self.versions, [meta])[0]

    def resolve(self, keys: Iterable[str]) -> dict[str, list[PageMeta]]:
        """The pages that each key leads to."""
        wanted = set(keys)
        if unknown := wanted.difference(self._resolved):
            for key, metas in self.unmerged(unknown).items():
                self._resolved[key] = metas and _distinct(self._merged.get(meta.slug, meta) for meta in metas)
        return {key: self._resolved[key] for key in wanted}

    @cached_property
    def _merged(self) -> dict[str, PageMeta]:
        return merges.apply(self.rules.merges, self.unmerged) if self.rules.merges else {}

    def unmerged(self, keys: Iterable[str]) -> dict[str, list[PageMeta]]:
        """The pages that each key leads to, before people's merges are applied."""
        wanted = set(keys)
        written, plain = self.entities.resolve(wanted), self._documents.resolve(wanted)
        # A name that only recurs in unread sources gives way to a model's page of that name.
        plain |= {key: [h for h in plain[key] if h.documents] for key, metas in written.items() if metas}
        names = {meta.key for led_to in (written, plain) for metas in led_to.values() for meta in metas}
        written_named, plain_named = self.entities.resolve(names), self._documents.resolve(names)
        folded: dict[int, PageMeta] = {}
        for name in names:
            minor = [self.entities.minor[name]] if name in self.entities.minor and not written_named[name] else []
            for by_model, extractive in product(written_named[name] or minor, plain_named[name]):
                if (extractive.documents or minor) and _name(by_model) == _name(extractive):
                    folded |= dict.fromkeys((id(by_model), id(extractive)), _folded(by_model, extractive))
        led_to = ((key, written[key] + plain[key]) for key in wanted)
        return {key: metas and _distinct(folded.get(id(h), h) for h in metas) for key, metas in led_to}

    def reached(self, keys: Iterable[str]) -> list[PageMeta]:
        """All the pages that any of these keys lead to."""
        return _distinct(meta for metas in self.resolve(keys).values() for meta in metas)

    def with_other_names(self, keys: Iterable[str]) -> set[str]:
        """These keys, and those of the acronyms, long forms and former names that go with them."""
        return self._documents.other_names.connected(keys)

    def named(self, keys: Iterable[str]) -> list[PageMeta]:
        """The pages whose own name has one of these keys, ordered by key and slug."""
        resolved = self.resolve(keys)
        metas = [meta for key in resolved for meta in resolved[key] if meta.key == key]
        metas += [saved_answer_meta(answer, shared=shared) for answer, shared in self.view.saved(resolved)]
        metas += [meta for kind in self.kinds.values() for meta in kind.named(resolved.keys())]
        return sorted(metas, key=lambda meta: (meta.key, meta.slug))

    def by_slug(self, slug: str) -> PageMeta | None:
        """A subject's page is also found under its aliases, so that a rename breaks no link."""
        whole, part = split_part_slug(slug)
        if part > 1:
            return (meta := self.by_slug(whole)) and replace(meta, part=part)
        key = slug_key(slug)
        exact = [meta for meta in self.named([key]) if meta.slug == slug]
        exact = exact or [self._merged[merged] for merged in [slug] if merged in self._merged]
        found = exact or [h for h in self.resolve([key])[key] if _goes_by(h, slug)]
        found = found or formerly_at(slug, self.resolve([key])[key])
        found = found or [meta for kind in self.kinds.values() if (meta := kind.moved(key, slug))]
        return found[0] if len(found) == 1 else None

    def after(self, slug: str) -> Iterator[PageMeta]:
        """Every page that follows `slug`, which need not exist."""
        position = start = slug_key(slug)
        while keys := self._keys_from(start, 500):
            yield from (meta for meta in self.named(keys) if (meta.key, meta.slug) > (position, slug))
            start = keys[-1] + " "

    def _keys_from(self, start: str, limit: int) -> list[str]:
        generated = (key for kind in self.kinds.values() for key in kind.keys_from(start, limit) if key >= start)
        return sorted({*self.view.keys_from(start, limit), *generated})[:limit]


def slug_key(slug: str) -> str:
    return key_of(slug.partition("--")[0])


def saved_answer_meta(answer: SavedAnswer, *, shared: bool) -> PageMeta:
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


def _goes_by(meta: PageMeta, slug: str) -> bool:
    return bool(meta.entities or meta.named_from) and slug in map(slugify, meta.aliases)


def _name(meta: PageMeta) -> tuple[str, str]:
    """Its key, and the qualifier that tells it from other pages with that key."""
    return meta.key, meta.slug.partition("--")[2]


def _folded(written: PageMeta, plain: PageMeta) -> PageMeta:
    """Joins an extractive page to the model's page of the same name. A document that all can read names the result."""
    documented = plain.documents and plain.shared and not any(e.entity.main and e.shared for e in written.entities)
    return replace(
        plain if documented or (plain.shared and not written.shared) else written,
        aliases=tuple(sorted({*written.aliases, *plain.aliases})),
        keys=written.keys | plain.keys,
        documents=plain.documents,
        other_versions=plain.other_versions,
        entities=written.entities,
        foreign=written.foreign,
    )


def _distinct(metas: Iterable[PageMeta]) -> list[PageMeta]:
    found = {meta.slug: meta for meta in metas}
    return [found[slug] for slug in sorted(found)]
