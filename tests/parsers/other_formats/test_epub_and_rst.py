import io
import select
import socket
import subprocess
import sys
import zipfile
from email.message import EmailMessage

import pytest

from compiler.parse.file_reader import FileReader
from parsers import formats, media_types
from parsers.hidden_content import HiddenContent
from parsers.options import Options
from parsers.other_formats import elements
from parsers.process_pool import pool
from schema.errors import UnreadableError
from schema.progress import SILENT
from schema.settings import Settings
from store.db import binaries
from tests.support.installation import write
from tests.support.live_sources import source

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 14), reason="unstructured has no release for this Python")

POLICY = """\
Travel
======

:Owner: Zoë

.. zq is a comment

Booking
-------

Use the `form <https://a.example/form>`_. The cap is 55\\ [1]_.

3. Ask first

   - By mail

4. Book

+------+---------+
| City | Cap     |
+======+=========+
| Oslo | 90      |
+------+         |
| Rome |         |
+------+---------+

.. code:: sh

   book --now

.. figure:: map.png

   Offices are in red.

.. [1] Per night.
"""


@pytest.fixture(scope="module")
def options():
    return Options(pandoc=binaries.pandoc(Settings().cache, SILENT))


def book(*chapters, more=()):
    names = [f"ch {number}.xhtml".replace(" ", "%20") for number in range(len(chapters))]
    items = "".join(
        f'<item id="c{at}" href="{name}" media-type="application/xhtml+xml"/>' for at, name in enumerate(names)
    )
    spine = "".join(f'<itemref idref="c{at}"/>' for at in range(len(names)))
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
        '<rootfile full-path="text/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
        "text/book.opf": '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<metadata><dc:title>Handbook</dc:title></metadata><manifest>{items}"
        '<item id="cover" href="cover.png" media-type="image/png" properties="cover-image"/>'
        f"</manifest><spine>{spine}</spine></package>",
        "text/cover.png": "x",
    }
    for number, chapter in enumerate(chapters):
        files[f"text/ch {number}.xhtml"] = (
            f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{chapter}'
            "</body></html>"
        )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in (files | dict(more)).items():
            archive.writestr(name, content)
    return file.getvalue()


def texts(document):
    return [block.text for block in document.blocks]


def test_rst_keeps_its_structure_in_the_sandbox():
    document, _ = FileReader(settings=Settings()).read(media_types.media_type("travel.rst"), POLICY.encode())
    assert document.title == "Travel"
    assert [(block.kind, block.level, block.number, block.text) for block in document.blocks] == [
        ("paragraph", 0, None, "Owner: Zoë"),
        ("heading", 2, None, "Booking"),
        ("paragraph", 0, None, "Use the form. The cap is 55[1]."),
        ("item", 1, 3, "Ask first"),
        ("item", 2, None, "By mail"),
        ("item", 1, 4, "Book"),
        ("row", 0, None, "City: Oslo; Cap: 90"),
        ("row", 0, None, "City: Rome; Cap: 90"),
        ("code", 0, None, "book --now"),
        ("paragraph", 0, None, "Offices are in red."),
        ("item", 1, 1, "Per night."),
    ]
    assert [(link.start, link.end, link.url) for link in document.blocks[2].links] == [
        (8, 12, "https://a.example/form")
    ]


def test_a_book_is_read_in_the_sandbox_without_its_hidden_text():
    data = book(
        "<h1>Leave</h1><p hidden=''>zq</p><p style='display:none'>zq</p><p>You get <del>zq</del>25&nbsp;days.</p>",
        "<h1>Desks</h1><table><tr><th>Name</th><th>Desk</th></tr><tr><td>Zoë</td><td>north</td></tr>"
        "<tr style='display:none'><td>zq</td><td>zq</td></tr></table>",
    )
    document, _ = FileReader(settings=Settings()).read(media_types.media_type("download", data), data)
    assert (document.title, texts(document)) == (
        "Handbook",
        ["Leave", "You get 25 days.", "Desks", "Name: Zoë; Desk: north"],
    )
    assert document.has_hidden and document.omissions[:2] == (
        "hidden rows in tables: 1",
        "pieces of struck-out text left out: 1",
    )


