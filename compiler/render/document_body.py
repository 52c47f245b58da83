"""Lays out a page's documents as Markdown, with the headings, lists, tables, code and quotations of their sources."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from compiler.chunk.document_parts import anchor_keys
from compiler.pages.assembly.whole_document import PictureWithDescription
from compiler.pages.page_structure import IncludedDocument, Outline, ShownBlock, part_slug
from compiler.render import inline_text, picture_marks
from compiler.render.document_citations import DocumentCitations
from compiler.render.statements import StatementLayout, notice
from schema.documents import Block
from text import anchors, markup, spans
from text.markup import escape, line_start
from text.words import slugify

LOWEST_RANK = 6


def documents(layout: StatementLayout, outline: Outline, depth: int, *, is_late: bool) -> Iterator[str]:
    """`is_late` says that other sections stand before them."""
    for position, document in enumerate(outline.documents):
        path = escape(document.main.source.path)
        is_main = position == 0 and outline is layout.page.outline and not is_late
        if not document.blocks:
            yield from (f"*The same text is in {path}.*{layout.mark(run)}" for run in document.runs[:1])
            continue
        if not is_main:
            yield f"{'#' * depth} From {path}"
        if not document.may_copy:
            yield notice("Excerpts", "Copying this file is restricted, so only its key statements are shown.")
        yield _DocumentLayout(layout, outline, document, depth + (not is_main)).markdown()


@dataclass(frozen=True, kw_only=True)
class _OpenItem:
    level: int
    number: int | None
    marker: str


class _DocumentLayout:
    def __init__(self, layout: StatementLayout, outline: Outline, document: IncludedDocument, depth: int) -> None:
        self._layout, self._document, self._depth = layout, document, depth
        self._citations = DocumentCitations(layout, outline, document)
        self._items: list[_OpenItem] = []
        self._ranks: list[int] = []
        self._anchors: dict[str, str] = {}  # by key
        self._stated: dict[int, list[str]] = defaultdict(list)  # by a block's offset, the anchors to write into it
        self._name_anchors()

    def markdown(self) -> str:
        lines: list[str] = []
        quoted_before, was_item = None, False
        for _, group in groupby(self._document.blocks, _shape):
            run = list(group)
            block, had_list = run[0].block, len(self._items)
            quoted = _quoted_at(block)
            if quoted != quoted_before:  # a list neither runs into a quotation nor out of it
                outer = min(at for at in (quoted, quoted_before) if at is not None)
                self._items = [item for item in self._items if item.level <= outer]
            above = self._pictures(run, below=False)
            if above:
                indent = _indent(self._items) if block.level and block.kind != "heading" else ""
                lines += [line for picture in above for line in ("", indent + picture)][not lines :]
                was_item = False
            own = self._item(run[0]) if block.kind == "item" else self._indented(run)
            # Straight under a line of text, only 1 can open a numbered list.
            opens_late = len(self._items) > had_list and block.number not in (None, 1)
            if lines and (block.kind != "item" or not was_item or opens_late or quoted != quoted_before):
                lines += self._in_quotation([""], quoted if quoted == quoted_before else None)
            lines += self._in_quotation(own, quoted)
            below = self._pictures(run, below=True)
            lines += [line for picture in below for line in ("", _indent(self._items) + picture)]
            quoted_before, was_item = quoted, block.kind == "item" and not below
        return "\n".join(lines)

    def _pictures(self, run: Sequence[ShownBlock], *, below: bool) -> list[str]:
        """None goes with text that was cut, since it may show the same."""
        whole = (shown for shown in run if self._document.may_copy and shown.text == shown.block.text)
        found = (picture for shown in whole for picture in shown.block.pictures if picture.is_below == below)
        paragraphs = []
        for picture in found:
            paragraphs.append(picture_marks.write(picture, self._document.main.source))
            if isinstance(picture, PictureWithDescription):
                quote = picture.description.evidence
                self._layout.places[quote] = picture.description.headings
                paragraphs.append(picture_marks.description(quote.quote, self._layout.mark(quote)))
        return paragraphs

    def _in_quotation(self, lines: list[str], depth: int | None) -> list[str]:
        if depth is None:
            return lines
        width = len(_indent([item for item in self._items if item.level <= depth]))
        # An item that opens with a quotation has its marker in front of it.
        return [f"{line[:width]:<{width}}> {line[width:]}".rstrip() for line in lines]

    def _item(self, shown: ShownBlock) -> list[str]:
        level, number = max(shown.block.level, 1), shown.block.number
        outer = [item for item in self._items if item.level < level]
        before = self._items[len(outer)] if len(self._items) > len(outer) else None
        self._items = [*outer, _OpenItem(level=level, number=number, marker=_marker(number, before))]
        first, *rest = self._lines(shown)
        return [_indent(outer) + self._items[-1].marker + first, *(_indent(self._items) + line for line in rest)]

    def _indented(self, run: Sequence[ShownBlock]) -> list[str]:
        shown, block = run[0], run[0].block
        self._items = [item for item in self._items if item.level <= block.level and block.kind != "heading"]
        if _is_heading(block):
            lines = self._heading(shown)
        elif block.cells:
            lines = self._table(run)
        elif block.kind == "code":
            marks = "".join(self._citations.marks(shown).values())
            lines = [*markup.fenced(shown.text), *(["", f"Source:{marks}"] if marks else [])]
        elif block.kind in ("caption", "heading") and not (block.formatting and block.formatting.emphasis):
            lines = [f"**{self._text(shown, {})}**{''.join(self._citations.marks(shown).values())}"]
        else:
            lines = self._lines(shown)
        return [_indent(self._items) + line if line else "" for line in lines]

    def _heading(self, shown: ShownBlock) -> list[str]:
        self._ranks = [*(rank for rank in self._ranks if rank < shown.block.level), shown.block.level]
        text = re.sub(r"#$", r"\\#", self._text(shown, {}))
        line = f"{'#' * min(6, self._depth + len(self._ranks) - 1)} {text}{self._tags(shown)}"
        # A mark in the heading would become part of its anchor.
        marks = "".join(self._citations.marks(shown).values())
        return [line, "", f"Source:{marks}"] if marks else [line]

    def _lines(self, shown: ShownBlock) -> list[str]:
        text = self._text(shown, self._citations.marks(shown)) + self._tags(shown)
        return [line_start(line) for line in text.split("\n")]

    def _text(self, shown: ShownBlock, marks: dict[int, str], start: int = 0, end: int | None = None) -> str:
        inside = shown.spans if end is None else spans.within(shown.spans, start, end)
        return " ".join(inline_text.write(shown.block, a, b, self._href, marks) for a, b in inside).strip()

    def _table(self, rows: Sequence[ShownBlock]) -> list[str]:
        lines = [[escape(cell.header) for cell in rows[0].block.cells], ["---"] * len(rows[0].block.cells)]
        for row in rows:
            cells = [
                self._text(row, {}, cell.start, cell.end).replace(inline_text.LINE_BREAK, " ")
                for cell in row.block.cells
            ]
            lines.append([*cells[:-1], cells[-1] + "".join(self._citations.marks(row).values())])
        return [f"| {' | '.join(line)} |" for line in lines]

    def _tags(self, shown: ShownBlock) -> str:
        return "".join(f'<a id="{name}"></a>' for name in self._stated.get(shown.start, ()))

    def _name_anchors(self) -> None:
        """Other pages link to a heading as their sources did, so it also gets the anchors that a site may give it."""
        blocks, repeats = self._document.blocks, Counter[str]()
        wanted = {anchors.key(link.url.partition("#")[2]) for shown in blocks for link in shown.block.links}
        for shown in blocks:
            block = shown.block
            stated = [*block.formatting.anchors] if block.formatting else []
            if _is_heading(block):
                anchor = self._layout.anchors.add(shown.text)
                if (
                    anchor == anchors.plain(shown.text)
                    and shown.text.isascii()
                    and re.search(r"\w[./]\w|[&/]", shown.text)
                ):
                    stated.append(slugify(shown.text))
                self._stated[shown.start] = [name for name in dict.fromkeys(stated) if name and name != anchor]
            elif stated := [name for name in stated if anchors.key(name) in wanted]:
                anchor, self._stated[shown.start] = stated[0], stated[:1]
            else:
                continue
            self._anchors |= {anchors.key(name): anchor for name in stated}
            for key in anchor_keys(block):
                # Generators number a repeated heading from 1 or from 2.
                for name in [f"{key}{repeats[key]}", f"{key}{repeats[key] + 1}"] if repeats[key] else [key]:
                    if name == f"{key}{repeats[key]}" or name not in self._anchors:
                        self._anchors[name] = anchor
                repeats[key] += 1

    def _href(self, url: str) -> str | None:
        if markup.is_web(url):
            return url
        path, _, fragment = url.partition("#")
        links, page = self._document.links, self._layout.page
        target, key = links.pages.get(url), anchors.key(fragment)
        if target and target.slug != page.meta.slug:
            return f"{target.slug}.md#{anchors.safe(fragment)}".removesuffix("#")
        if path and not target:
            return None
        if key in self._anchors:
            return f"#{self._anchors[key]}"
        if (part := links.parts.get(key, self._document.part)) != self._document.part:
            number = part + self._document.parts_before if part > 1 else 1
            return f"{part_slug(page.meta.slug, number)}.md#{anchors.safe(fragment)}"
        return None


def _is_heading(block: Block) -> bool:
    """A bold line is parsed as a minor heading, which helps search. On the page it stays the bold line that it was."""
    return block.kind == "heading" and block.level != LOWEST_RANK


def _shape(shown: ShownBlock) -> object:
    """Equal for the rows of one table."""
    block = shown.block
    return (
        (block.level, block.sheet, _quoted_at(block), *(cell.header for cell in block.cells))
        if block.cells
        else shown.start
    )


def _quoted_at(block: Block) -> int | None:
    if block.mail and block.mail.quoted:
        return 0
    return block.formatting.quoted_at if block.formatting else None


def _indent(items: Sequence[_OpenItem]) -> str:
    return " " * sum(len(item.marker) for item in items)


def _marker(number: int | None, before: _OpenItem | None) -> str:
    """Markdown counts on from a list's first number. Where the source does not, another delimiter opens a new list."""
    if number is None:
        return "- "
    if before is None or before.number is None:
        return f"{number}. "
    same = before.marker[-2]
    return f"{number}{same if number == before.number + 1 else '.)'.replace(same, '')} "
