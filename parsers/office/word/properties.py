"""Reads the properties of Word's XML elements."""

from lxml.etree import _Element as Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def setting(element: Element | None, *path: str) -> str | None:
    """The `w:val` of the descendant at `path`; an empty string if it is there without one."""
    for name in path:
        element = None if element is None else next(element.iterchildren(W + name), None)
    return None if element is None else str(element.get(W + "val", ""))


def is_on(element: Element | None, *path: str) -> bool:
    return setting(element, *path) not in (None, "0", "false", "off")
