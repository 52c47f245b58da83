"""Converts a file to HTML with Pandoc, by way of `unstructured`."""

import io
import os
import re

from parsers.options import NO_PANDOC, Options
from schema.errors import UnreadableError

_NOTE_MARK = re.compile(r'<a\s[^<>]*class="footnote-ref"[^<>]*><sup>(\d+)</sup></a>')
_NOTE_BACKLINK = re.compile(r'<a\s[^<>]*class="footnote-back"[^<>]*>[^<>]*</a>')


def to_html(data: bytes, source_format: str, options: Options, *, failure: str) -> str:
    """`failure` is the message for a file that Pandoc refuses. Call `unstructured_setup.load` first.

    The library runs Pandoc with --sandbox, so a document cannot include a file or fetch an address.
    """
    from unstructured.errors import UnprocessableEntityError
    from unstructured.file_utils.file_conversion import convert_file_to_html_text_using_pandoc

    if options.pandoc is None:
        raise UnreadableError(NO_PANDOC)
    os.environ["PYPANDOC_PANDOC"] = options.pandoc
    try:
        markup: str = convert_file_to_html_text_using_pandoc(source_format, file=io.BytesIO(data))
    except (RuntimeError, UnprocessableEntityError) as error:  # its own message may quote the file
        raise UnreadableError(failure) from error
    return _NOTE_BACKLINK.sub("", _NOTE_MARK.sub(r"[\1]", markup))
