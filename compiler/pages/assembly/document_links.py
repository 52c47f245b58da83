"""Finds the pages that a document's links lead to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from compiler.extract.title_and_type import address, is_generic
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import DocumentLinks, MainSource, PageMeta, ShownBlock
from store.wiki import documents
from store.wiki.documents import StoredPart
from text import anchors
from text.words import key_of

_PAGE_SUFFIXES = ("", ".md", ".markdown", ".html", ".htm")


def resolve(catalog: Catalog, main: MainSource, stored: StoredPart, blocks: Sequence[ShownBlock]) -> DocumentLinks:
    path, origin = main.source.path, stored.origin
    labels = {link.url: shown.block.text[link.start : link.end] for shown in blocks for link in shown.links}
    meant = {url: key for url in labels if (key := address(url, path, origin))}
    looked_up = catalog.resolve(meant.values())
    others = {url: [*_other_readings(url, path, origin)] for url, key in meant.items() if not looked_up[key]}
    names = {url: name for url in others if (name := _name(url))}
    looked_up |= catalog.resolve({*names.values(), *(key for keys in others.values() for key in keys)})
    pages: dict[str, PageMeta] = {}
    for url, key in meant.items():
        found = [meta for reading in (key, *others.get(url, ())) for meta in looked_up[reading]]
        # A site redirects the address of a page that has moved. Here only its name is left to go by.
        namesakes = [meta for meta in looked_up[names[url]] if meta.units] if url in names else []
        if found or len(namesakes) == 1:
            pages[url] = (found or namesakes)[0]
    fragments = {anchors.key(url.partition("#")[2]) for url in labels if "#" in url}
    return DocumentLinks(
        pages=pages,
        broken=[(labels[url], url) for url in meant if url not in pages],
        parts=documents.parts_with(catalog.view.db, main.unit, fragments) if stored.parts > 1 and fragments else {},
        looked_up=looked_up,
    )


def _target(url: str) -> str:
    return re.split(r"[?#]", url, maxsplit=1)[0].strip()


def _other_readings(url: str, path: str, origin: str) -> Iterator[str]:
    """A site may serve each page as a folder, and its root may lie below or above the folder that was registered."""
    target, file = _target(url), PurePosixPath(path)
    if target == "/":  # the home page, for which no folder's own page can stand
        return iter(())
    bases = [*file.parents] if target.startswith("/") else [file.parent, file.parent / file.stem, *file.parents]
    routes = [posixpath.join("/", str(base), target.lstrip("/")) for base in bases]
    names = target.strip("/").split("/")
    outer = (at for at in range(1, len(names)) if f"/{origin}".endswith("/" + unquote("/".join(names[:at]))))
    routes += ("/" + "/".join(names[at:]) for at in outer)
    return filter(None, (address(posixpath.normpath(route), "", origin) for route in routes))


def _name(url: str) -> str:
    file = PurePosixPath(unquote(_target(url)))
    name = file.stem.replace("-", " ").replace("_", " ")
    return key_of(name) if file.suffix.lower() in _PAGE_SUFFIXES and not is_generic(name) else ""
