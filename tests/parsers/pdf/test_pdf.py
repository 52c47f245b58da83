import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_letters
from types import SimpleNamespace
from typing import Any

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from parsers import limits
from parsers.options import Options
from parsers.pdf import page_image, unstructured_reader
from parsers.pdf.pdf_file import parse
from schema.errors import UnreadableError

Text = tuple[float, float, str, float, bool]  # x, y, words, size, bold

PROSE = [
    "Every visitor signs in at the front desk and wears a badge for as long as",
    "they are in the building, and their host stays with them in the workshop.",
]


def at(y: float, *lines: str, x: float = 72, size: float = 10, bold: bool = False) -> list[Text]:
    return [(x, y - index * 1.2 * size, line, size, bold) for index, line in enumerate(lines)]


def write(canvas: Canvas, page: Sequence[Text]) -> None:
    for x, y, words, size, bold in page:
        canvas.setFont("Helvetica-Bold" if bold else "Helvetica", size)
        canvas.drawString(x, y, words)


def drawn(*pages: Callable[[Canvas], object], title: str = "untitled", password: object = None, turn: int = 0) -> bytes:
    stream = io.BytesIO()
    canvas = Canvas(stream, pagesize=(792, 792), encrypt=password)
    canvas.setTitle(title)
    for draw in pages:
        canvas.translate(396, 396)
        canvas.rotate(turn)
        canvas.translate(-396, -396)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def make(*pages: Sequence[Text], **settings: Any) -> bytes:
    return drawn(*(partial(write, page=page) for page in pages), **settings)


def texts(data: bytes) -> list[str]:
    return [block.text for block in parse(data).blocks]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_title_headings_and_paragraphs(turn: int) -> None:
    page = at(700, "Visitor policy", size=20) + at(660, "Arrival", size=14) + at(640, *PROSE)
    page += at(600, "Children", bold=True) + at(585, "Children stay out of the workshop.")
    document = parse(make(page, title="Something else", turn=turn))
    assert document.title == "Visitor policy"
    assert [(block.kind, block.level, block.text, block.page) for block in document.blocks] == [
        ("heading", 1, "Arrival", 1),
        ("paragraph", 0, " ".join(PROSE), 1),
        ("heading", 2, "Children", 1),
        ("paragraph", 0, "Children stay out of the workshop.", 1),
    ]


def test_one_of_several_equal_headings_is_not_the_title() -> None:
    page = at(700, "Arrival", size=14) + at(680, *PROSE) + at(600, "Leaving", size=14) + at(580, *PROSE)
    assert parse(make(page)).title is None


@pytest.mark.parametrize("title", ["Microsoft Word - a", "Untitled document", "Leave v2.docx", "leave_v2", "17"])
def test_metadata_left_by_a_tool_is_no_title(title: str) -> None:
    assert parse(make(at(700, *PROSE), title=title)).title is None


def test_plausible_metadata_is_the_title() -> None:
    assert parse(make(at(700, *PROSE), title="Visitor policy")).title == "Visitor policy"


def test_only_the_typesetters_hyphens_are_undone() -> None:
    page = at(
        700,
        "The allowance is paid with the salary to every em-",
        "ployee, and that includes those who are on a battery-",
        "testing shift at the weekend.",
    )
    assert "employee, and that includes those who are on a battery-testing shift" in texts(make(page))[0]


def test_lists_keep_depth_numbers_and_wrapped_lines() -> None:
    page = at(700, "1. " + PROSE[0]) + at(688, PROSE[1], x=83) + at(676, "• Badges are red", x=95)
    page += at(664, "2. Sign out.") + at(640, "Thank you.")
    assert [(b.kind, b.level, b.number, b.text) for b in parse(make(page)).blocks] == [
        ("item", 1, 1, " ".join(PROSE)),
        ("item", 2, None, "Badges are red"),
        ("item", 1, 2, "Sign out."),
        ("paragraph", 0, None, "Thank you."),
    ]


def test_a_figure_that_starts_a_wrapped_line_is_no_item() -> None:
    lines = ["If nobody is at the front desk when you arrive, call extension", "204. Somebody will come."]
    assert texts(make(at(700, *lines))) == [" ".join(lines)]


def test_rows_of_figures_are_not_joined() -> None:
    rows = ["2024 12,000 13,000 14,000 15,000", "2025 16,000 17,000 18,000 19,000"]
    assert texts(make(at(700, *rows))) == rows


def test_running_lines_go_and_numbered_headings_stay() -> None:
    pages = [
        at(760, "Staff handbook", size=8)
        + at(700, f"Step {number}", size=14)
        + at(600, *PROSE)
        + at(40, f"Internal use | Page {number} of 3", size=8)
        for number in (1, 2, 3)
    ]
    assert [(block.page, block.text) for block in parse(make(*pages)).blocks] == [
        (number, text) for number in (1, 2, 3) for text in (f"Step {number}", " ".join(PROSE))
    ]


