"""Measures the parsers.

python -m bench.quality.formats FOLDER   the share of a Markdown file's words found in its copies in other formats
python -m bench.quality.formats --scale  time and memory at a usual size and at ten times that
"""

import io
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import docx
from openpyxl import Workbook

from parsers import formats, media_types
from schema.documents import Document

WANTED = 0.97
SENTENCE = "Staff may claim up to 40 euros a day for meals while they travel, if they keep each receipt. "
HEADER = ["Order", "Customer", "City", "Amount", "Status", "Note"]


def read(name: str, data: bytes) -> Document:
    return formats.parse(media_types.media_type(name, data) or "", data)


def words(document: Document) -> Counter[str]:
    """A table's header counts once, however many rows repeat it."""
    texts = [document.title or ""]
    headers: list[str] = []
    for block in document.blocks:
        texts += [block.text[cell.start : cell.end] for cell in block.cells] or [block.text]
        before, headers = headers, [cell.header for cell in block.cells]
        texts += headers if headers != before else []
    return Counter(re.findall(r"\w+", " ".join(texts).casefold()))


def compare(folder: Path) -> bool:
    files = sorted(path for path in folder.rglob("*.*") if path.is_file())
    originals = {path.stem: words(read(path.name, path.read_bytes())) for path in files if path.suffix == ".md"}
    shares: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for path in files:
        if path.suffix != ".md" and (wanted := originals.get(path.stem)):
            found = words(read(path.name, path.read_bytes()))
            shares[path.suffix].append(((found & wanted).total() / wanted.total(), path.stem))
    for suffix, scores in sorted(shares.items()):
        mean = sum(share for share, _ in scores) / len(scores)
        print(f"{suffix:6} {len(scores)} files, mean {mean:.1%}, lowest {min(scores)[0]:.1%} ({min(scores)[1]})")
    return bool(shares) and all(min(scores)[0] >= WANTED for scores in shares.values())


def sample(extension: str, count: int) -> bytes:
    """`count` sections of prose, or ten times as many rows."""
    rows: Iterator[Sequence[object]] = (
        [n, f"Customer {n % 977}", "Oslo", n * 1.25, "paid", f"Ticket {n}"] for n in range(count * 10)
    )
    stream = io.BytesIO()
    if extension == "xlsx":
        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet()
        for row in (HEADER, *rows):
            sheet.append(row)
        workbook.save(stream)
    elif extension == "docx":
        file = docx.Document()
        last, heading = file.add_paragraph(), file.styles["Heading 1"].style_id
        for number in range(count):
            last.insert_paragraph_before(f"Rule {number}")._p.style = heading
            last.insert_paragraph_before(SENTENCE * 5)
        file.save(stream)
    elif extension == "csv":
        stream.write("\n".join(",".join(map(str, row)) for row in (HEADER, *rows)).encode())
    else:
        section = {
            "html": "<h2>Rule {0}</h2><p>{1}<ul><li><a href='/{0}'>Form</a></ul>"
            "<table><tr><th>A<th>B<tr><td>1<td>2</table>",
            "md": "## Rule {0}\n\n{1}{{{{ name }}}}\n\n- [Form](/{0})\n\n| A | B |\n|-|-|\n| 1 | 2 |\n\n",
            "txt": "Rule {0}\n-------\n{1}\n\n- Form\n\n",
        }[extension]
        stream.write("".join(section.format(number, SENTENCE * 5) for number in range(count)).encode())
    return stream.getvalue()


def cost(extension: str, data: bytes) -> tuple[float, float]:
    """Processor seconds, and the megabytes that this process grows by. Linux only."""
    read(f"a.{extension}", sample(extension, 2))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, start = _peak(), time.process_time()
    read(f"a.{extension}", data)
    return time.process_time() - start, _peak() - before


def _peak() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def scale() -> None:
    for extension in ("docx", "xlsx", "csv", "html", "md", "txt"):
        for count in (1000, 10_000):
            data = sample(extension, count)
            with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
                seconds, megabytes = pool.submit(cost, extension, data).result()
            print(
                f"{extension:5} {count:6} {len(data) / 2**20:5.1f} MB file {seconds:6.2f} s {megabytes:5.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--scale":
        scale()
    elif not compare(Path(sys.argv[1])):
        sys.exit(1)
