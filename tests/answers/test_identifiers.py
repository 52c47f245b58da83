import pytest

from answers.retrieve.queries import identifiers
from compiler.chunk.clause_numbers import ClauseNumbers
from schema.documents import Block
from text import codes


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("status of PO-2026-04317?", [("code", "PO-2026-04317")]),
        ("where is inv-1043, and commit 3f9a21c", [("code", "inv-1043"), ("code", "3f9a21c")]),
        ("my W-2 and order 48213", [("code", "W-2"), ("code", "48213")]),
        ("who has 10.0.3.17", [("code", "10.0.3.17")]),
        ("section 4.2(a) and §7", [("clause", "4.2.a"), ("clause", "7")]),
        ("ticket #4521 in room 12", [("number", "4521"), ("number", "12")]),
        ("sales in FY23, mid-2025 or Q2FY2024", [("year", "2023"), ("year", "2025"), ("year", "2024")]),
        ("a 30-day trial at 5pm for $48213 or 50000, with 2FA, 24/7, in the 10-K", []),
        ("between 9:30am and 10am-2pm on March 3, for 12-18 months and 1,250.50", []),
    ],
)
def test_only_what_names_one_thing_is_an_identifier(query, expected):
    assert [(found.kind, found.value) for found in identifiers.find(query)] == expected


def test_a_code_matches_however_it_is_separated_but_never_a_longer_one():
    (code,) = identifiers.find("Q-70")
    texts = ["q70", "(Q 70)", "Q‑70.", "Q-70-related", "Q-701", "AQ-70", "Q-70-2", "Q-70-B", "Q-70.5"]
    assert [text for text in texts if code.same.search(text)] == texts[:4]
    assert [sorted(codes.terms(text)) for text in ("SF50", "SF-50", "2.5")] == [["50", "sf"], ["sf50"], []]


def test_a_clause_has_the_numbers_of_those_around_it():
    numbers, ending = ClauseNumbers(), ("Article 4 Ending",)
    blocks = [
        (Block(kind="paragraph", text="Recitals."), ()),
        (Block(kind="paragraph", text="Either side may end this."), ending),
        (Block(kind="item", text="4.1 By notice", level=1), ending),
        (Block(kind="item", text="(a) in writing", level=2), ending),
        (Block(kind="item", text="(i) by post", level=3), ending),
        (Block(kind="item", text="(b) by hand", level=2), ending),
        (Block(kind="item", text="Pay", level=1, number=7), ("Steps",)),
    ]
    assert [numbers.of(*placed) for placed in blocks] == ["", "4", "4.1", "4.1.a", "4.1.a.i", "4.1.b", "7"]
