"""Counts the comments, deletions, pictures and objects of OpenDocument content, whose text is not read."""

import re

from lxml.etree import _Element as Element

from parsers import symbols
from parsers.left_out import LeftOut, Part
from parsers.office.opendocument.styles import DRAW, FO, HREF, OFFICE, SVG, TABLE, TEXT, OdfStyles
from parsers.office.zip_container import Package
from parsers.pictures import placing
from schema.documents import Picture

_SHAPES = [DRAW + name for name in ("custom-shape", "rect", "ellipse", "circle", "polygon", "polyline", "path", "line")]


def count(body: Element, package: Package) -> LeftOut:
    left_out = LeftOut(Part.COMMENT for _ in body.iter("{*}annotation"))
    left_out[Part.DELETION] = sum(1 for _ in body.iter(TEXT + "deletion", TABLE + "deletion"))
    for frame in body.iter(DRAW + "frame"):
        # Whatever follows a frame's first content only stands in for it.
        content = next(frame.iterchildren(DRAW + "*", TABLE + "table"), frame)
        if content.tag in (DRAW + "object", DRAW + "object-ole"):
            embedded = package.read(content.get(HREF, "").removeprefix("./").rstrip("/") + "/content.xml") or b""
            is_chart = b"<office:chart" in embedded or content.find(f".//{OFFICE}chart") is not None
            left_out[Part.CHART if is_chart else Part.OBJECT] += 1
        elif content.tag == DRAW + "plugin":
            left_out[Part.MEDIA] += 1
        elif content.tag == DRAW + "image":
            left_out[Part.PICTURE] += not symbols.icon(description(frame))
    return left_out


def picture(frame: Element, styles: OdfStyles) -> list[Picture]:
    """The frame's picture, unless it is cropped or a shape near it may cover a part."""
    image = frame.find(DRAW + "image")
    clip = styles.get("graphic", frame.get(DRAW + "style-name"), FO + "clip") or ""
    anchor = next(frame.iterancestors(TEXT + "p", TEXT + "h", DRAW + "page"), frame.getparent())
    near = [anchor] if anchor.tag == DRAW + "page" else placing.within_reach(anchor)
    shapes = (shape for element in near for shape in element.iter(*_SHAPES))
    if image is None or re.search("[1-9]", clip) or next(shapes, None) is not None:
        return []
    return placing.in_package(image.get(HREF, "").removeprefix("./"))


def description(frame: Element) -> str:
    """What the author wrote about a picture."""
    if frame.find(DRAW + "image") is None:
        return ""
    return str(frame.findtext(SVG + "desc") or frame.findtext(SVG + "title") or "")
