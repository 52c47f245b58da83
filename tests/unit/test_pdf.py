import io
from collections.abc import Sequence

import pytest
from reportlab.pdfgen.canvas import Canvas  # type: ignore[import-untyped, unused-ignore]

from connectors.parsers.pdf import parse
from schema.errors import UnreadableError

Text = tuple[float, float, str, float, bool]  # x, y, words, size, bold

PROSE = [
    "Every visitor signs in at the front desk and wears a badge for as long as",
    "they are in the building, and their host stays with them in the workshop.",
]


def at(y: float, *lines: str, x: float = 72, size: float = 10, bold: bool = False) -> list[Text]:
    return [(x, y - index * 1.2 * size, line, size, bold) for index, line in enumerate(lines)]


def make(*pages: Sequence[Text], title: str = "untitled", password: str | None = None, turn: int = 0) -> bytes:
    stream = io.BytesIO()
    canvas = Canvas(stream, pagesize=(792, 792), encrypt=password)
    canvas.setTitle(title)
    for page in pages:
        canvas.translate(396, 396)
        canvas.rotate(turn)
        canvas.translate(-396, -396)
        for x, y, words, size, bold in page:
            canvas.setFont("Helvetica-Bold" if bold else "Helvetica", size)
            canvas.drawString(x, y, words)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def texts(data: bytes) -> list[str]:
    return [block.text for block in parse(data).blocks]


@pytest.mark.parametrize("turn", [0, 90])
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


def test_columns_are_read_one_after_the_other() -> None:
    left, right = ["The left column is read first and", "it ends here."], ["The right one follows."]
    assert texts(make(at(700, *left) + at(700, *right, x=400))) == [" ".join(left), *right]


def test_a_password_is_named() -> None:
    with pytest.raises(UnreadableError, match="password-protected"):
        parse(make(at(700, *PROSE), password="secret"))


@pytest.mark.parametrize("data", [b"", b"<html>Sign in</html>", make(at(700, *PROSE))[:300]])
def test_damage_is_named(data: bytes) -> None:
    with pytest.raises(UnreadableError, match="damaged"):
        parse(data)


def test_a_scan_is_named() -> None:
    stream = io.BytesIO()
    canvas = Canvas(stream)
    canvas.rect(10, 10, 200, 200, fill=1)
    canvas.save()
    with pytest.raises(UnreadableError, match="no text layer"):
        parse(stream.getvalue())
