"""Takes one picture out of its original. It is encoded anew, so that nothing but its pixels leaves."""

import io
import zipfile
from base64 import b64decode
from contextlib import closing

from PIL import Image, ImageOps

from parsers import limits
from parsers.decoding import decode
from parsers.office.zip_container import Package
from parsers.pdf import graphics
from parsers.pdf.pdf_file import PDFIUM, open_pdf
from parsers.pictures.placing import DATA_ADDRESS, digest
from schema.documents import Picture
from schema.errors import UnreadableError

PIXELS, MODEL_PIXELS = 1600, 1280  # on the longer side
_MIN_AREA, _MIN_SIDE = 130 * 130, 32
_PDF_SCALE = 3  # pixels to a point
_MARGIN = 0.1  # points around a PDF's picture, so that no rounding moves its edge to another pixel
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


def extract(original: bytes, picture: Picture) -> bytes:
    """A WebP image. For a picture of the kind "file", `original` is that file."""
    _scaled(original, picture, PIXELS).save(encoded := io.BytesIO(), "WEBP", quality=90, method=2)
    return encoded.getvalue()


def for_model(original: bytes, picture: Picture) -> bytes:
    """A JPEG image, which every server takes. It is empty for an icon, a rule or a plain area."""
    image = _scaled(original, picture, MODEL_PIXELS)
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    if image.width * image.height < _MIN_AREA or min(image.size) < _MIN_SIDE or flat.getcolors(1):
        return b""
    flat.save(encoded := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return encoded.getvalue()


def _scaled(original: bytes, picture: Picture, pixels: int) -> Image.Image:
    try:
        image = _on_page(original, picture, pixels) if picture.kind == "page" else _stored(original, picture)
        if image.mode in ("1", "P"):  # these are scaled without smoothing, which loses thin lines
            image = image.convert("RGBA")
        image.thumbnail((pixels, pixels))
        return image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, zipfile.BadZipFile, Image.DecompressionBombError) as error:
        raise UnreadableError("the picture is damaged") from error


def _stored(original: bytes, picture: Picture) -> Image.Image:
    if picture.kind == "member":
        with zipfile.ZipFile(io.BytesIO(original)) as archive:
            original = Package(archive).read(picture.name) or b""
    elif picture.kind == "data":
        found = (match[1] for match in DATA_ADDRESS.finditer(decode(original)))
        original = b64decode(next((encoded for encoded in found if digest(encoded) == picture.name), ""))
    image = Image.open(io.BytesIO(original), formats=_FORMATS)
    limits.check(image.width * image.height, limits.PIXELS, "pixels")
    upright = ImageOps.exif_transpose(image)
    left, top, right, bottom = picture.box or (0, 0, 0, 0)
    width, height = upright.size
    return upright.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def _on_page(original: bytes, picture: Picture, pixels: int) -> Image.Image:
    """Draws that part of the page, so that whatever its author put over the picture covers it here too.

    It is drawn from the picture's exact corner, so that it has the same pixels wherever an edit moves it.
    """
    with PDFIUM, closing(open_pdf(original, ())[0]) as pdf, closing(pdf[int(picture.name) - 1]) as page:
        boxes = (corners for corners, _ in graphics.pictures(page))
        box = next((box for box in boxes if tuple(round(edge, 1) for edge in box) == picture.box), picture.box)
        left, bottom, right, top = page.get_bbox()
        left, bottom = max(left, box[0] - _MARGIN), max(bottom, box[1] - _MARGIN)
        right, top = min(right, box[2] + _MARGIN), min(top, box[3] + _MARGIN)
        if right <= left or top <= bottom:
            raise UnreadableError("the picture lies outside its page")
        page.set_cropbox(left, bottom, right, top)
        with closing(page.render(scale=min(_PDF_SCALE, (pixels - 0.5) / max(page.get_size())))) as bitmap:
            drawn: Image.Image = bitmap.to_pil()
            return drawn.copy()
