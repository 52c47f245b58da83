import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import olefile
import pytest

from parsers.office import legacy_formats
from schema.errors import UnreadableError


def test_without_libreoffice_the_remedy_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(legacy_formats, "program", lambda: None)
    with pytest.raises(UnreadableError, match=r"need LibreOffice; install it, or save the file as \.xlsx"):
        legacy_formats.parse(olefile.MAGIC, "xls")


@pytest.mark.parametrize(("status", "cause"), [(0, "could not open"), (134, "stopped with status 134")])
def test_a_failed_conversion_is_named(status: int, cause: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (program := tmp_path / "soffice").write_text(f"#!/bin/sh\nexit {status}\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnreadableError, match=cause):
        legacy_formats.parse(olefile.MAGIC, "ppt")


@pytest.mark.skipif(legacy_formats.program() is None, reason="needs LibreOffice")
def test_an_old_word_file_is_read_without_fetching_its_links(tmp_path: Path) -> None:
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.png"
        (tmp_path / "a.html").write_text(f"<html><p>Zo&euml; gets 25 days.<img src='{url}' width=9 height=9>")
        command = [str(legacy_formats.program()), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
        command += ["--infilter=HTML (StarWriter)", "--convert-to", "doc:MS Word 97", "a.html"]
        subprocess.run(command, cwd=tmp_path, check=True)
        data = (tmp_path / "a.doc").read_bytes()
        requests.clear()
        document = legacy_formats.parse(data, "doc")
        server.shutdown()
    assert url.encode() in data or url.encode("utf-16-le") in data
    assert [block.text for block in document.blocks] == ["Zoë gets 25 days."]
    assert (document.made_with, requests) == (("libreoffice",), [])
