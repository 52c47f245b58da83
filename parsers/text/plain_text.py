"""Reads plain text, finding the structure that people type by habit."""

import re
from dataclasses import replace
from itertools import groupby

from parsers.decoding import decode
from parsers.tables import typed
from schema.documents import Block, Document
from text import list_labels

_ITEM = re.compile(r"( *)(?:[-*+•·–◦▪]|\(?([0-9]{1,3})[.)]) +(\S.*)")
_RULE = re.compile(r"([-=~*_])\1{2,}")
_HASHES = re.compile(r"(#{1,6}) +(\S.*)")
_LABEL = re.compile(r"[A-Z][\w /-]{0,30}: +\S")
_CLAUSE_END = re.compile(r"(?:[.:;]|[,;] (?:and|or))$")
_MAX_TITLE = 80
# No editor wraps as early as this, so a shorter line was ended on purpose.
_MIN_WRAP = 40
_MAX_NOTE_LINE = 66


def parse(data: bytes) -> Document:
    lines = _lines(decode(data))
    found = _blocks(lines)
    if len(found) > 1 and _is_title(found[0], [line.strip() for line in lines]):
        return Document(title=found[0].text, blocks=tuple(found[1:]))
    return Document(blocks=tuple(found))


def blocks(text: str) -> list[Block]:
    """Splits text into blocks without looking for a title."""
    return _blocks(_lines(text))


def _lines(text: str) -> list[str]:
    return [line.rstrip(" \r") for line in text.replace("\f", "\n\n").strip("\n").split("\n")]


def _blocks(lines: list[str]) -> list[Block]:
    found: list[Block] = []
    for is_prose, parts in groupby(typed.split(lines), lambda part: isinstance(part, str)):
        if is_prose:
            found += _prose([str(line).expandtabs(4).rstrip() for line in parts])
        else:
            found += (block for table in parts for block in table if isinstance(block, Block))
    return found


def _prose(lines: list[str]) -> list[Block]:
    found: list[tuple[Block, list[str]]] = []
    indents: list[int] = []
    previous = ""  # the line before, if this one may continue it
    # Short lines with no full stop anywhere are notes, one to a line.
    are_notes = all(len(line) < _MAX_NOTE_LINE and not line.endswith((".", ",")) for line in lines)
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        text = line.strip()
        item = _ITEM.fullmatch(line)
        if not text or _RULE.fullmatch(text):
            previous = ""
            continue
        if not previous and not item and (heading := _heading(text, following.strip())):
            found.append((heading, [heading.text]))
            indents.clear()
            continue
        if item and not (previous and not indents and _wrapped_number(item, previous)):
            indent = len(item[1])
            indents = [*(outer for outer in indents if outer < indent), indent]
            number = int(item[2]) if item[2] else None
            found.append((Block(kind="item", text="", level=len(indents), number=number), [item[3]]))
        elif previous and not are_notes and _continues(previous, line):
            found[-1][1].append(text)
        else:
            if not line.startswith(" "):
                indents.clear()
            found.append((Block(kind="paragraph", text="", level=len(indents)), [text]))
        previous = line
    return [replace(block, text=" ".join(" ".join(parts).split())) for block, parts in found]


def _heading(text: str, following: str) -> Block | None:
    if hashes := _HASHES.fullmatch(text):
        return Block(kind="heading", text=hashes[2], level=len(hashes[1]))
    if _RULE.fullmatch(following) and len(text) <= _MAX_TITLE and not text.endswith("."):
        return Block(kind="heading", text=text, level={"=": 1, "-": 2}.get(following[0], 3))
    return None


def _wrapped_number(item: re.Match[str], previous: str) -> bool:
    """A sentence that ends in a number can wrap just before it."""
    return item[2] not in (None, "1") and len(previous) >= _MIN_WRAP and previous[-1].isalpha()


def _continues(previous: str, line: str) -> bool:
    text = line.lstrip()
    # A clause's number may also be the wrapped end of a reference to it, as in "see clause 2.1".
    if list_labels.leading(text, named=False) and (len(previous) < _MIN_WRAP or _CLAUSE_END.search(previous)):
        return False
    if _LABEL.match(text) and (_LABEL.match(previous.lstrip()) or len(previous) < _MIN_WRAP):
        return False
    return len(previous) >= _MIN_WRAP or text[0].islower() or previous.endswith(",")


def _is_title(first: Block, lines: list[str]) -> bool:
    if first.kind != "paragraph":
        return first.kind == "heading"
    start = next(index for index, line in enumerate(lines) if line and not _RULE.fullmatch(line))
    alone = " ".join(lines[start].split()) == first.text and not lines[start + 1]
    return alone and len(first.text) <= _MAX_TITLE and not first.text.endswith((".", ",", ":", ";", "!"))
