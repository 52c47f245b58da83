import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from cli.main import app
from inference import embedder, reranker, span_reader, word_vectors
from inference.local.inventory import needed
from inference.local.runtime import ModelRelease
from schema.errors import BibleError, UsageError
from schema.progress import SILENT, Progress
from schema.settings import Settings
from services import downloads
from store.db import binaries

PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"


async def save_a_small_package(packages, folder):
    """A real conda archive, whose one program tells where it was installed."""
    index = {"name": "small", "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
    program = {
        "_path": "bin/tesseract",
        "path_type": "hardlink",
        "file_mode": "text",
        "prefix_placeholder": PLACEHOLDER,
    }
    files = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [program]}),
        "bin/tesseract": f"#!/bin/sh\necho {PLACEHOLDER}\n",
    }
    with tarfile.open(folder / "small-1-0.tar.bz2", "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed") / "bundle"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(binaries, "_save", save_a_small_package)
        downloads.pack(Settings(qa_model=False), [binaries.TESSERACT], folder, SILENT)
    return folder


@pytest.fixture
def bundle(packed, tmp_path, monkeypatch):
    """On a machine with empty caches, which may download nothing."""
    monkeypatch.setenv("BIBLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BIBLE_QA_MODEL", "false")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("a download"))
    monkeypatch.setattr(binaries, "_solve", lambda *_: pytest.fail("a download"))
    return shutil.copytree(packed, tmp_path / "carried")


def fetch(*arguments):
    return CliRunner().invoke(app, ["fetch", *map(str, arguments)], catch_exceptions=False).stdout


def test_a_bundle_installs_at_any_path_and_is_not_needed_afterwards(bundle, tmp_path):
    assert fetch("--from", bundle) == fetch("--from", bundle) == "Ready without a network: 2 models, Tesseract.\n"
    shutil.rmtree(bundle)
    assert fetch("--no-postgres", "--tesseract", "--no-pandoc") == "Ready without a network: 2 models, Tesseract.\n"
    assert len(embedder.load(Settings()).embed("lunch")) == 384
    near, far = reranker.load(Settings()).scores("When is lunch?", ["Lunch is at noon.", "The dock is blue."])
    assert near > far
    programs = binaries.TESSERACT.present(tmp_path / "cache")
    assert subprocess.check_output([programs / "tesseract"], text=True).strip() == str(programs.parent)


def test_installing_again_mends_a_damaged_model(bundle, tmp_path):
    fetch("--from", bundle, "--no-tesseract")
    graph = next((tmp_path / "cache").glob("*.onnx"))
    graph.write_bytes(b"half")
    fetch("--from", bundle, "--no-tesseract")
    assert graph.read_bytes() == (bundle / graph.name).read_bytes()
    assert not binaries.TESSERACT.present(tmp_path / "cache")


@pytest.mark.parametrize(
    ("spoil", "options", "complaint"),
    [
        (lambda bundle, _: next(bundle.glob("*.onnx")).write_bytes(b"half"), [], "onnx is missing or damaged"),
        (lambda bundle, _: next(bundle.glob("*/*.bz2")).unlink(), [], "bz2 is missing or damaged"),
        (lambda bundle, _: (bundle / "contents.json").write_text("{"), [], "no readable contents.json"),
        (lambda _, patch: patch.setenv("BIBLE_QA_MODEL", "true"), [], "lacks deepset/tinyroberta"),
        (lambda _, patch: patch.setattr("platform.machine", lambda: "vax"), [], "Make it on .* vax"),
        (lambda *_: None, ["--postgres"], "lacks Postgres"),
        (lambda *_: None, ["--pandoc"], "lacks Pandoc"),
        (lambda *_: None, ["--to", "elsewhere"], "not both"),
    ],
)
def test_a_bundle_that_does_not_fit_installs_nothing(bundle, tmp_path, monkeypatch, spoil, options, complaint):
    spoil(bundle, monkeypatch)
    with pytest.raises(BibleError, match=complaint):
        fetch("--from", bundle, *options)
    assert list(tmp_path.iterdir()) == [bundle]


def test_packing_overwrites_nothing_and_leaves_nothing_of_a_failure(tmp_path, monkeypatch):
    async def unreachable(*_):
        raise OSError("no route")

    monkeypatch.setattr(binaries, "_solve", unreachable)
    with pytest.raises(UsageError, match="exists already"):
        fetch("--to", tmp_path)
    with pytest.raises(BibleError, match="Could not download Postgres: no route"):
        fetch("--to", tmp_path / "bundle")
    assert list(tmp_path.iterdir()) == []


def test_programs_that_this_machine_does_not_need_are_left_out(monkeypatch):
    monkeypatch.setattr(downloads, "fetch", lambda *_: None)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert fetch().endswith("3 models, Postgres, Tesseract, Pandoc.\n")
    monkeypatch.setenv("BIBLE_DATABASE_URL", "postgresql://127.0.0.1/own")
    monkeypatch.setattr(shutil, "which", lambda name: f"/usr/bin/{name}")
    assert fetch().endswith("3 models, Pandoc.\n")
    assert fetch("--no-pandoc").endswith("3 models.\n")
    assert fetch("--postgres").endswith("3 models, Postgres, Pandoc.\n")


@pytest.mark.parametrize("given", [{}, {"qa_model": False}, {"multilingual": True}])
def test_the_inventory_is_what_search_loads(monkeypatch, given):
    loaded, settings = [], Settings(**given)
    monkeypatch.setattr(ModelRelease, "converted", lambda release, kind, *_: loaded.append((release, kind)))
    monkeypatch.setattr(ModelRelease, "file", lambda *_: Path())
    for module in (embedder, word_vectors, reranker, span_reader):
        monkeypatch.setattr(module, "Network", lambda *_, **__: None)
        module.load(settings, Progress())  # a new one, since models are remembered by it
    assert loaded == [(model.release, model.kind) for model in needed(settings)]