def test_a_sentence_stays_whole_across_pages() -> None:
    document = parse(make(at(90, PROSE[0]) + at(40, "1"), at(700, PROSE[1]) + at(40, "2")))
    assert [(block.page, block.text) for block in document.blocks] == [(1, " ".join(PROSE))]


def test_what_follows_that_sentence_is_on_its_own_page() -> None:
    document = parse(make(at(90, PROSE[0]), at(700, "they are in the building. Children stay outside.")))
    assert [(block.page, block.text) for block in document.blocks] == [
        (1, f"{PROSE[0]} they are in the building."),
        (2, "Children stay outside."),
    ]


def test_columns_are_read_one_after_the_other() -> None:
    left, right = ["The left column is read first and", "it ends here."], ["The right one follows."]
    assert texts(make(at(700, *left) + at(700, *right, x=400))) == [" ".join(left), *right]


@pytest.mark.parametrize(("passwords", "cause"), [((), "set its password"), (("guess",), "password is wrong")])
def test_a_missing_password_is_told_from_a_wrong_one(passwords: tuple[str, ...], cause: str) -> None:
    with pytest.raises(UnreadableError, match=f"{cause}.*bible source password"):
        parse(make(at(700, *PROSE), password="secret"), Options(passwords=passwords))


def test_any_of_the_passwords_opens_it() -> None:
    document = parse(make(at(700, *PROSE), password="secret"), Options(passwords=("guess", "secret")))
    assert (document.blocks[0].text, document.made_with) == (" ".join(PROSE), ("password",))


def test_a_protected_page_is_drawn_with_its_quote_marked() -> None:
    data = make(at(700, *PROSE), password="secret")
    assert page_image.draw(data, 1, [("", "front desk", "")], ["secret"]) != page_image.draw(data, 1, [], ["secret"])


def test_copy_protection_needs_no_password() -> None:
    data = make(at(700, *PROSE), password=StandardEncryption("", "owner", canCopy=0, strength=128))
    document = parse(data, Options(passwords=("unused",)))
    assert (document.blocks[0].text, document.made_with) == (" ".join(PROSE), ())


@pytest.mark.parametrize("data", [b"", b"<html>Sign in</html>", make(at(700, *PROSE))[:300]], ids=len)
def test_damage_is_named(data: bytes) -> None:
    with pytest.raises(UnreadableError, match="damaged"):
        parse(data)


def test_blank_pages_need_no_ocr() -> None:
    assert [block.page for block in parse(make([], at(700, *PROSE))).blocks] == [2]
    with pytest.raises(UnreadableError, match="blank"):
        parse(drawn(lambda canvas: (canvas.setFillGray(1), canvas.rect(0, 0, 500, 500, stroke=0, fill=1))))


def test_too_many_pages_are_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "PAGES", 2)
    with pytest.raises(UnreadableError, match="3 pages, and the limit is 2"):
        parse(make([], [], []))


def test_a_header_that_names_the_chapter_goes_with_its_page_number() -> None:
    pages = [
        at(760, str(number), size=8) + at(760, chapter, x=500, size=8) + at(600, *PROSE)
        for number, chapter in enumerate(["Arrival", "Badges", "Leaving"], 11)
    ]
    assert texts(make(*pages)) == [" ".join(PROSE)] * 3


def test_a_watermark_and_a_stamp_on_the_edge_go() -> None:
    def draw(canvas: Canvas) -> None:
        write(canvas, at(700, *PROSE))
        canvas.rotate(45)
        write(canvas, at(0, "DRAFT", x=300, size=60))
        canvas.rotate(45)
        write(canvas, at(-20, "Printed by the archive", x=300))

    assert texts(drawn(draw)) == [" ".join(PROSE)]


def test_a_footnote_mark_does_not_join_a_figure() -> None:
    page = at(700, "The fee is $100") + at(704, "1", x=140, size=6) + at(700, "a month.", x=147)
    assert texts(make(page)) == ["The fee is $100¹ a month."]


def test_web_links_keep_their_words() -> None:
    def draw(canvas: Canvas) -> None:
        write(canvas, at(700, "Read the travel policy first."))
        canvas.linkURL("https://example.com/travel", (114, 697, 170, 710))
        canvas.linkURL("javascript:print()", (70, 697, 98, 710))

    (block,) = parse(drawn(draw)).blocks
    assert [(block.text[link.start : link.end], link.url) for link in block.links] == [
        ("travel policy", "https://example.com/travel")
    ]


