"""Measures the PDF parser on public files: `python -m bench.quality.pdfs DATA_FOLDER`."""

import argparse
import csv
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from markdown_it import MarkdownIt
from pypdfium2 import PdfDocument
from wordfreq import zipf_frequency

from compiler.parse.file_reader import FileReader
from parsers.options import Options
from parsers.pdf import pdf_file
from parsers.process_pool import pool
from schema.documents import Document
from schema.errors import UnreadableError
from schema.settings import Settings


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())


def words_of(document: Document) -> list[str]:
    texts = (f"{block.number or ''} {block.text}" for block in document.blocks)
    return words(" ".join([document.title or "", *texts]))


def recall(wanted: Sequence[str], found: Sequence[str]) -> float:
    return (Counter(wanted) & Counter(found)).total() / len(wanted)


def in_order(wanted: Sequence[str], found: Sequence[str]) -> int:
    """The length of the longest common subsequence, with one bit for each wanted word."""
    places: dict[str, int] = {}
    for at, word in enumerate(wanted):
        places[word] = places.get(word, 0) | 1 << at
    row = ones = (1 << len(wanted)) - 1
    for word in found:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & ones
    return len(wanted) - row.bit_count()


def every_file(folder: Path, options: Options) -> dict[str, Document]:
    parsed = {}
    zipf_frequency("loaded", "en")  # once in a worker's life, so not on the clock
    for path in sorted(folder.rglob("*.pdf")):
        data, wall, cpu = path.read_bytes(), time.perf_counter(), time.process_time()
        try:
            document = parsed[path.stem] = pdf_file.parse(data, options)
        except UnreadableError as error:
            print(f"{path.name}: refused: {error}")
            continue
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        notes = [f"{len(document.blocks)} blocks in {wall:.1f} s", *document.made_with, *document.omissions]
        if not document.made_with and (pages := len(PdfDocument(data))) > 100:
            notes.append(f"{pages} pages, {pages / wall:.0f} a second, {pages / cpu:.0f} a second of CPU")
        print(f"{path.name}: {'; '.join(notes)}")
    return parsed


def compare_with_markdown(folder: Path, options: Options) -> None:
    for path in sorted((folder / "pdf").glob("*.pdf")):
        html = MarkdownIt("commonmark").enable("table").render((folder / "md" / f"{path.stem}.md").read_text("utf-8"))
        wanted = words(re.sub(r"<[^>]*>|&\w+;", " ", html))
        print(f"{path.name}: {recall(wanted, words_of(pdf_file.parse(path.read_bytes(), options))):.1%} of its words")


def table(document: Document, truth: Path) -> None:
    upper, lower, *body = csv.reader(truth.read_text("utf-8-sig").splitlines())
    spread = [next(name for name in reversed(upper[: at + 1]) if name) for at in range(len(upper))]
    headers = ["".join(f"{a}{b}".split()) for a, b in zip(spread, lower, strict=True)]
    wanted = [pair for row in body for pair in zip(headers, row, strict=True)]
    found = [("".join(c.header.split()), b.text[c.start : c.end]) for b in document.blocks for c in b.cells]
    right = sum(a == b for a, b in zip(wanted, found, strict=False))
    print(f"Table: {right} of {len(wanted)} cells have the right value under the right header; {len(found)} found")


def book(document: Document, truth: Path) -> None:
    wanted, found = words(truth.read_text("utf-8")), words_of(document)
    common = in_order(wanted, found)
    print(f"Book: {recall(wanted, found):.1%} of its {len(wanted):,} words, and {common / len(wanted):.1%} in order")
    print(f"Book: {common / len(found):.1%} of the {len(found):,} words that were read are in it, in order")


def throughput(folder: Path, parsed: dict[str, Document]) -> None:
    """Reads the PDFs as a build does: in worker processes, with redaction. Each is read twice, to keep cores busy."""
    texts = [path for path in folder.rglob("*.pdf") if path.stem in parsed and not parsed[path.stem].made_with]
    contents = sorted((path.read_bytes() for path in texts * 2), key=len, reverse=True)
    pages, began = sum(len(PdfDocument(content)) for content in contents), time.monotonic()
    with ThreadPoolExecutor(pool.SIZE) as threads:
        list(threads.map(partial(FileReader(settings=Settings()).read, "application/pdf"), contents))
    print(f"{len(texts)} text PDFs twice, {pages:,} pages: {pages / (time.monotonic() - began):.0f} a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds documents/ and formats/")
    parser.add_argument("--tesseract", default="tesseract")
    parser.add_argument("--password", action="append", default=[])
    arguments = parser.parse_args()
    options = Options(tesseract=arguments.tesseract, passwords=tuple(arguments.password))
    parsed = every_file(arguments.data / "documents", options)
    throughput(arguments.data / "documents", parsed)
    compare_with_markdown(arguments.data / "formats", options)
    truths = arguments.data / "documents" / "ground-truth"
    table(parsed["table-multi-row-column-cells"], truths / "table-multi-row-column-cells-actual.csv")
    book(parsed["GeoTopo-komprimiert"], truths / "GeoTopo-book.txt")


if __name__ == "__main__":
    main()
