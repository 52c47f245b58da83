"""Text whose runs have fonts of their own, of which only one thing matters: whether they are struck out."""

from lxml.etree import _Element as Element


class RichText(str):
    """A cell's whole text. Each run says whether it is struck out, or None if it follows the cell's font."""

    __slots__ = ("runs",)
    runs: list[tuple[str, bool | None]]


def read(string: Element) -> RichText | None:
    """Reads a shared or an inline string, if it has runs. openpyxl flattens them."""
    runs = [(run.findtext("{*}t", ""), _is_struck(run.find("{*}rPr"))) for run in string.findall("{*}r")]
    if not runs:
        return None
    text = RichText("".join(part for part, _ in runs))
    text.runs = runs
    return text


def in_force(content: object, *, struck: bool) -> tuple[object, bool]:
    """A cell's value without what is struck out, and whether anything was. `struck` is what the cell's font says."""
    if not isinstance(content, RichText):
        return (None if struck else content), struck
    kept = [text for text, own in content.runs if not (struck if own is None else own) or text.isspace()]
    return "".join(kept), len(kept) < len(content.runs)


def _is_struck(font: Element | None) -> bool | None:
    if font is None:
        return None
    return (strike := font.find("{*}strike")) is not None and strike.get("val") not in ("0", "false")
