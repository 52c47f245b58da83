import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.tables import csv_files


def read(content: str) -> list[str]:
    return [block.text for block in csv_files.parse(content.encode()).blocks]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "City,Cap\nOslo,9\n\nPeople\nName,Role\nAnn,Lead\n\nAs of May",
            ["City: Oslo; Cap: 9", "People", "Name: Ann; Role: Lead", "As of May"],
        ),
        (
            "City,Cap\n\nOslo,9\n\nRome,n/a\nBern,7",
            ["City: Oslo; Cap: 9", "City: Rome; Cap: n/a", "City: Bern; Cap: 7"],
        ),
        (
            "City,Cap,,Name,Role\nOslo,9,,Ann,Lead\nRome,8,,,",
            ["City: Oslo; Cap: 9", "City: Rome; Cap: 8", "Name: Ann; Role: Lead"],
        ),
        ("City,Cap,,Name,Role\nOslo,9,,Ann,Lead", ["City: Oslo; Cap: 9; Name: Ann; Role: Lead"]),
        (
            "City,2025,,2026,\n,Q1,Q2,Q1,Q2\nOslo,1,2,3,4",
            ["City: Oslo; 2025 Q1: 1; 2025 Q2: 2; 2026 Q1: 3; 2026 Q2: 4"],
        ),
        ("City,Cap\n,$\nOslo,9", ["City: Oslo; Cap $: 9"]),
        ("```csv\nCity,Cap\nOslo,9\n```\n", ["City: Oslo; Cap: 9"]),
    ],
    ids=["below", "empty rows", "beside", "empty column", "two header rows", "units", "fenced"],
)
def test_tables_on_one_sheet(content: str, expected: list[str]) -> None:
    assert read(content) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    rows=st.lists(st.tuples(st.sampled_from(["Zoë", 'A "B"', "x;y, z"]), st.sampled_from(["1,5", "2.5"])), min_size=1),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    above=st.sampled_from([[], [["Rates"]], [["Rates", "", ""], []]]),
)
def test_however_it_is_saved_it_reads_the_same(
    rows: list[tuple[str, str]], delimiter: str, encoding: str, line_end: str, above: list[list[str]]
) -> None:
    stream = io.StringIO()
    table = [*above, ["Name", "Rate", "City"], *([*row, "Köln"] for row in rows)]
    csv.writer(stream, delimiter=delimiter, lineterminator=line_end).writerows(table)
    blocks = csv_files.parse(stream.getvalue().encode(encoding)).blocks
    expected = [f"Name: {name}; Rate: {rate}; City: Köln" for name, rate in rows]
    assert [block.text for block in blocks] == (["Rates", *expected] if above else expected)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(st.lists(st.sampled_from(["", "", "w{}x", "9{}9"]), max_size=6), max_size=8))
def test_no_layout_loses_a_value(shape: list[list[str]]) -> None:
    rows = [[cell.format(f"{y}{x}") for x, cell in enumerate(cells)] for y, cells in enumerate(shape)]
    blocks = csv_files.parse("\n".join(["sep=,", *map(",".join, rows)]).encode()).blocks
    kept = " ".join(block.text + "".join(cell.header for cell in block.cells) for block in blocks)
    assert all(value in kept for values in rows for value in values)


def test_a_label_above_a_table_with_sections_is_not_its_header() -> None:
    found = read("Budget\nOwner,Ann\nLine,Plan,Spent,Left\nStaff\nPay,9,5,4\nOffice\nRent,3,2,1")
    assert found[-1] == "Line: Rent; Plan: 3; Spent: 2; Left: 1; Section: Office"


def test_a_run_of_months_is_a_header() -> None:
    found = read("City,Cap,Used,Left\nOslo,9,5,4\n\nLine,2025-11-30,2025-12-31,2026-01-31\nRent,1,2,3")
    assert found[-1] == "Line: Rent; 2025-11-30: 1; 2025-12-31: 2; 2026-01-31: 3"
