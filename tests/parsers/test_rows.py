import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.tables import merged_cells
from parsers.tables.rows import Value, plain, row
from schema.documents import Block, Hyperlink
from schema.errors import UnreadableError


def table(rows: list[list[str]]) -> list[Block]:
    return merged_cells.blocks([list(map(plain, cells)) for cells in rows])


def read(rows: list[list[str]]) -> list[tuple[str, str]]:
    return [(block.kind, block.text) for block in table(rows)]


def test_empty_values_have_a_cell_but_no_text() -> None:
    [block] = table([["Name", "Team", "Desk"], ["Ann", "", " 4\nB "]])
    assert block.text == "Name: Ann; Desk: 4 B"
    cells = [(cell.header, block.text[cell.start : cell.end]) for cell in block.cells]
    assert cells == [("Name", "Ann"), ("Team", ""), ("Desk", "4 B")]


def test_title_lines_become_a_caption_and_paragraphs() -> None:
    rows = [
        ["Rates"],
        ["Owner", "Finance"],
        [],
        ["City", "Hotel", "Meals", "Taxi"],
        ["Oslo", "1", "2", "3"],
    ]
    assert read(rows) == [
        ("paragraph", "Owner; Finance"),
        ("caption", "Rates"),
        ("row", "City: Oslo; Hotel: 1; Meals: 2; Taxi: 3"),
    ]


def test_empty_columns_and_repeated_headers_are_dropped() -> None:
    blocks = table([["", "A", "B"], ["", "1", "2"], ["", "A", "B"], ["", "3"]])
    assert [(block.text, len(block.cells)) for block in blocks] == [("A: 1; B: 2", 2), ("A: 3", 2)]


def test_one_column_and_header_only_tables_keep_their_text() -> None:
    assert read([["Ann"], ["Bob"]]) == [("paragraph", "Ann"), ("paragraph", "Bob")]
    assert read([["Name", "Team"]]) == [("paragraph", "Name; Team")]


def test_a_header_may_have_a_blank_corner() -> None:
    assert read([["", "Price"], ["Tea", "3"]]) == [("row", "Tea; Price: 3")]


def test_data_is_not_taken_for_a_header() -> None:
    assert read([["Tea", "$3"], ["Cake", "$4"]]) == [("row", "Tea: $3"), ("row", "Cake: $4")]
    assert read([["Owner:", "Ann"], ["Due:", "May"]]) == [("row", "Owner: Ann"), ("row", "Due: May")]


def test_links_move_with_their_cell() -> None:
    form = Value(text="the form", links=(Hyperlink(start=4, end=8, url="/form"),))
    block = row(["Step", "Use"], [Value(text="1"), form])
    assert [block.text[link.start : link.end] for link in block.links] == ["form"]


def test_a_huge_rectangle_is_refused() -> None:
    with pytest.raises(UnreadableError, match="cells"):
        table([["a"] * 3000, *[["b"]] * 3000])


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["", "", "ant", "bee:", "$1", "cow"]), max_size=5), max_size=6))
def test_no_value_is_lost(rows: list[list[str]]) -> None:
    blocks = table(rows)
    kept = " ".join(block.text + "".join(cell.header for cell in block.cells) for block in blocks)
    assert all(value.rstrip(":") in kept for values in rows for value in values)
