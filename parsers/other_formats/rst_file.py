"""Reads reStructuredText."""

import re

from parsers.decoding import decode
from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.html import html_blocks
from parsers.left_out import LeftOut, with_left_out
from parsers.options import Options
from parsers.other_formats import elements, pandoc, unstructured_setup
from schema.documents import Document

_INCLUDE = re.compile(r"^ *\.\. +(?:literal)?include::|^ +:(?:file|url): ", re.MULTILINE)
_FAILURE = "the file is not valid reStructuredText, or a table in it comes from another file, which is never read"


def parse(data: bytes, options: Options) -> Document:
    unstructured_setup.load()
    source, hidden, left_out = decode(data), HiddenContent(), LeftOut()
    markup = pandoc.to_html(source.encode(), "rst", options, failure=_FAILURE)
    title, blocks = html_blocks.split_title(elements.read(markup, hidden, left_out), None)
    includes = len(_INCLUDE.findall(source))
    omissions = (f"included files, which are never read: {includes}",) if includes else ()
    document = Document(blocks=tuple(blocks), title=title, made_with=("pandoc",), omissions=omissions)
    return with_left_out(with_hidden_notes(document, hidden.notes("in tables")), left_out)
