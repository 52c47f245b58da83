"""Files that need a password, a tool, or more time or memory than they may have."""

import io
import os
import signal
import threading

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption

from compiler.parse.file_reader import FileReader
from parsers.process_pool import pool
from schema.errors import UnreadableError
from schema.settings import Settings
from services.integrity import verify
from store.db import binaries
from tests.parsers.test_formats import FACT, pdf
from tests.support.installation import write
from tests.support.live_sources import eventually, source

LEAVE = {"leave.md": "# Leave\n\nStaff get 20 days of paid leave a year."}
SLOW = b"A line of a long table,1,2,3\n" * 400_000


def reasons(bible):
    return [skipped.reason for skipped in source(bible, "docs").skipped]


def test_a_protected_file_is_read_once_its_source_has_the_password(bible, tmp_path, monkeypatch):
    bible.build(write(tmp_path / "docs", {"kiln.pdf": pdf(encrypt=StandardEncryption("zqsesame")), **LEAVE}))
    assert "bible source password" in reasons(bible)[0]
    bible.admin("PUT", "/sources/docs/passwords", passwords=["wrong"]).raise_for_status()
    bible.build(), bible.build()
    assert len(reasons(bible)) == 1 and len(bible.sql("TABLE renditions")) == 3

    monkeypatch.setenv("KILN", "zqsesame")
    bible.shell("source password docs --env KILN")
    assert reasons(bible) == [] and FACT in bible.page("kiln")
    assert "zqsesame" not in str(bible.sql("TABLE sources") + bible.sql("TABLE audit_contents"))
    cited = bible.pages()["company/kiln"]["citations"][0]["source"]["id"]
    assert "page.png" not in bible.browser("eve").get(f"/source/{cited}").raise_for_status().text
    bible.shell("source password docs --forget")
    assert FACT in bible.page("kiln") and verify(bible.store).damage == []


def test_a_scan_waits_for_tesseract_and_is_read_when_that_comes(bible, tmp_path, tesseract, monkeypatch):
    image = Image.new("L", (900, 200), 255)
    ImageDraw.Draw(image).text((40, 70), FACT, fill=0, font=ImageFont.load_default(44))
    image.save(scan := io.BytesIO(), "PNG")

    def offline(*_):
        raise OSError("no route")

    without = bible.using(cache=tmp_path / "cache")
    with monkeypatch.context() as patch:
        patch.setattr(binaries, "install", offline)
        patch.setattr("shutil.which", lambda *_, **__: None)
        without.build(write(tmp_path / "docs", {"kiln.png": scan.getvalue(), **LEAVE}))
    assert "Tesseract could not be installed" in reasons(bible)[0] and bible.slugs() == {"leave"}
    bible.build()
    assert reasons(bible) == [] and FACT in bible.page("kiln") and verify(bible.store).damage == []


def test_a_part_that_was_left_out_is_named(bible, tmp_path):
    mail = (
        b"Subject: Kiln\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n%b\n--b\n"
        % FACT.encode()
    )
    mail += b'Content-Type: application/pdf\nContent-Disposition: attachment; filename="a.pdf"\n\n%PDF-1.4 ?\n--b--\n'
    bible.build(write(tmp_path / "docs", {"kiln.eml": mail}))
    (skip,) = source(bible, "docs").skipped
    assert skip.partial and "attachment" in skip.reason and FACT in bible.page("kiln")
    assert "Partly read kiln.eml" in bible.shell("status")


@pytest.mark.parametrize(
    ("limit", "cause"), [({"parse_seconds": 0.05}, "BIBLE_PARSE_SECONDS"), ({"parse_megabytes": 256}, "MEGABYTES")]
)
def test_a_file_over_a_limit_is_refused_and_the_next_is_read(limit, cause):
    with pytest.raises(UnreadableError, match=cause):
        FileReader(settings=Settings(**limit)).read("text/csv", SLOW * 3)
    assert FileReader(settings=Settings()).read("text/plain", FACT.encode())[0].blocks[0].text == FACT


def test_a_crash_costs_one_file_and_no_worker_sees_a_secret(bible, tmp_path, monkeypatch):
    pool.close()
    for name in ("OPENAI_API_KEY", "LANGFUSE_SECRET_KEY", "HOMEBREW_GITHUB_API_TOKEN", "PYTHONANYWHERE_TOKEN"):
        monkeypatch.setenv(name, "zqkey")
    run, environments = pool._Worker.run, []

    def crashing(worker, setup, task, content, seconds):
        if content == SLOW:
            pid = worker._process.pid
            with open(f"/proc/{pid}/environ") as file:  # noqa: PTH123
                environments.append(file.read())
            threading.Timer(0.05, os.killpg, [pid, signal.SIGSEGV]).start()
        return run(worker, setup, task, content, seconds)

    monkeypatch.setattr(pool._Worker, "run", crashing)
    bible.build(write(tmp_path / "docs", {"big.csv": SLOW, **LEAVE})), bible.build()
    assert "crashed" in reasons(bible)[0] and bible.slugs() == {"leave"}
    assert len(environments) == 1 and "PATH=" in environments[0] and "zqkey" not in environments[0]


def test_a_worker_ends_with_its_parent():
    (worker := pool._Worker(1024)).start()
    worker._socket.close()
    eventually(lambda: not worker.is_alive)
    assert not worker._scratch.exists()
    worker.stop()


def test_odd_names_and_clutter(bible, tmp_path):
    names = [
        "Qualité & sécurité #2 (final).MD",
        "a?b*c|d;e\n.txt",
        "-rf 100%.Txt",
        "休暇 [1].text",
        "\udce9t\udce9.txt",
    ]
    files = {name: f"The kiln number {n} fires at 900 degrees." for n, name in enumerate(names)}
    clutter = dict.fromkeys(["~$plan.docx", ".~lock.plan.odt#", "Thumbs.db", "._a.pdf", "~WRL0001.tmp"], "?")
    bible.build(write(tmp_path / "docs", files | clutter))
    cited = [citation["source"] for page in bible.pages().values() for citation in page["citations"]]
    assert reasons(bible) == [] and len({citation["id"] for citation in cited}) == len(names)
    assert all("900" in bible.get(citation["url"]).text for citation in cited)
