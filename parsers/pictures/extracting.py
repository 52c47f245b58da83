"""Takes one picture out of its original. It is encoded anew, so that nothing but its pixels reaches a browser."""

import io
import zipfile
from base64 import b64decode
from contextlib import closing

from PIL import Image, ImageOps

from parsers import limits
from parsers.decoding import decode
from parsers.office.zip_container import Package
from parsers.pdf.pdf_file import PDFIUM, open_pdf
from parsers.pictures.placing import DATA_ADDRESS, digest
from schema.documents import Picture
from schema.errors import UnreadableError

PIXELS = 1600  # on the longer side
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


def extract(original: bytes, picture: Picture) -> bytes:
    """A WebP image. For a picture of the kind "file", `original` is that file."""
    try:
        image = _on_page(original, picture) if picture.kind == "page" else _stored(original, picture)
        image.thumbnail((PIXELS, PIXELS))
        image.convert("RGBA").save(encoded := io.BytesIO(), "WEBP", quality=90, method=2)
    except (OSError, ValueError, SyntaxError, zipfile.BadZipFile, Image.DecompressionBombError) as error:
        raise UnreadableError("the picture is damaged") from error
    return encoded.getvalue()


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


def _on_page(original: bytes, picture: Picture) -> Image.Image:
    """Draws that part of the page, so that whatever its author put over the picture covers it here too."""
    with (
        PDFIUM,
        closing(open_pdf(original, ())[0]) as pdf,
        closing(pdf[int(picture.name) - 1]) as page,
        closing(page.render(scale=1.5 * PIXELS / max(*page.get_size(), 1))) as bitmap,
    ):
        to_pixels = bitmap.get_posconv(page).to_bitmap
        (left, right), (top, bottom) = map(
            sorted, zip(to_pixels(*picture.box[:2]), to_pixels(*picture.box[2:]), strict=True)
        )
        whole: Image.Image = bitmap.to_pil()
        return whole.crop((max(left, 0), max(top, 0), min(right, bitmap.width), min(bottom, bitmap.height)))
