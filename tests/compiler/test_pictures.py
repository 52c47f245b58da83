"""A document's pictures on its page."""

import base64
import io
import re

import docx
import pptx
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from parsers import formats, media_types
from tests.support.installation import write

BEFORE, AFTER = "Open the valve on the left of the kiln.", "Then wait until the lamp turns green."
RED, BLUE = (255, 0, 0), (0, 0, 255)


def png():
    """Red on the left, and blue on the right."""
    image = Image.new("RGB", (200, 100), RED)
    image.paste(BLUE, (100, 0, 200, 100))
    image.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def word(before=BEFORE, after=AFTER):
    document = docx.Document()
    document.add_paragraph(before)
    document.add_picture(io.BytesIO(png()))
    document.add_paragraph(after)
    return saved(document)


def slides(*, crop=0, covered=False):
    deck = pptx.Presentation()
    for text in ("Kiln", BEFORE, AFTER):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = "Kiln", text
        if text == BEFORE:
            slide.shapes.add_picture(io.BytesIO(png()), 0, 0).crop_right = crop
            if covered:
                slide.shapes.add_shape(1, 1000, 1000, 500_000, 500_000)
    return saved(deck)


def pdf(*, covered=False):
    canvas = Canvas(stream := io.BytesIO())
    canvas.drawString(72, 700, BEFORE)
    canvas.drawImage(ImageReader(io.BytesIO(png())), 72, 560, 200, 100)
    if covered:
        canvas.setFillColorRGB(1, 0, 0)
        canvas.rect(170, 550, 110, 120, fill=1, stroke=0)
        canvas.setFillColorRGB(0, 0, 0)
    canvas.drawString(72, 520, AFTER)
    canvas.save()
    return stream.getvalue()


def markdown(address):
    return f"# Kiln\n\n{BEFORE}\n\n![]({address})\n\n{AFTER}\n"


def addresses(browser):
    html = browser.get("/wiki/company/kiln").raise_for_status().text
    between = html.partition('class="prose')[2].partition(BEFORE)[2].partition(AFTER)[0]
    return re.findall(r'<img src="([^"]+)"', between)


def colours(browser, address):
    image = Image.open(io.BytesIO(browser.get(address).raise_for_status().content)).convert("RGB")
    sides = (image.getpixel((image.width * at // 10, image.height // 2)) for at in (1, 9))
    return [tuple(255 * (value > 127) for value in pixel) for pixel in sides]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"kiln.docx": word()}, [RED, BLUE]),
        ({"kiln.pptx": slides(crop=0.5)}, [RED, RED]),
        ({"kiln.pdf": pdf()}, [RED, BLUE]),
        ({"kiln.pdf": pdf(covered=True)}, [RED, RED]),
        ({"kiln.md": markdown(f"data:image/png;base64,{base64.b64encode(png()).decode()}")}, [RED, BLUE]),
        ({"guides/kiln.md": markdown("../shots/the%20valve.png"), "shots/the valve.png": png()}, [RED, BLUE]),
    ],
    ids=["word", "cropped slide", "pdf", "covered in a pdf", "data address", "file beside it"],
)
def test_a_picture_stands_in_its_place_as_its_author_showed_it(bible, tmp_path, files, expected):
    bible.build(write(tmp_path / "docs", files))
    eve = bible.browser("eve")
    (address,) = addresses(eve)
    assert colours(eve, address) == expected
    assert "A picture is here" in bible.page("kiln")


def test_a_picture_is_only_for_the_readers_of_its_file(bible, tmp_path):
    files = {"kiln.md": markdown("hr/valve.png"), "hr/valve.png": png(), "hr/a.docx": word("Pay day.", "Ask Bo.")}
    folder = write(tmp_path / "docs", files)
    bible.shell(f"build {folder / 'hr'} --readers ada@example.com")
    bible.build(folder)
    ada, eve = bible.browser("ada"), bible.browser("eve")
    (beside,) = addresses(eve)
    (embedded,) = re.findall(r'<img src="(/source[^"]+)"', ada.get("/wiki/company/a").raise_for_status().text)
    assert colours(ada, embedded) == [RED, BLUE]
    assert [eve.get(address).status_code for address in (beside, embedded)] == [404, 404]


def test_a_picture_on_the_web_is_linked_and_never_loaded(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"kiln.md": markdown("https://example.com/valve.png")}))
    assert "[Picture at example.com](https://example.com/valve.png)" in bible.page("kiln")
    assert addresses(bible.browser("eve")) == []


def test_a_file_with_a_secret_shows_no_picture(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"kiln.docx": word(after=f"{AFTER} The password is: zq8!Hunter22")}))
    assert BEFORE in bible.page("kiln") and "A picture is here" not in bible.page("kiln")


def test_a_picture_under_a_shape_is_left_out():
    def count(deck):
        return sum(len(block.pictures) for block in formats.parse(media_types.SLIDES, deck).blocks)

    assert (count(slides()), count(slides(covered=True))) == (1, 0)


def test_a_picture_in_a_list_does_not_restart_its_numbers(bible, tmp_path):
    text = f"# Kiln\n\n1. {BEFORE}\n\n   ![](https://example.com/valve.png)\n\n2. {AFTER}\n"
    bible.build(write(tmp_path / "docs", {"kiln.md": text}))
    html = bible.browser("eve").get("/wiki/company/kiln").text
    steps = re.search(rf"(?s)<ol>\s*<li>\s*<p>{BEFORE}(.*?)</ol>", html)[1]
    assert "Picture at example.com" in steps.partition("</li>")[0] and AFTER in steps
