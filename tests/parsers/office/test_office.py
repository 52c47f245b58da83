import io
import zipfile
from collections.abc import Callable

import pytest

from parsers import limits
from parsers.office.excel import xlsx_file
from parsers.office.powerpoint import pptx_file
from parsers.office.word import docx_file
from schema.documents import Document
from schema.errors import UnreadableError

COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


def archive(name: str, content: bytes = b"<a/>") -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target:
        target.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("parse", [docx_file.parse, pptx_file.parse, xlsx_file.parse])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (COMPOUND_FILE, "old binary Office format"),
        (COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        (b"<html>Sign in</html>", "damaged"),
        (archive("notes.xml")[:-10], "damaged"),
        (archive("notes.xml"), "damaged"),
        (archive("large.xml", bytes(2 * 2**20)), "2 MB of XML"),
    ],
    ids=["binary", "password", "html", "truncated", "other zip", "huge"],
)
def test_the_cause_is_named(
    parse: Callable[[bytes], Document], data: bytes, cause: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(limits, "XML_BYTES", 2**20)
    with pytest.raises(UnreadableError, match=cause):
        parse(data)


def test_a_wrong_extension_is_named() -> None:
    with pytest.raises(UnreadableError, match=r"really a \.xlsx"):
        docx_file.parse(archive("xl/workbook.xml"))
