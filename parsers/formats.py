"""The entry point of the parsers. It chooses a parser by the file's content, even if its extension is wrong."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import olefile

from parsers import limits, media_types
from parsers.cleaning import clean
from parsers.decoding import decode
from parsers.exports import notion
from parsers.options import DEFAULT_OPTIONS, NeedsTesseractError, Options
from parsers.pictures.placing import without_pictures
from parsers.tables import captions
from parsers.text import long_text
from schema.documents import Block, Document, pack
from schema.errors import UnreadableError

# Raise this when any parser's output changes, so that unchanged files are parsed again.
VERSION = 4

_LEGACY = {media_types.DOC: "doc", media_types.XLS: "xls", media_types.PPT: "ppt"}
# Some exporters give plain text or CSV an Office extension.
_IN_PLAIN_TEXT = {
    media_types.DOC: media_types.TEXT,
    media_types.WORD: media_types.TEXT,
    media_types.XLS: media_types.CSV,
    media_types.SHEETS: media_types.CSV,
}
_OPENINGS = {
    media_types.HTML: r"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*"
    r"<((!doctype html|html|body)\b|(head|meta|table)\b[^>]*>\s*<)",
    media_types.VTT: r"WEBVTT\b",
    media_types.SRT: r"\s*\d+\n\d\d:\d\d:\d\d[,.]\d+ --> ",
    # Tickets and logs have a Message-ID too, but no sender.
    media_types.MAIL: r"(?i)((?=(.+\n)*?mime-version:)|(?=(.+\n)*?message-id:)(?=(.+\n)*?from:))"
    r"[\w-]+: .*\n([\w-]+:|[ \t])",
}
_BUNDLES = (media_types.MAIL, media_types.OUTLOOK, media_types.EPUB)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def parse(media_type: str, data: bytes, options: Options = DEFAULT_OPTIONS) -> Document:
    """Returns a document that has text or a redirect. Any fault of the file raises UnreadableError."""
    if not data:
        raise UnreadableError("the file is empty")
    if data.startswith(_LFS_POINTER):
        raise UnreadableError("the file is only a Git LFS pointer; run `git lfs pull` in its folder")
    try:
        document = notion.with_named_references(clean(_detect_and_read(media_type, data, options)))
        document = replace(document, blocks=pack(_with_captions(document.blocks)))
    # A broken installation is not the fault of one file.
    except (UnreadableError, NeedsTesseractError, ImportError, MemoryError):
        raise
    except Exception as error:
        # Only the type, because a library's message may quote the file.
        raise UnreadableError(f"the parser failed on this file ({type(error).__name__})") from error
    if not document.blocks and not document.redirect:
        lack = "the file has a title but no text" if document.title else "the file has no text"
        raise UnreadableError("; ".join([lack, *document.omissions]))
    limits.check(sum(len(block.text) for block in document.blocks), limits.CHARACTERS, "characters")
    # Pictures are taken from the original, so it must be one that a reader could download and open as it is.
    is_wrapped = options.depth or {"password", "libreoffice"}.intersection(document.made_with)
    return without_pictures(document) if is_wrapped or document.has_hidden or media_type in _BUNDLES else document


def _with_captions(blocks: Iterable[Block]) -> Iterator[Block]:
    """Works on one run of blocks at a time, and ends a run only far from any table."""
    run: list[Block] = []
    for block in blocks:
        run.append(block)
        if len(run) % 1000 == 0 and not any(near.cells for near in run[-20:]):
            yield from captions.attach(run[:-10])
            del run[:-10]
    yield from captions.attach(run)


def _detect_and_read(declared: str, data: bytes, options: Options) -> Document:
    if not data.startswith(olefile.MAGIC):
        return _read(media_types.type_from_content(data) or _text_type(declared, data), data, options)
    from parsers.office import ole_container

    kind, plain, locked = ole_container.opened(data, options.passwords)
    document = _read(kind, plain, options)
    return replace(document, made_with=(*document.made_with, "password")) if locked else document


def _text_type(declared: str, data: bytes) -> str:
    """The text format that the first lines show, or else the declared type."""
    if declared not in (media_types.MARKDOWN, media_types.RST):
        with suppress(UnreadableError):
            head = decode(data[:4096], strict=False)
            plain = _IN_PLAIN_TEXT.get(declared) if head.strip().count("\n") and not head.startswith("<") else None
            return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, head)), plain or declared)
    return declared


def _parse_attachment(options: Options, name: str, content: bytes) -> Document:
    if options.depth >= limits.NESTING:
        raise UnreadableError(f"attachments are nested more than {limits.NESTING} deep")
    if (kind := media_types.media_type(name, content)) is None:
        raise UnreadableError("its type is not supported")
    return parse(kind, content, replace(options, depth=options.depth + 1))


def _read(kind: str, data: bytes, options: Options) -> Document:
    # Imported on first use: the Office and PDF libraries are slow to load.
    match kind:
        case media_types.PDF:
            from parsers.pdf import pdf_file

            return pdf_file.parse(data, options)
        case _ if kind.startswith("image/"):
            from parsers.ocr import images

            return images.parse(data, options)
        case media_types.MAIL:
            from parsers.mail import eml_file

            return eml_file.parse(data, partial(_parse_attachment, options))
        case media_types.OUTLOOK:
            from parsers.mail import msg_file

            return msg_file.parse(data, partial(_parse_attachment, options))
        case media_types.EPUB:
            from parsers.other_formats import epub_file

            return epub_file.parse(data, options)
        case media_types.RST:
            from parsers.other_formats import rst_file

            return rst_file.parse(data, options)
        case media_types.DOC | media_types.XLS | media_types.PPT:
            from parsers.office import legacy_formats

            return legacy_formats.parse(data, _LEGACY[kind])
        case media_types.MARKDOWN:
            from parsers.text.markdown import parse as read
        case media_types.TEXT:
            from parsers.text.plain_text import parse as read
        case media_types.HTML:
            from parsers.html.html_file import parse as read
        case media_types.CSV | media_types.TSV:
            from parsers.tables.csv_files import parse as read
        case media_types.VTT | media_types.SRT:
            from parsers.text.subtitles import parse as read
        case media_types.RTF:
            from parsers.office.rtf.rtf_file import parse as read
        case media_types.WORD:
            from parsers.office.word.docx_file import parse as read
        case media_types.SLIDES:
            from parsers.office.powerpoint.pptx_file import parse as read
        case media_types.SHEETS:
            from parsers.office.excel.xlsx_file import parse as read
        case media_types.ODT | media_types.ODS | media_types.ODP:
            from parsers.office.opendocument.odf_file import parse as read
        case _:
            raise UnreadableError(f"files of type {kind} are not supported")
    return long_text.parse(data, read) if kind in (media_types.TEXT, media_types.MARKDOWN) else read(data)
