import subprocess
from pathlib import Path

import docx
import pytest

from connectors.parsers import legacy
from connectors.parsers.office import COMPOUND_FILE
from schema.errors import UnreadableError


def test_without_libreoffice_the_remedy_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(legacy, "program", lambda: None)
    with pytest.raises(UnreadableError, match=r"need LibreOffice; install it, or save the file as \.xlsx"):
        legacy.parse(COMPOUND_FILE, "xls")


@pytest.mark.parametrize(("status", "cause"), [(0, "could not open"), (134, "stopped with status 134")])
def test_a_failed_conversion_is_named(status: int, cause: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (program := tmp_path / "soffice").write_text(f"#!/bin/sh\nexit {status}\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnreadableError, match=cause):
        legacy.parse(COMPOUND_FILE, "ppt")


@pytest.mark.skipif(legacy.program() is None, reason="needs LibreOffice")
def test_an_old_word_file(tmp_path: Path) -> None:
    file = docx.Document()
    file.add_paragraph("Zoë gets 25 days.")
    file.save(str(tmp_path / "a.docx"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run([str(legacy.program()), profile, "--convert-to", "doc", "a.docx"], cwd=tmp_path, check=True)
    document = legacy.parse((tmp_path / "a.doc").read_bytes(), "doc")
    assert ([block.text for block in document.blocks], document.made_with) == (["Zoë gets 25 days."], ("libreoffice",))
