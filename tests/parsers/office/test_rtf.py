import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.office.rtf import rtf_file
from schema.documents import Document
from schema.errors import UnreadableError

HEAD = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\fcharset128 Gothic;}}{\stylesheet{\s1 heading 1;}{\s2 Title;}}"


def read(body: str) -> Document:
    return rtf_file.parse(f"{HEAD}{body}}}".encode())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"Caf\'e9 {\f1\'93\'8c\'8b\'9e} \u8364? \u-10179?\u-8704? \{x\}", ["Café 東京 € 😀 {x}"]),
        (r"Cap {\deleted 40}{\revised 55}{\v secret}{\strike old}{\*\unknown x}{\info{\title y}}", ["Cap 55"]),
        (r"a{\pict\bin3 }}}}b", ["ab"]),
        (r"Paid{\footnote\pard\chftn Monthly.} now\par Next", ["Paid[1] now", "[1] Monthly.", "Next"]),
        (r"Body{\shp{\*\shpinst{\sp x}{\shptxt Boxed\par}}{\shprslt Boxed}}", ["Body", "Boxed"]),
        (
            r"{\footer Owner HR, page {\field{\*\fldinst PAGE}{\fldrslt 3}}\par}Body",
            ["Body", "Page headers and footers", "Owner HR"],
        ),
        (
            r"\trowd\cellx100\cellx300\intbl City\cell 2025\cell\row"
            r"\trowd\clvmrg\cellx100\cellx200\cellx300\cell Q1\cell Q2\cell\row"
            r"\trowd\cellx100\cellx200\cellx300 Oslo\cell 1\cell 2\cell\row\pard After",
            ["City: Oslo; 2025 Q1: 1; 2025 Q2: 2", "After"],
        ),
    ],
)
def test_visible_text(body: str, expected: list[str]) -> None:
    assert [block.text for block in read(body).blocks] == expected


def test_structure_and_links() -> None:
    link = r'{\field{\*\fldinst HYPERLINK "https://a.example"}{\fldrslt form}}'
    document = read(rf"\s2 Travel\par\pard\s1 Booking\par\pard{{\listtext 2.\tab}}\ilvl1 Use the {link}\par")
    assert document.title == "Travel"
    assert [(b.kind, b.level, b.number) for b in document.blocks] == [("heading", 1, None), ("item", 2, 2)]
    assert [(link.start, link.end, link.url) for link in document.blocks[1].links] == [(8, 12, "https://a.example")]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"Words", "not an .rtf"), (rb"{\rtf1 Half", "cut short"), (rb"{\rtf1{\pict 00}}", "pictures")]
)
def test_the_cause_is_named(data: bytes, cause: str) -> None:
    with pytest.raises(UnreadableError, match=cause):
        rtf_file.parse(data)


WORDS = [
    r"\par",
    r"\pard",
    r"\intbl",
    r"\cell",
    r"\row",
    r"\trowd",
    r"\cellx900",
    r"\clvmrg",
    r"\clmrg",
    r"\b",
    r"\plain",
    r"\s1",
    r"{\footnote~}",
    r"{\listtext~}",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=20))
def test_no_structure_loses_text(words: list[str]) -> None:
    document = read("".join(f"{word.replace('~', ' ')} w{n}x" for n, word in enumerate(words)))
    kept = f"{document.title} " + " ".join(b.text + "".join(c.header for c in b.cells) for b in document.blocks)
    assert all(f"w{n}x" in kept for n in range(len(words)))
