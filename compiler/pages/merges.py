"""Joins the pages that a person has merged. A merge applies only while the whole team can read both pages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from compiler.pages.page_structure import PageMeta
from store.wiki.wiki_reader import PageMerge


def item_of(meta: PageMeta) -> str | None:
    """The item that tells a page from others with the same key."""
    return next((item for item, _ in meta.items), None)


def apply(
    merges: Sequence[PageMerge], resolve: Callable[[Iterable[str]], Mapping[str, list[PageMeta]]]
) -> dict[str, PageMeta]:
    """For the slug of each page that takes part in a merge, the page that it has become."""
    metas = resolve({key for merge in merges for key in (merge.key, merge.into_key)})
    become: dict[str, PageMeta] = {}

    def current(key: str, item: str | None) -> PageMeta | None:
        fitting = (h for h in metas[key] if h.shared and h.key == key and (not item or item in dict(h.items)))
        meta = next(fitting, None)
        return meta and become.get(meta.slug, meta)

    for merge in merges:
        gone, kept = current(merge.key, merge.item), current(merge.into_key, merge.into_item)
        if gone and kept and gone.slug != kept.slug:
            joined = _joined(gone, kept)
            become |= dict.fromkeys([joined.slug, *joined.redirects], joined)
    return become


def _joined(gone: PageMeta, kept: PageMeta) -> PageMeta:
    return replace(
        kept,
        aliases=tuple(sorted({*kept.aliases, *gone.aliases, gone.title} - {kept.title})),
        keys=kept.keys | gone.keys,
        documents=tuple(sorted([*kept.documents, *gone.documents], key=lambda document: not document.shared)),
        other_versions=(*kept.other_versions, *gone.other_versions),
        entities=(*kept.entities, *gone.entities),
        foreign=(kept.foreign | gone.foreign) - kept.placements - gone.placements,
        redirects=(*kept.redirects, gone.slug, *gone.redirects),
    )


def partners(merges: Sequence[PageMerge], keys: set[str]) -> set[str]:
    """These keys, and those of the pages that they are merged with, which come back if one of them goes."""
    pairs = [{merge.key, merge.into_key} for merge in merges]
    while more := {key for pair in pairs if pair & keys for key in pair} - keys:
        keys = keys | more
    return keys
