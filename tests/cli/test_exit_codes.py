"""`build` fails when it could not do its work, and not when it chose to leave something out."""

import os

import pytest

from tests.compiler.test_hanging_model import documents
from tests.fakes.llm.llm_server import error
from tests.support.installation import write


@pytest.fixture
def endpoint(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


@pytest.mark.parametrize("setting", ["BIBLE_LLM_MODEL", "BIBLE_EMBEDDING_MODEL"])
def test_a_wrong_key_fails_each_build_until_it_is_right(bible, endpoint, tmp_path, monkeypatch, setting):
    monkeypatch.setenv(setting, "fake-llm")
    working = endpoint.respond, endpoint.embed
    endpoint.respond = endpoint.embed = lambda _: error(401, "invalid_api_key")
    bible.shell(["build", str(documents(tmp_path, "Lamps"))], status=1)
    assert bible.slugs() == {"lamps"}
    bible.shell("build", status=1)
    endpoint.respond, endpoint.embed = working
    bible.shell("build")


def test_a_spent_budget_and_skipped_or_held_back_files_are_no_failure(bible, endpoint, tmp_path, monkeypatch):
    for name, value in {"LLM_MODEL": "fake-llm", "EMBEDDING_MODEL": "small", "DAILY_TOKENS": "1"}.items():
        monkeypatch.setenv(f"BIBLE_{name}", value)
    left_out = {
        "broken.pdf": b"%PDF-1.7 no",
        "pay.md": "# Offer\n\nDana Quillfeather's salary is $120,000.",
    }
    printed = bible.shell(["build", str(write(documents(tmp_path, "Lamps"), left_out))])
    assert "broken.pdf" in printed
    assert (bible.slugs(), endpoint.requests) == ({"lamps"}, [])


def test_a_subfolder_that_cannot_be_listed_fails_the_build_and_its_dry_run(bible, tmp_path, monkeypatch):
    documents(tmp_path / "closed", "Desks")
    scandir = os.scandir

    def refusing(path):  # as root, no permission would
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        bible.shell(["build", str(documents(tmp_path, "Lamps")), "--dry-run"], status=1)
        bible.shell(["build", str(tmp_path)], status=1)
    assert bible.slugs() == {"lamps"}
    bible.shell("build")
