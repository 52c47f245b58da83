"""Chooses the pictures of a PDF that illustrate its text, and places each above the text that follows it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pypdfium2 as pdfium

from parsers.pdf import graphics
from parsers.pdf.coordinates import Frame
from parsers.pdf.page import PageContent
from parsers.pictures.placing import with_pictures
from schema.documents import Block, Picture

_MIN_POINTS = 60
_MAX_SHARE = 0.8  # of the page. A larger picture is a scan or a background
_MAX_REPEATS = 2  # a picture in the same place on more pages is a logo


@dataclass(frozen=True, kw_only=True)
class Illustration:
    picture: Picture
    page: int
    followed_by: str  # the start of the line below it


def on_page(source: pdfium.PdfPage, page: PageContent, frame: Frame) -> Iterator[Illustration]:
    for corners, _ in graphics.pictures(source):
        box = frame.box(*corners)
        width, height = box.right - box.left, box.bottom - box.top
        if min(width, height) < _MIN_POINTS or width * height > _MAX_SHARE * frame.width * page.height:
            continue
        below = (one for one in page.lines if one.middle > box.bottom and one.left < box.right and one.right > box.left)
        line = min(below, key=lambda line: line.baseline, default=None)
        picture = Picture(kind="page", name=str(page.number), box=tuple(round(edge, 1) for edge in corners))
        yield Illustration(picture=picture, page=page.number, followed_by=line.text[:24] if line else "")


def placed(blocks: Sequence[Block], found: Sequence[Illustration]) -> list[Block]:
    result, by_page = list(blocks), defaultdict[int, list[int]](list)
    for at, block in enumerate(blocks if found else ()):
        by_page[block.page or 0].append(at)
    repeats = Counter(one.picture.box for one in found)
    for one in found:
        if repeats[one.picture.box] > _MAX_REPEATS:
            continue
        following = (at for at in by_page.get(one.page, ()) if one.followed_by and one.followed_by in blocks[at].text)
        earlier = [positions[-1] for page, positions in by_page.items() if page <= one.page]
        if (below := next(following, None)) is not None:
            result[below] = with_pictures(result[below], [one.picture])
        elif earlier:
            result[earlier[-1]] = with_pictures(result[earlier[-1]], [replace(one.picture, is_below=True)])
    return result
