"""Imports `unstructured` so that it sends nothing and downloads nothing."""

import logging
import os
import sys
from functools import cache

from schema.errors import UnreadableError


def silence() -> None:
    """Turns off the library's telemetry and its log. Call this before the library is imported."""
    os.environ.update(DO_NOT_TRACK="1", SCARF_NO_ANALYTICS="true", UNSTRUCTURED_DISABLE_NOTICE="1")
    # Numba would write what it compiles beside the library, which the sandbox forbids.
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    # These logs may quote the file.
    for name in ("unstructured", "pdfminer", "pypandoc"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


@cache
def load() -> None:
    """Imports the library's HTML partitioner. Readers call this first, so a parser worker pays for it only once."""
    if sys.version_info >= (3, 14):
        raise UnreadableError("msg, epub and rst files need Python 3.13 or earlier; save the file as .eml or .pdf")
    silence()
    from unstructured.documents.elements import Text
    from unstructured.partition.html import parser

    # The library guesses what kind of text each paragraph is, with a spaCy model that it would download from GitHub.
    # We have no use for the guess, which also takes the sign of "-5 degrees" for a bullet and drops it.
    parser.derive_element_type_from_text = lambda text: Text
