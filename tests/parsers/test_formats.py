"""Telling what a file is, whatever it is called."""

import io
import subprocess
import sys
import zipfile

import docx
import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from parsers import formats, limits, media_types
from parsers.options import Options
from schema.errors import UnreadableError

FACT = "The kiln fires at 900 degrees."


def pdf(text=FACT, **options):
    canvas = Canvas(file := io.BytesIO(), **options)
    canvas.drawString(72, 720, text)
    canvas.save()
    return file.getvalue()


def word(password=None):
    document = docx.Document()
    document.add_paragraph(FACT)
    document.save(file := io.BytesIO())
    if password:
        OOXMLFile(file).encrypt(password, file := io.BytesIO())
    return file.getvalue()


def read(name, content, **options):
    document = formats.parse(media_types.media_type(name, content), content, Options(**options))
    return [block.text for block in document.blocks]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("kiln.docx", pdf()),
        ("kiln", pdf()),
        ("kiln", b"\r\n" + pdf()),
        ("kiln.pdf.download", pdf()),
        ("KILN.PDF ", word()),
        ("kiln.doc", word()),
        ("kiln.zip", word()),
        ("kiln.doc", b"{\\rtf1\\ansi " + FACT.encode() + b"\\par}"),
        ("kiln.doc", f"<html><body><p>{FACT}</p></body></html>".encode("utf-16")),
        ("kiln.txt", f"<!DOCTYPE html>\n<p>{FACT}</p>".encode()),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_wrong_extension_changes_nothing(name, content):
    assert read(name, content) == [FACT]


def test_a_table_that_an_exporter_called_xls_is_read():
    for content in (b"Item\tCost\nTea\t2\n", b"<table><tr><th>Item<th>Cost<tr><td>Tea<td>2</table>"):
        assert read("prices.xls", content) == ["Item: Tea; Cost: 2"]


def test_what_no_parser_reads_has_no_type():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "Only a folder's name")
    named = {"md": b"", "a.md.bak": b"# A", "logo.ai": pdf(), "a.zip": file.getvalue(), "b.zip": b"PK\x03\x04?"}
    assert {media_types.media_type(name, content) for name, content in named.items()} == {None}
    assert media_types.media_type("a/B.MD") == media_types.media_type("b.markdown") == "text/markdown"


def test_a_protected_office_file_opens_with_its_password_alone():
    locked = word("open sesame")
    assert read("kiln.docx", locked, passwords=("other", "open sesame")) == [FACT]
    with pytest.raises(UnreadableError, match="none of this source's passwords"):
        read("kiln.docx", locked, passwords=("other",))
    with pytest.raises(UnreadableError, match="password-protected"):
        read("kiln.xlsx", locked)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 2\n", "Git LFS pointer"),
        (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(2000), "damaged Office"),
        (word()[:3000], "damaged"),
    ],
    ids=["pointer", "container", "truncated"],
)
def test_a_file_that_only_looks_like_a_document_names_its_cause(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read("kiln.docx", content)


def test_nesting_and_length_are_capped(monkeypatch):
    mail = b"Subject: Deepest\nMIME-Version: 1.0\n\nZqdeep.\n"
    for depth in range(limits.NESTING + 1):
        head = b"Subject: Fwd\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b%d\n\n" % depth
        parts = (b"\nSee below.", b"Content-Type: message/rfc822\n\n" + mail)
        mail = head + b"".join(b"--b%d\n%b\n" % (depth, part) for part in parts) + b"--b%d--\n" % depth
    document = formats.parse(media_types.MAIL, mail)
    assert "Zqdeep" not in str(document.blocks) and document.omissions
    monkeypatch.setattr(limits, "CHARACTERS", 10)
    with pytest.raises(UnreadableError, match="30 characters, and the limit is 10"):
        read("kiln.txt", FACT.encode())


def test_case_15_a_text_pdf_is_read_with_empty_caches_and_no_network(tmp_path):
    script = (
        "import sys\n"
        "sys.addaudithook(lambda event, _: event.startswith(('socket.conn', 'socket.get')) and sys.exit(event))\n"
        "from parsers.formats import parse\n"
        "print(parse('application/pdf', sys.stdin.buffer.read()).blocks[0].text)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=pdf(), env={"HOME": str(tmp_path)}, capture_output=True)
    assert (done.stdout.decode().strip(), list(tmp_path.iterdir())) == (FACT, []), done.stderr


@pytest.mark.parametrize("text", ["GIFT POLICY", "BMW leases", "I Introduction", "MZ team", "RIFF notes", "PK list"])
def test_text_that_begins_like_a_binary_signature_stays_text(text: str) -> None:
    assert read("note.txt", text.encode()) == [text]


@pytest.mark.parametrize("kind", ["png", "jpeg", "tiff", "webp"])
def test_a_picture_is_recognised_without_its_extension(kind: str) -> None:
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), kind)
    assert media_types.media_type("scan", file.getvalue()) == f"image/{kind}"


@pytest.mark.parametrize("text", ["Ticket: 44\nMessage-ID: 9\nOwner: Ann", "<table> and <div> are banned.\nAsk Ann."])
def test_text_that_only_begins_like_mail_or_a_page_stays_text(text: str) -> None:
    assert " ".join(read("note.txt", text.encode())).split() == text.split()