def test_form_fields_keep_their_labels() -> None:
    def draw(canvas: Canvas) -> None:
        write(
            canvas, at(700, "Name:") + at(660, "Home office") + at(600, "Needs a desk", x=95) + at(570, "Drives", x=95)
        )
        form = canvas.acroForm
        form.textfield(name="f1", value="Ada Byron", x=120, y=695, height=16)
        form.choice(name="f2", value="ber", options=[("Berlin", "ber"), ("Oslo", "osl")], x=72, y=638, height=16)
        form.checkbox(name="f3", checked=True, x=72, y=596, size=14)
        form.checkbox(name="f4", x=72, y=566, size=14)
        form.textfield(name="f5", tooltip="Start date", value="3 May", x=72, y=500, height=16)
        form.textfield(name="f6", value="hunter2", fieldFlags="password", x=72, y=450, height=16)

    assert texts(drawn(draw)) == [
        "Name: Ada Byron",
        "Home office: Berlin",
        "Needs a desk: checked",
        "Drives: not checked",
        "Start date: 3 May",
    ]


@pytest.mark.parametrize("vertical", [False, True])
def test_japanese_gains_no_spaces(vertical: bool) -> None:
    lines = ["来客は受付で名前を記入し、建物の中では必ず", "名札を着用してください。"]

    meant = "".join(lines)
    places = [
        (500 - 14 * row, 700 - 10 * place) if vertical else (72 + 9 * place, 700 - 14 * row)
        for row, line in enumerate(lines)
        for place in range(len(line))
    ]
    shown = ascii_letters[: len(meant)]
    drawing = " ".join(f"BT /F 10 Tf {x} {y} Td ({letter}) Tj ET" for (x, y), letter in zip(places, shown, strict=True))
    assert texts(mapped(shown, meant, drawing)) == [meant]


def mapped(shown: str, meant: str, drawing: str = "") -> bytes:
    """A page that shows Latin glyphs, whose font says that they are the letters of `meant`."""
    pairs = " ".join(f"<{ord(a):02x}> <{ord(b):04x}>" for a, b in zip(shown, meant, strict=True))
    streams = [
        drawing or f"BT /F 20 Tf 72 700 Td ({shown}) Tj ET",
        "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
        f"{len(shown)} beginbfchar {pairs} endbfchar endcmap",
    ]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 5 0 R/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in streams),
    ]
    body = "".join(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        ("(םולשתב) םוי 25 לבקמ דבוע", "עובד מקבל 25 יום (בתשלום)"),
        ("םויה Acme Pay ךרד םלשל אנ", "נא לשלם דרך Acme Pay היום"),
        ("They say םלוע םולש to us all", "They say שלום עולם to us all"),
        ("ﻡﻼﺳ", "سلام"),
    ],
)
def test_right_to_left_text_is_in_reading_order(seen: str, read: str) -> None:
    shown = "".join(" " if letter == " " else ascii_letters[at] for at, letter in enumerate(seen))
    assert texts(mapped(shown, seen)) == [read]


def test_a_ligature_without_a_name_is_restored() -> None:
    assert texts(mapped("The o#ce is shut", "The o\x0ece is shut")) == ["The office is shut"]


def test_a_lost_sign_before_a_figure_shows() -> None:
    assert texts(mapped("Balance #40", "Balance \x0340")) == ["Balance \ufffd40"]


def test_a_text_layer_of_garbage_is_no_text(tesseract: str) -> None:
    data = mapped("Visitors wear badges", "".join(chr(0xE000 + ord(letter)) for letter in "Visitors wear badges"))
    with pytest.raises(UnreadableError, match=r"fonts do not say.*it is switched off"):
        parse(data, Options(no_ocr="it is switched off"))
    assert [block.text for block in parse(data, Options(tesseract=tesseract)).blocks] == ["Visitors wear badges"]


def test_the_missing_extra_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(unstructured_reader, "find_spec", lambda name: None)
    with pytest.raises(UnreadableError, match=r"not installed.*\[pdf\]"):
        parse(make(at(700, *PROSE)), Options(pdf_parser="unstructured"))


@pytest.mark.parametrize("theirs", [None, "Their reading of the second page."])
def test_pages_that_unstructured_leaves_empty_are_read_by_us(
    monkeypatch: pytest.MonkeyPatch, theirs: str | None
) -> None:
    def partition_pdf(**_: object) -> list[SimpleNamespace]:
        assert os.environ["DO_NOT_TRACK"] == "1"
        element = SimpleNamespace(text=theirs, category="NarrativeText", metadata=SimpleNamespace(page_number=2))
        return [element] if theirs else []

    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(unstructured_reader, "find_spec", lambda name: True)
    monkeypatch.setitem(sys.modules, "unstructured.partition.pdf", SimpleNamespace(partition_pdf=partition_pdf))
    document = parse(make(at(500, "The first page."), at(500, "The second.")), Options(pdf_parser="unstructured"))
    assert [block.text for block in document.blocks] == ["The first page.", theirs or "The second."]
    assert document.made_with == (("unstructured",) if theirs else ())
