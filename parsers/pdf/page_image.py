"""One page of a PDF as an image, with a quote marked on it."""

import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import pypdfium2 as pdfium
from PIL import ImageDraw

from parsers.pdf.graphics import Drawing
from parsers.pdf.pdf_file import PDFIUM, open_pdf
from parsers.pdf.strikes import struck_characters
from parsers.pdf.text_layer.glyphs import Glyphs

PIXELS, MARKER, MARGIN = 1800, (255, 205, 0, 90), 3


def draw(data: bytes, number: int, quotes: Iterable[tuple[str, str, str]], passwords: Sequence[str] = ()) -> bytes:
    """Renders a page as a PNG. Each quote is (text before, quote, text after), which tells it from a repeat."""
    with (
        PDFIUM,
        closing(open_pdf(data, passwords)[0]) as pdf,
        closing(pdf[number - 1]) as page,
        closing(page.render(scale=PIXELS / max(*page.get_size(), 1))) as bitmap,
    ):
        image, to_pixels = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page).to_bitmap
        boxes = [(to_pixels(*box[:2]), to_pixels(*box[2:])) for box in _boxes(page, quotes)]
    pen = ImageDraw.Draw(image, "RGBA")
    for corners in boxes:
        (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
        pen.rectangle((left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN), MARKER)
    image.save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()


def _boxes(page: pdfium.PdfPage, quotes: Iterable[tuple[str, str, str]]) -> Iterator[tuple[float, ...]]:
    with closing(page.get_textpage()) as text:
        glyphs = Glyphs(text)
        struck = struck_characters(page, glyphs, glyphs.text, Drawing(page))[0]
        letters = [
            (at, letter) for at, shown in enumerate(glyphs.text) if at not in struck for letter in _letters(shown)
        ]
        whole = "".join(letter for _, letter in letters)
        for before, quote, after in ([_letters(part) for part in parts] for parts in quotes):
            in_context = whole.find(before + quote + after)
            start = in_context + len(before) if in_context >= 0 else whole.find(quote)
            if quote and start >= 0:
                first, last = letters[start][0], letters[start + len(quote) - 1][0]
                yield from [text.get_rect(index) for index in range(text.count_rects(first, last - first + 1))]


def _letters(text: str) -> str:
    # Parsing changes spaces, hyphens and ligatures, so only letters and digits are sure to match.
    return "".join(character for character in unicodedata.normalize("NFKD", text) if character.isalnum())
