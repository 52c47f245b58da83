"""Tells what an HTML picture, icon or checkbox says."""

import re
from posixpath import basename, splitext

from bs4 import Tag

from parsers import symbols
from parsers.html.stylesheets import classes
from parsers.html.visible_content import BREAKS, HEADINGS, attribute, integer

TAGS = ("img", "svg", "i", "span")  # that may be icons
_ICON_CLASS = re.compile(r"(?:fa|bi|glyphicon|icon|mdi|octicon|lucide|dashicons|aui-iconfont|emoticon)-([\w-]+)")
_MAX_ICON_PIXELS = 32


def checkbox(tag: Tag) -> str:
    """The box that the tag is, or that a task in a list has before it, or ""."""
    if tag.name == "input" and attribute(tag, "type").lower() in ("checkbox", "radio"):
        checked = tag.has_attr("checked")
    elif state := attribute(tag, "aria-checked") or attribute(tag, "data-checked") or attribute(tag, "data-task-state"):
        checked = state.lower() in ("true", "done")
    elif tag.name == "li" and attribute(tag, "data-list") in ("checked", "unchecked"):
        checked = attribute(tag, "data-list") == "checked"
    elif tag.name == "li" and tag.parent and {"inline-task-list", "checklist"} & set(classes(tag.parent)):
        checked = "checked" in classes(tag)
    else:
        return ""
    if tag.name == "ul" or tag.find("input"):
        return ""
    return symbols.CHECKED if checked else symbols.UNCHECKED


def icon(tag: Tag, *, in_cell: bool) -> str:
    """The character for an emoticon or an icon, or ""."""
    names = classes(tag)
    if tag.name == "img":
        if (emoji := attribute(tag, "data-emoji-fallback")) and not emoji.isascii():
            return emoji
        # A screenshot may be called "error" too.
        if not (in_cell or is_small(tag) or _is_in_text(tag) or attribute(tag, "alt").startswith(("(", ":"))):
            return ""
        named = [attribute(tag, key) for key in ("alt", "title", "data-emoticon-name", "data-emoji-shortname")]
        named += [splitext(basename(attribute(tag, "src")[-100:]))[0]] if not attribute(tag, "alt") else []
    elif tag.name == "svg":
        named = [attribute(tag, "aria-label"), tag.get_text()]
    elif not (names or tag.has_attr("role")):
        return ""
    elif any(name.startswith(("material-icons", "material-symbols")) for name in names):
        named = [tag.get_text()]
    elif tag.find(True) or tag.get_text(strip=True):
        return ""
    else:
        named = [attribute(tag, "aria-label"), attribute(tag, "title")]
    named += [match[1] for name in names if (match := _ICON_CLASS.fullmatch(name))]
    mark = next(filter(None, map(symbols.icon, named)), "")
    # On a button or a link, a cross closes something.
    return "" if not mark or tag.find_parent(["button", "a"]) else mark


def description(picture: Tag, *, first: bool, in_cell: bool) -> str:
    """The text that stands for a picture. One that is `first` on its page, or in a heading, is a logo."""
    text = attribute(picture, "alt") or attribute(picture, "aria-label")
    if text and not any(map(str.isalnum, text)):
        return text  # an emoji
    if not text or picture.find_parent(HEADINGS):
        return ""
    in_text = in_cell or _is_in_text(picture)
    return "" if first and not in_text else symbols.picture_text(text, in_text=in_text)


def _is_in_text(picture: Tag) -> bool:
    """Whether the picture takes the place of a word."""
    block = picture.find_parent(BREAKS)
    return block is not None and block.name in ("p", "li") and bool(block.get_text(strip=True))


def is_small(picture: Tag) -> bool:
    """Whether it is an ornament or a tracking pixel, too small to hold text."""
    sizes = (integer(picture, side, _MAX_ICON_PIXELS + 1) for side in ("width", "height"))
    return min(sizes) <= _MAX_ICON_PIXELS or bool({"emoticon", "emoji", "icon"} & set(classes(picture)))
