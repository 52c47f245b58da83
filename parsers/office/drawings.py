"""The text in the charts, SmartArt and shapes that Word, PowerPoint and Excel share."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from lxml.etree import _Element as Element
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

from parsers.left_out import Part
from parsers.office.excel.cell_values import display
from parsers.office.zip_container import R, xml
from parsers.pictures import placing
from parsers.tables.rows import plain, row
from schema.documents import Block, Picture

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_D = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"
_VML = "{urn:schemas-microsoft-com:vml}"
_UNREAD = {
    "{http://schemas.microsoft.com/office/drawing/2014/chartex}chart": Part.CHART,  # waterfalls, funnels and the like
    "{*}oleObj": Part.OBJECT,
    "{*}contentPart": Part.PICTURE,  # handwriting
    _VML + "imagedata": Part.PICTURE,
}


def graphic(frame: Element, part: Callable[[str], bytes | None], page: int | None = None) -> Iterator[Block]:
    """The charts and diagrams inside `frame`. `part` gives the content that a relation's id stands for."""
    for reference in frame.iter(_C + "chart", _D + "relIds"):
        if content := part(reference.get(R + "id") or reference.get(R + "dm", "")):
            yield from (_chart if reference.tag == _C + "chart" else _diagram)(xml(content), page)


def unread(parent: Element) -> Iterator[Part]:
    """Yields each picture, clip, object and chart inside `parent` that `graphic` does not read."""
    for tag, part in _UNREAD.items():
        yield from (part for _ in parent.iter(tag))
    for picture in parent.iter("{*}pic"):
        if next(picture.iterancestors("{*}oleObj"), None) is None:
            clip = next(picture.iter(A + "videoFile", A + "audioFile"), None)
            yield Part.PICTURE if clip is None else Part.MEDIA


def is_picture(frame: Element) -> bool:
    """Whether the drawing is a picture and nothing more."""
    content = frame.find(f".//{A}graphicData")
    return content is not None and content.find("{*}pic") is not None


def picture(frame: Element, member: Callable[[str], str]) -> list[Picture]:
    """The frame's picture, cropped as it is shown. `member` gives the name of the part that has a relation's id."""
    fill = frame.find(".//{*}blipFill")
    if fill is None or (blip := fill.find(A + "blip")) is None:
        return []
    cropped = fill.find(A + "srcRect")
    # In thousandths of a percent, or with a percent sign in Strict files. A negative one is padding.
    sides = ["0" if cropped is None else cropped.get(side, "0") for side in "ltrb"]
    shares = [max(float(side.rstrip("%")) / (100 if side.endswith("%") else 100_000), 0) for side in sides]
    return placing.in_package(member(blip.get(R + "embed", "")), shares if any(shares) else ())


def word_art(frame: Element) -> list[str]:
    """The text of old WordArt, which watermarks are made of."""
    return [text for path in frame.iter(_VML + "textpath") if (text := " ".join(path.get("string", "").split()))]


def lines(parent: Element | None) -> list[str]:
    """The text of each paragraph inside a drawing element."""
    paragraphs = () if parent is None else parent.iter(A + "p")
    texts = ("".join(run.text or " " for run in paragraph.iter(A + "t", A + "br")) for paragraph in paragraphs)
    return [line for text in texts if (line := " ".join(text.split()))]


def _diagram(model: Element, page: int | None) -> Iterator[Block]:
    """Yields a diagram as a nested list, so that an organisation chart keeps who reports to whom."""
    points = {point.get("modelId"): point for point in model.iter(_D + "pt")}
    children: dict[str, list[str]] = {}
    for link in sorted(model.iter(_D + "cxn"), key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            children.setdefault(link.get("srcId"), []).append(link.get("destId"))
    inner = {key for keys in children.values() for key in keys}
    waiting = [(key, 1) for key in reversed(points) if key not in inner]
    while waiting:
        key, level = waiting.pop()
        if text := " ".join(lines(points.get(key))):
            yield Block(kind="item", text=text, level=level, page=page)
        waiting += [(child, level + bool(text)) for child in reversed(children.pop(key, []))]


def _chart(space: Element, page: int | None) -> Iterator[Block]:
    """Yields a chart's titles, then a row for each category with the values that were last drawn."""
    for title in space.iter(_C + "title"):
        if text := " ".join(lines(title) or _points(title).values()):
            yield Block(kind="paragraph", text=text, page=page)
    table: dict[tuple[int, str], list[tuple[str, str]]] = {}
    for series in space.iter(_C + "ser"):
        name = " ".join(_points(series.find(_C + "tx")).values()) or series.findtext(f"{_C}tx/{_C}v", "")
        categories = _points(next(series.iterchildren(_C + "cat", _C + "xVal"), None))
        for index, value in _points(next(series.iterchildren(_C + "val", _C + "yVal"), None)).items():
            table.setdefault((index, categories.get(index, "")), []).append((name, value))
    for (_, category), pairs in sorted(table.items()):
        names, values = zip(("", category), *pairs, strict=True)
        yield row(names, list(map(plain, values)), page=page)


def _points(source: Element | None) -> dict[int, str]:
    found: dict[int, str] = {}
    for point in () if source is None else source.iter(_C + "pt"):
        text = point.findtext(_C + "v", "")
        if point.getparent().tag in (_C + "numCache", _C + "numLit"):
            code = point.get("formatCode") or point.getparent().findtext(_C + "formatCode", "")
            with suppress(ValueError, OverflowError):
                text = display(from_excel(float(text)) if is_date_format(code) else float(text), code)
        index = int(point.get("idx", 0))
        found[index] = " ".join(f"{text} {found.get(index, '')}".split())  # outer levels of a category come later
    return found
