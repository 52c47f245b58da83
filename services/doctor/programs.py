"""Checks the programs and local models that Company Bible runs."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from inference import embedder, reranker
from inference.local.inventory import LocalModel, named, needed
from inference.local.runtime import Network
from parsers.ocr import tesseract_ocr
from parsers.office import libreoffice
from parsers.options import Options
from parsers.pdf import unstructured_reader
from schema.errors import BibleError, UnreadableError
from schema.settings import Settings
from schema.source_options import Finding
from services.doctor.disks import is_writable
from services.doctor.findings import FindingStream, failure, ok, warning
from store.db import binaries

OLDEST_GIT = (2, 31)  # which takes a push's token from the environment


def major_minor(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def git() -> FindingStream:
    remedy = "Install git {}.{} or later.".format(*OLDEST_GIT)
    if not shutil.which("git"):
        yield failure("git is not on PATH, so no wiki can be written.", remedy)
        return
    version = subprocess.run(["git", "--version"], capture_output=True, text=True, errors="replace").stdout.strip()
    if major_minor(version) < OLDEST_GIT:
        yield failure(f"{version} is too old." if version else "git does not run.", remedy)
    else:
        yield ok(f"{version} is installed.")


def not_downloaded(what: str, *folders: Path) -> Finding:
    if unwritable := next((folder for folder in folders if not is_writable(folder)), None):
        return failure(
            f"{what} is missing, and cannot be downloaded to {unwritable}.",
            "Run `bible fetch` as a user who can write there, or build the image with these settings.",
        )
    return warning(f"{what} is missing, and will be downloaded when it is needed.", "Run `bible fetch` to do that now.")


def models(settings: Settings) -> FindingStream:
    # A model may have two graphs, and the first that is amiss speaks for it.
    for _, graphs in groupby(needed(settings), lambda model: model.release):
        findings = list(_graphs(settings, graphs))
        yield from [finding for finding in findings if finding.level != "ok"][:1] or findings[:1]
    yield from _own_models(settings)


def _graphs(settings: Settings, graphs: Iterable[LocalModel]) -> FindingStream:
    for model in graphs:
        name, graph = f"The model {model.release.repository}", model.graph(settings.cache)
        places = [] if graph else [settings.cache]
        places += [] if os.access(model.tokenizer, os.F_OK) else [model.tokenizer.parents[3]]
        if places or not graph:
            yield not_downloaded(name, *places)
            continue
        try:
            Network(graph, model.tokenizer, max_tokens=16).run("ready")
        except Exception:  # neither library's errors share a base class
            yield failure(
                f"{name} does not load.",
                f"Make {graph} and {model.tokenizer.resolve()} readable, or delete both and run `bible fetch`.",
            )
        else:
            yield ok(f"{name} runs.")


def _own_models(settings: Settings) -> FindingStream:
    for own in named(settings):
        if own.is_on_hub and not own.graph:
            yield not_downloaded(f"The model {own.name}", settings.cache)
            continue
        try:
            (embedder if own.name == settings.onnx_embedder else reranker).load(settings)
        except BibleError as error:
            yield failure(f"The model {own.name} cannot be used.", str(error))
        else:
            yield ok(f"The model {own.name} runs.")


def tesseract(settings: Settings) -> FindingStream:
    if not (program := binaries.present_tesseract(settings.cache)):
        # Everything but scans is read without it.
        yield not_downloaded("Tesseract, which reads scans,", settings.cache).model_copy(update={"level": "warning"})
        return
    try:
        obstacle = tesseract_ocr.unavailable_reason(Options(tesseract=program, ocr_languages=settings.ocr_languages))
    except UnreadableError as error:
        own = settings.cache / binaries.TESSERACT.folder
        remedy = f"Delete {own} and run `bible fetch`." if own in Path(program).parents else f"Reinstall {program}."
        yield failure(f"{error}.", remedy)
        return
    if obstacle:
        yield failure("No scan can be read with these BIBLE_OCR_LANGUAGES.", f"{obstacle}.")
    else:
        yield ok(f"Tesseract reads scans in {settings.ocr_languages}.")


def converters(settings: Settings) -> FindingStream:
    # Optional, so the sources' check warns only where a file waits for it.
    if libreoffice.program():
        yield ok("LibreOffice reads old doc, xls and ppt files.")
    else:
        yield ok("LibreOffice is not installed. Only old doc, xls and ppt files need it.")
    if binaries.present_pandoc(settings.cache):
        yield ok("Pandoc reads epub and rst files.")
    else:
        yield ok("Pandoc is not installed. It is downloaded for the first epub or rst file, or by `bible fetch`.")
    if settings.pdf_parser == "unstructured":
        try:
            unstructured_reader.check()
        except UnreadableError as error:
            yield failure("No PDF can be read with this BIBLE_PDF_PARSER:", f"{error}.")
