"""Rewrites an HTML tree, before it is read, so that its text says what its formatting shows."""

import re

from bs4 import Tag
from bs4.element import NavigableString, PageElement

from parsers import symbols
from parsers.html import html_tables, icons
from parsers.html.list_numbers import Numbers
from parsers.html.stylesheets import Styles, classes
from parsers.html.visible_content import BREAKS, HEADINGS, LISTS, attribute, is_concealed, is_hidden
from parsers.left_out import LeftOut, Part

_UNREAD = {"audio": Part.MEDIA, "video": Part.MEDIA, "canvas": Part.CHART}
_UNREAD |= dict.fromkeys(("embed", "iframe", "object"), Part.OBJECT)
_TABLE_PARTS = ("col", "td", "th", "tr")  # whose hiding `html_tables` reports
_BADGES = {"status-macro", "aui-lozenge", "badge"}


def as_shown(page: Tag, left_out: LeftOut) -> None:
    """Writes out labels, icons, boxes and superscripts, and removes struck text and comments.

    What will not be read is counted in `left_out`. An item keeps a plain number in its `value` attribute.
    """
    left_out.update(_Rewriter(page).run())


class _Rewriter:
    def __init__(self, page: Tag) -> None:
        self._page, self._styles = page, Styles(page)
        self._numbers = Numbers(self._styles)
        self._left_out = LeftOut()
        self._marks: list[tuple[Tag, str]] = []  # to put before each tag's text, if any is left
        self._done: set[int] = set()  # the ids of ticked tasks, which editors strike out
        self._layouts: dict[int, bool] = {}  # by the id of a table
        self._begun = False

    def run(self) -> LeftOut:
        self._remove_comments()
        # Not recursive, because tags that were never closed nest thousands deep.
        waiting: list[tuple[PageElement, int, str]] = [(self._page, 0, "")]
        while waiting:
            node, depth, font = waiting.pop()
            if type(node) is NavigableString:
                self._begun = self._begun or bool(node.strip())
                if font and (shown := symbols.in_font(str(node), font)) != node:
                    node.replace_with(shown)
            elif isinstance(node, Tag) and self._enter(node, depth):
                family = self._styles.of(node).get("font-family") or attribute(node, "face")
                font = family.partition(",")[0].strip("\"' ") or font
                waiting += [(child, depth + 1, font) for child in reversed(node.contents)]
        for tag, mark in reversed(self._marks):
            _put_before_text(tag, mark)
        return self._left_out

    def _remove_comments(self) -> None:
        """Comments, as Word, Google Docs and Confluence export them."""
        found = [
            tag
            for tag in self._page.find_all("div")
            if re.search(r"mso-element: ?comment(?!-)", attribute(tag, "style"))
        ]
        for tag in self._page.find_all(["a", "h2"]):
            key = attribute(tag, "id")
            if key.startswith("cmnt_ref") or "msocomanchor" in classes(tag):
                tag.clear()
            elif re.fullmatch(r"cmnt\d+", key):
                found += tag.find_parents("div", limit=1)
            elif key == "comments" and "pagesectiontitle" in classes(tag):
                for section in tag.find_parents(class_="pageSection", limit=1):
                    self._left_out[Part.COMMENT] += len(section.select("[id^=comment-]")) or 1
                    section.extract()
        self._left_out[Part.COMMENT] += len(found)
        for tag in found:
            tag.extract()

    def _enter(self, tag: Tag, depth: int) -> bool:
        """Rewrites one tag, and returns whether its content is still to be read."""
        if is_concealed(tag):
            self._left_out[Part.CONCEALED] += tag.name not in _TABLE_PARTS and bool(tag.get_text(strip=True))
            return False
        if mark := tag.name in icons.TAGS and icons.icon(tag, in_cell=self._in_cell(tag)):
            tag.replace_with(f" {mark} " if tag.name != "img" else mark)
            return False
        if tag.name in ("img", "svg"):
            self._picture(tag)
            return False
        if tag.name in _UNREAD:
            self._left_out[_UNREAD[tag.name]] += 1
        if is_hidden(tag):
            return False
        self._number(tag, depth)
        self._box(tag)
        style = self._styles.of(tag)
        if self._is_struck(tag, style):
            self._strike(tag)
            return False
        if tag.name == "sup" or style.get("vertical-align") == "super":
            for text in list(tag.strings):
                text.replace_with(symbols.raised(text))
        elif "expand-control" in classes(tag):  # Confluence's title of a folded section
            tag.name = "summary"
        elif _BADGES.intersection(classes(tag)) and isinstance(tag.next_sibling, Tag):
            tag.append(" ")
        return True

    def _in_cell(self, tag: Tag) -> bool:
        """Whether the tag is in a table of data, and not in one that only positions content."""
        if (table := tag.find_parent("table")) is None:
            return False
        if id(table) not in self._layouts:
            self._layouts[id(table)] = html_tables.is_layout(table)
        return not self._layouts[id(table)]

    def _picture(self, tag: Tag) -> None:
        if tag.name == "svg":
            self._left_out[Part.PICTURE] += tag.find("text") is not None
        elif not attribute(tag, "src").startswith("cid:"):  # which mail reads as an attachment
            self._left_out[Part.PICTURE] += not icons.is_small(tag)
        if not attribute(tag, "aria-hidden") and (
            text := icons.description(tag, first=not self._begun, in_cell=self._in_cell(tag))
        ):
            tag.insert_after(f" {text} ")
        if tag.name == "svg" or icons.is_small(tag) or tag.find_parent(HEADINGS):
            tag.extract()

    def _number(self, tag: Tag, depth: int) -> None:
        label = self._numbers.label(tag, depth)
        if tag.name == "li":
            tag.attrs.pop("value", None)
        if not label:
            return
        # A cell is read as one line, where a number can only be text.
        if tag.name == "li" and re.fullmatch(r"(0|[1-9][0-9]*)\.", label) and not self._in_cell(tag):
            tag["value"] = label[:-1]
        else:
            self._marks.append((tag, label))

    def _box(self, tag: Tag) -> None:
        if not (box := icons.checkbox(tag)):
            return
        item = tag if tag.name == "li" else tag.find_parent("li")
        if item and box == symbols.CHECKED:
            self._done.add(id(item))
        if item and _opens(item, tag):
            self._marks.append((item, box))
        elif tag.get_text(strip=True):
            self._marks.append((tag, box))
        else:
            tag.insert_before(f" {box} ")

    def _is_struck(self, tag: Tag, style: dict[str, str]) -> bool:
        if tag.name in ("del", "s", "strike"):
            return True
        lined = "line-through" in style.get("text-decoration-line", style.get("text-decoration", "")).lower()
        return lined and id(tag if tag.name == "li" else tag.find_parent("li") or tag) not in self._done

    def _strike(self, tag: Tag) -> None:
        """Struck-out text was withdrawn; without its line it would read as true."""
        self._left_out[Part.STRUCK] += bool(tag.get_text(strip=True))
        tag.clear()


def _opens(item: Tag, tag: Tag) -> bool:
    """Whether the tag comes before all of the item's text."""
    found = (node for node in (item, *item.descendants) if node is tag or (isinstance(node, str) and node.strip()))
    return next(found) is tag


def _put_before_text(tag: Tag, mark: str) -> None:
    """Puts the mark on the same line as the tag's first text, and outside any link."""
    first: PageElement | None = next((text for text in tag.strings if text.strip()), None)
    if first is None:
        return
    place = first
    for parent in first.parents:
        if parent is tag:
            break
        if parent.name in LISTS:  # the item has no text of its own
            place = parent
            break
        if parent is place.parent and parent.name not in BREAKS:
            place = parent
    place.insert_before(f"{mark} ")
