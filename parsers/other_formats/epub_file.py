"""Reads epub books."""

import io
import posixpath
import warnings
import zipfile
from urllib.parse import unquote

from bs4 import BeautifulSoup, UnusualUsageWarning

from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.html import html_blocks, html_file
from parsers.left_out import LeftOut, with_left_out
from parsers.office.zip_container import Package, opened, xml
from parsers.options import Options
from parsers.other_formats import elements, pandoc, unstructured_setup
from schema.documents import Document
from schema.errors import UnreadableError

_CONTAINER = "META-INF/container.xml"
_FAILURE = "the file is damaged or is not an .epub file; get another copy"


def parse(data: bytes, options: Options) -> Document:
    unstructured_setup.load()
    hidden, left_out = HiddenContent(), LeftOut()
    with opened(data, ".epub") as (package, _):
        stated_title, book = _visible_book(package, hidden, left_out)
    markup = pandoc.to_html(book, "epub", options, failure=_FAILURE)
    title, blocks = html_blocks.split_title(elements.read(markup, hidden, left_out), stated_title)
    document = Document(blocks=tuple(blocks), title=title, made_with=("pandoc",))
    return with_left_out(with_hidden_notes(document, hidden.notes("in tables")), left_out)


def _visible_book(package: Package, hidden: HiddenContent, left_out: LeftOut) -> tuple[str | None, bytes]:
    """Returns the book's title, and a copy of the book with only the visible text of its chapters.

    Hidden text has to go first, because Pandoc drops the attributes that hide a paragraph and keeps its text.
    """
    index_path = package.xml(_CONTAINER).find(".//{*}rootfile").get("full-path")
    index = package.xml(index_path)
    chapters = {
        posixpath.normpath(posixpath.join(posixpath.dirname(index_path), unquote(item.get("href"))))
        for item in index.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "")
    }
    # Books without DRM list their embedded fonts here too.
    if encryption := package.read("META-INF/encryption.xml"):
        encrypted = {unquote(reference.get("URI", "")) for reference in xml(encryption).iter("{*}CipherReference")}
        if encrypted & chapters:
            raise UnreadableError("the book is locked by rights management (DRM); get an unprotected copy")

    with zipfile.ZipFile(book := io.BytesIO(), "w") as archive:
        for path in (_CONTAINER, index_path):
            archive.writestr(path, package.read(path) or b"")
        for path in sorted(chapters):
            if (chapter := package.read(path)) is not None:
                archive.writestr(path, _visible_chapter(chapter, hidden, left_out))
    return " ".join(index.findtext("{*}metadata//{*}title", "").split()) or None, book.getvalue()


def _visible_chapter(chapter: bytes, hidden: HiddenContent, left_out: LeftOut) -> bytes:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusualUsageWarning)
        # This parser knows both XHTML's self-closing tags and HTML's named characters.
        page = BeautifulSoup(html_file.decoded(chapter), "html.parser")
    elements.remove_hidden(page, hidden, left_out)
    return page.encode()
