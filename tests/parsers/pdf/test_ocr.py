import io
import random
from pathlib import Path

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageFilter, ImageOps
from reportlab import platypus
from reportlab.lib.utils import ImageReader

from parsers import limits
from parsers.ocr import images
from parsers.options import NeedsTesseractError, Options
from parsers.pdf import pdf_file
from schema.errors import UnreadableError
from tests.parsers.pdf.test_pdf import PROSE, at, drawn, make, write
from tests.parsers.pdf.test_pdf_layout import BOLD, GRID, built

TEXT = " ".join(PROSE)


def photographed(data, box):
    with pdfium.PdfDocument(data) as document:
        return document[0].render(scale=200 / 72, crop=box).to_pil().convert("L")


SCAN = photographed(make(at(700, *PROSE)), (55, 670, 375, 70))


def saved(picture, kind="PNG", **settings):
    picture.save(stream := io.BytesIO(), kind, dpi=(200, 200), **settings)
    return stream.getvalue()


def scanned(picture, *texts):
    def draw(canvas):
        size = [side * 72 / 200 for side in picture.size]
        canvas.setPageSize(size)
        canvas.drawImage(ImageReader(picture), 0, 0, *size)
        write(canvas, texts)

    return draw


def typed(canvas):
    write(canvas, at(500, "This page was typed."))


def read(document):
    return [(block.page, block.text) for block in document.blocks]


@pytest.fixture
def options(tesseract):
    return Options(tesseract=tesseract)


@pytest.mark.parametrize("degrees", [2, 90, 180])
def test_a_scanned_page_is_read_however_it_lay(options, degrees):
    picture = SCAN.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    document = pdf_file.parse(drawn(typed, scanned(picture)), options)
    assert read(document) == [(1, "This page was typed."), (2, TEXT)]
    assert document.made_with == ("tesseract",)


def test_a_stamp_does_not_hide_a_scan(options):
    document = pdf_file.parse(drawn(scanned(SCAN, *at(2, "Envelope 7F3A", x=20, size=6))), options)
    assert read(document) == [(1, TEXT), (1, "Envelope 7F3A")]


def test_a_scanners_garbled_text_is_read_again(options):
    def draw(canvas):
        scanned(SCAN)(canvas)
        layer = canvas.beginText(17, 30)
        layer.setFont("Helvetica", 10)
        layer.setTextRenderMode(3)
        layer.textLines([line.replace("e", "c").replace("i", "l") for line in PROSE])
        canvas.drawText(layer)

    assert read(pdf_file.parse(drawn(draw), options)) == [(1, TEXT)]


def test_a_scanned_table_keeps_its_headers(options):
    rows = [["Item", "Stock", "Price"], ["Desk", "4", "$300"], ["Lamp", "12", "$40"]]
    shaded = [("BACKGROUND", (0, 0), (-1, 0), "navy"), ("TEXTCOLOR", (0, 0), (-1, 0), "white")]
    picture = photographed(built(platypus.Table(rows, 70, style=GRID + BOLD + shaded)), (220, 640, 220, 60))
    assert read(images.parse(saved(picture), options)) == [
        (1, "Item: Desk; Stock: 4; Price: $300"),
        (1, "Item: Lamp; Stock: 12; Price: $40"),
    ]


def test_without_tesseract_it_is_asked_for():
    with pytest.raises(NeedsTesseractError):
        pdf_file.parse(drawn(typed, scanned(SCAN)))
    with pytest.raises(NeedsTesseractError):
        images.parse(saved(SCAN))


def test_when_there_can_be_no_ocr_the_reason_is_given():
    options = Options(no_ocr="the download failed")
    document = pdf_file.parse(drawn(typed, scanned(SCAN)), options)
    assert (read(document), document.made_with) == ([(1, "This page was typed.")], ())
    assert [("page 2" in omission, "the download failed" in omission) for omission in document.omissions] == [
        (True, True)
    ]
    for parse, data in ((pdf_file.parse, drawn(scanned(SCAN))), (images.parse, saved(SCAN))):
        with pytest.raises(UnreadableError, match="the download failed"):
            parse(data, options)


def test_a_missing_language_is_named(tesseract):
    with pytest.raises(UnreadableError, match="no language pack for german;"):
        pdf_file.parse(drawn(scanned(SCAN)), Options(tesseract=tesseract, ocr_languages="eng+german"))


def test_a_missing_program_is_named(tmp_path: Path):
    with pytest.raises(UnreadableError, match="could not be started"):
        images.parse(saved(SCAN), Options(tesseract=str(tmp_path / "tesseract")))


def turned_by_a_camera():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(SCAN.rotate(90, expand=True), "JPEG", exif=exif, quality=90)


def transparent():
    return saved(Image.merge("LA", (Image.new("L", SCAN.size), ImageOps.invert(SCAN))))


def sixteen_bits():
    return saved(SCAN.convert("I").point(lambda value: value * 200 + 5000).convert("I;16"))


@pytest.mark.parametrize("picture", [turned_by_a_camera, transparent, sixteen_bits])
def test_pictures_are_read_as_they_are_shown(options, picture):
    assert read(images.parse(picture(), options)) == [(1, TEXT)]


@pytest.mark.parametrize("kind", ["GIF", "BMP", "WEBP"])
def test_other_kinds_of_picture_reach_ocr(kind):
    with pytest.raises(NeedsTesseractError):
        images.parse(saved(SCAN, kind))


def test_each_page_of_a_tiff_is_read(options):
    data = saved(Image.new("L", SCAN.size, 255), "TIFF", save_all=True, append_images=[SCAN])
    assert read(images.parse(data, options)) == [(2, TEXT)]


@pytest.mark.parametrize("picture", [SCAN.resize((12, 12)), Image.new("RGB", (800, 600), "teal")])
def test_a_tiny_or_flat_picture_needs_no_tesseract(picture):
    with pytest.raises(UnreadableError, match="no readable text"):
        images.parse(saved(picture))


def test_a_photograph_yields_no_noise(options):
    noise = Image.frombytes("L", (300, 200), random.Random(1).randbytes(60_000))
    with pytest.raises(UnreadableError, match="no readable text"):
        images.parse(saved(ImageOps.autocontrast(noise.filter(ImageFilter.GaussianBlur(2)))), options)


@pytest.mark.parametrize("data", [b"<html>", saved(SCAN)[:400]], ids=len)
def test_a_damaged_picture_is_named(data):
    with pytest.raises(UnreadableError, match="damaged"):
        images.parse(data)


@pytest.mark.parametrize(("limit", "noun"), [("PIXELS", "pixels"), ("SCANNED_PAGES", "scanned pages")])
def test_limits_come_before_any_ocr(monkeypatch, limit, noun):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(UnreadableError, match=noun):
        pdf_file.parse(drawn(scanned(SCAN), scanned(SCAN)))
    with pytest.raises(UnreadableError, match=noun):
        images.parse(saved(SCAN, "TIFF", save_all=True, append_images=[SCAN]))
