"""Finds LibreOffice, without loading any parser."""

import shutil

_MAC_PROGRAMS = "/Applications/LibreOffice.app/Contents/MacOS"  # its installer leaves PATH alone


def program() -> str | None:
    """The path of LibreOffice's program, or None if it is not installed."""
    return shutil.which("soffice") or shutil.which("libreoffice") or shutil.which("soffice", path=_MAC_PROGRAMS)