def test_a_book_keeps_its_captions(options):
    data = book('<figure><img src="a.png" alt="Map"/><figcaption aria-hidden="true">Map</figcaption></figure>')
    assert texts(formats.parse(media_types.EPUB, data, options)) == ["Map"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>-5 degrees</p><p>7</p>", ["-5 degrees", "7"]),
        ("<p>Up to 10<sup>3</sup> <img src=x alt=y>rows", ["Up to 10³ y rows"]),
        (
            "<p>Before<main>Within</main><details><summary>Why</summary>Because</details>",
            ["Before", "Within", "Why", "Because"],
        ),
        ("<table><tr><td><h1>News</h1><td><p>Lunch is free.</table>", ["News", "Lunch is free."]),
        ("<p data-page-number=9>Lunch", ["Lunch"]),
        ("<dl><dt>Cap<dd>55<dt>Owner<dd><p>Ada</p></dl>", ["Cap: 55", "Owner: Ada"]),
        ("<font>" * 2000 + "Lunch", ["Lunch"]),
        ("<div>" * 2000 + "Lunch", ["Lunch"]),
    ],
    ids=range(8),
)
def test_markup_that_the_library_would_misread(markup, expected):
    assert [block.text for block in elements.read(markup, HiddenContent())] == expected


def test_a_document_pulls_in_no_file_and_no_address(options, tmp_path):
    """Outside the parser sandbox, which not every system has."""
    (other := tmp_path / "other.txt").write_text("zq")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        frames = f'<iframe src="{url}"></iframe><iframe src="{other}"></iframe><img src="{url}"/>'
        text = (
            f"Lunch is free.\n\n.. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\n"
            f".. raw:: html\n   :url: {url}\n\n.. image:: {url}\n\n.. raw:: html\n\n   {frames}\n"
        )
        document = formats.parse(media_types.RST, text.encode(), options)
        assert texts(document) == ["Lunch is free."]
        assert document.omissions[0] == "included files, which are never read: 3"
        assert texts(formats.parse(media_types.EPUB, book(f"<p>Lunch</p>{frames}"), options)) == ["Lunch"]
        for option in (f":file: {other}", f":url: {url}"):
            with pytest.raises(UnreadableError, match="from another file"):
                formats.parse(media_types.RST, f".. csv-table::\n   {option}\n".encode(), options)
        assert not select.select([server], [], [], 0)[0]


def test_the_library_opens_no_connection_and_loads_no_language_model(options):
    """In a new process, since the library reports its use when it is first imported."""
    script = f"""
import os, sys, threading
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "urllib.Request"):
        os._exit(3)
sys.addaudithook(refuse)
from parsers import formats, options
document = formats.parse("{media_types.RST}", b"Lunch is free.", options.Options(pandoc={options.pandoc!r}))
for thread in threading.enumerate()[1:]:
    thread.join(20)
print(document.blocks[0].text, "en_core_web_sm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], env={}, text=True) == "Lunch is free. False\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (book("<p>Lunch</p>")[:200], "damaged"),
        (book("<p>Lunch</p>", more={"text/book.opf": "<package/>"}), "damaged"),
        (book("x", more={"META-INF/encryption.xml": '<a><CipherReference URI="text/ch%200.xhtml"/></a>'}), "DRM"),
    ],
    ids=["cut", "no chapters", "locked"],
)
def test_the_cause_is_named(options, data, cause):
    with pytest.raises(UnreadableError, match=cause):
        formats.parse(media_types.EPUB, data, options)


def test_pandoc_is_installed_for_the_first_file_that_needs_it(options, tmp_path, monkeypatch):
    def install(_, prefix):
        (prefix / "bin").mkdir(parents=True)
        (prefix / "bin" / "pandoc").symlink_to(options.pandoc)

    mail = EmailMessage()
    mail["Subject"] = "Lunch"
    mail.add_attachment("Lunch is free.", filename="lunch.rst")
    monkeypatch.setattr(binaries, "install", install)
    pool.close()  # so that the library is first imported inside the sandbox
    reader = FileReader(settings=Settings(cache=tmp_path))
    reader.read(media_types.TEXT, b"Lunch is free.")
    assert not binaries.present_pandoc(tmp_path)
    assert texts(reader.read(media_types.MAIL, mail.as_bytes())[0])[-1] == "Lunch is free."


def test_a_file_waits_for_pandoc_and_is_read_when_that_comes(bible, options, tmp_path, monkeypatch):
    def offline(*_):
        raise OSError("no route")

    files = {"travel.rst": POLICY, "leave.md": "# Leave\n\nStaff get 20 days of paid leave a year."}
    with monkeypatch.context() as patch:
        patch.setattr(binaries, "install", offline)
        bible.using(cache=tmp_path / "cache").build(write(tmp_path / "docs", files))
    assert "needs Pandoc" in source(bible, "docs").skipped[0].reason and bible.slugs() == {"leave"}
    bible.build()
    assert [skip.reason for skip in source(bible, "docs").skipped] == ["pictures left out: 1"]
    assert "The cap is 55" in bible.page("travel")
