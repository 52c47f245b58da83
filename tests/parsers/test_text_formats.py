import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers import formats
from parsers.cleaning import clean
from parsers.tables import csv_files
from parsers.text import plain_text
from schema.documents import Block, Document, Hyperlink
from schema.errors import UnreadableError


def test_plain_text_structure() -> None:
    document = plain_text.parse(
        b"Leave\n\nRules\n-----\nEveryone who works here gets paid leave, at most\n10. Ask first.\n\n"
        b"Owner: Ann\nDue: May\n\n1. One\n   wrapped\n   - Inner\n2) Two\n"
    )
    assert document.title == "Leave"
    assert [(block.kind, block.level, block.number, block.text) for block in document.blocks] == [
        ("heading", 2, None, "Rules"),
        ("paragraph", 0, None, "Everyone who works here gets paid leave, at most 10. Ask first."),
        ("paragraph", 0, None, "Owner: Ann"),
        ("paragraph", 0, None, "Due: May"),
        ("item", 1, 1, "One wrapped"),
        ("item", 2, None, "Inner"),
        ("item", 1, 2, "Two"),
    ]


@pytest.mark.parametrize("content", [b"The only line", b"Hi all,\n\nWe move today."])
def test_a_line_that_is_no_title(content: bytes) -> None:
    assert plain_text.parse(content).title is None


@pytest.mark.parametrize(
    "content",
    [
        b'Item,Cost\nTea,"1,5"',
        b'Item, Cost\nTea, "1,5"\n',
        b"Item;Cost\r\nTea;1,5\r\n",
        b"Item\tCost\nTea\t1,5\n",
        b"sep=|\nItem|Cost\nTea|1,5\n",
        b"Prices, May\n\nItem;Cost\nTea;1,5\n",
    ],
)
def test_delimiters(content: bytes) -> None:
    assert csv_files.parse(content).blocks[-1].text == "Item: Tea; Cost: 1,5"


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_prose_and_addresses_in_cells_do_not_mislead_the_choice_of_delimiter(delimiter: str) -> None:
    note = 'Hi team,\n\nThe export is "broken", again.\nIt worked in April.\nTry a, b or c; then, d|e.\nThanks\nAnn'
    rows = [[str(number), "https://a.example/b?c=1,2", note] for number in range(5)]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(
        [["Tickets, May"], [], ["Id", "Link", "Note"], *rows]
    )
    _, *blocks = csv_files.parse(file.getvalue().encode()).blocks
    assert [[cell.header for cell in block.cells] for block in blocks] == [["Id", "Link", "Note"]] * 5


@pytest.mark.parametrize(
    ("media_type", "data", "cause"),
    [
        ("text/plain", b"", "empty"),
        ("text/plain", b" \n", "no text"),
        ("text/markdown", b"# Only", "a title but no text"),
        ("text/plain", bytes(range(256)), "binary"),
        ("text/csv", b"%PDF-1.7", "damaged"),
        ("text/csv", b'a,b\n1,"2\n3,4\n', "line 2 has a quote"),
        ("video/mp4", b"x", "not supported"),
    ],
)
def test_the_cause_is_named(media_type: str, data: bytes, cause: str) -> None:
    with pytest.raises(UnreadableError, match=cause):
        formats.parse(media_type, data)


def test_a_parser_that_fails_costs_one_file(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(plain_text, "parse", lambda data: 1 / 0)
    with pytest.raises(UnreadableError, match="ZeroDivisionError"):
        formats.parse("text/plain", b"x")


def test_a_redirect_needs_no_text() -> None:
    assert formats.parse("text/markdown", b"---\nredirect_to: /a\n---\n").redirect == "/a"


def test_cleaning_keeps_links_in_place() -> None:
    dirty = Block(kind="paragraph", text="\0a\ud800\tb", links=(Hyperlink(start=4, end=5, url="/\0b"),))
    block = Block(kind="paragraph", text="a b", links=(Hyperlink(start=2, end=3, url="/b"),))
    assert clean(Document(title="T\x07", blocks=(dirty,))) == Document(title="T", blocks=(block,))


PIECES = [
    *'\n\n\n ,;"|#*`>\x07é',
    *("word", "- ", "1. ", "---\n", "    ", "[a](b)", "&#0;", "&#xD800;", "title: ", "<!--", "-->"),
    *("{%", "%}", "{{", "}}", "{% raw %}", "{% comment %}", "{% endcomment %}", '{% a "B" %}', "{% enda %}"),
    *("<table>", "<tr>", "<td>", "<th colspan=2>", "<li>", "<ol>", "<pre>", "<h1>", "<dt>", "<div>", "<br>"),
]


@pytest.mark.parametrize("media_type", ["text/markdown", "text/html", "text/plain", "text/csv"])
@settings(derandomize=True, database=None, deadline=None)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_clean_blocks_or_a_known_cause(media_type: str, pieces: list[str]) -> None:
    try:
        document = formats.parse(media_type, "".join(pieces).encode())
    except UnreadableError as error:
        assert error.__cause__ is None
        return
    for block in document.blocks:
        line = block.text.replace("\n", "") if block.kind == "code" else block.text
        assert not {unicodedata.category(character) for character in line} & {"Cc", "Cs"}
        assert all(0 <= link.start < link.end <= len(block.text) for link in block.links)
        assert all(0 <= cell.start <= cell.end <= len(block.text) for cell in block.cells)


def test_clauses_typed_on_adjacent_lines_stay_apart_but_a_wrapped_reference_does_not():
    lines = [
        "2.1 Rent is due on the first day of each quarter.",
        "2.2 The landlord may end the lease at once if:",
        "(a) the depot is sublet to anybody else; or",
        "(b) the tenant fails to do what is in clause\n2.1 Rent above.",
    ]
    found = plain_text.blocks("\n".join(lines))
    assert [block.text for block in found] == [line.replace("\n", " ") for line in lines]
