import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.office.opendocument import odf_file
from schema.documents import Document
from schema.errors import UnreadableError

PREFIXES = {"o": "office", "s": "style", "t": "text", "b": "table", "d": "drawing", "p": "presentation"}
NAMES = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in PREFIXES.items())
STYLES = (
    '<t:list-style s:name="L"><t:list-level-style-number t:level="1" s:num-format="1" s:num-suffix="."/>'
    "</t:list-style>"
    '<s:style s:name="H" s:family="table"><s:table-properties b:display="false"/></s:style>'
    '<s:style s:name="X" s:family="table-cell"><s:text-properties s:text-line-through-style="solid"/></s:style>'
)


def read(kind: str, body: str, manifest: str = "<a/>") -> Document:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        content = f"<o:styles>{STYLES}</o:styles><o:body><o:{kind}>{body}</o:{kind}></o:body>"
        archive.writestr("content.xml", f"<o:document-content {NAMES}>{content}</o:document-content>")
        archive.writestr("META-INF/manifest.xml", manifest)
    return odf_file.parse(stream.getvalue())


def cell(text: str, attributes: str = "") -> str:
    return f"<b:table-cell {attributes}><t:p>{text}</t:p></b:table-cell>"


def table(*rows: str, attributes: str = "") -> str:
    return f"<b:table {attributes}>{''.join(f'<b:table-row>{row}</b:table-row>' for row in rows)}</b:table>"


def test_a_text_with_lists_notes_boxes_and_merged_cells() -> None:
    document = read(
        "text",
        "<t:tracked-changes><t:deletion><t:p>Deleted</t:p></t:deletion></t:tracked-changes>"
        '<t:p t:style-name="Title">Travel</t:p><t:h t:outline-level="2">Booking</t:h>'
        '<t:list t:style-name="L"><t:list-item><t:p>Ask<t:s/>first<t:note><t:note-body><t:p>By mail</t:p>'
        "</t:note-body></t:note></t:p><t:list><t:list-item><t:p>Early</t:p></t:list-item></t:list></t:list-item></t:list>"
        "<t:p>Go<o:annotation><t:p>Comment</t:p></o:annotation><d:frame><t:p>Boxed</t:p></d:frame></t:p>"
        + table(
            cell("City") + cell("Cap"),
            cell("Oslo") + cell("$9", 'b:number-rows-spanned="2"'),
            cell("Rome") + "<b:covered-table-cell/>",
        ),
    )
    assert document.title == "Travel"
    assert [(block.kind, block.level, block.number, block.text) for block in document.blocks] == [
        ("heading", 2, None, "Booking"),
        ("item", 1, 1, "Ask first[1]"),
        ("paragraph", 1, None, "[1] By mail"),
        ("item", 2, None, "Early"),
        ("paragraph", 0, None, "Go"),
        ("paragraph", 0, None, "Boxed"),
        ("row", 0, None, "City: Oslo; Cap: $9"),
        ("row", 0, None, "City: Rome; Cap: $9"),
    ]


def test_a_spreadsheet() -> None:
    day = cell("02/03/26", 'o:value-type="date" o:date-value="2026-03-02"')
    rows = (cell("Opens") + cell("Share") + cell("", 'b:number-columns-repeated="16000"'), day + cell("12%"))
    document = read("spreadsheet", table(*rows, attributes='b:style-name="H"') + table(*rows, attributes='b:name="Q1"'))
    assert [(block.sheet, block.text) for block in document.blocks] == [
        ("Q1", "Q1"),
        ("Q1", "Opens: 2026-03-02; Share: 12%"),
    ]
    assert document.omissions == ("sheet 1 is hidden",)


@pytest.mark.parametrize(("shown", "text"), [("26 Mar", "26 Mar"), ("03/26", "03/26"), ("26 Mar 26", "2026-03-26")])
def test_a_date_gains_no_year(shown, text):
    day = cell(shown, 'o:value-type="date" o:date-value="2026-03-26"')
    document = read("spreadsheet", table(cell("Name") + cell("Born"), cell("Ann") + day))
    assert document.blocks[0].text == f"Name: Ann; Born: {text}"


def test_struck_cells_and_comments_stay_out():
    struck = 'b:style-name="X" o:value="15"'
    noted = "<b:table-cell><o:annotation><t:p>Too low</t:p></o:annotation><t:p>40</t:p></b:table-cell>"
    rows = (cell("Item") + cell("Cap"), cell("Minibar", struck) + cell("15", struck), cell("Taxi") + noted)
    document = read("spreadsheet", table(*rows))
    assert [block.text for block in document.blocks] == ["Item: Taxi; Cap: 40"]
    assert document.omissions == ("comments left out: 1", "pieces of struck-out text left out: 2")


def test_a_row_has_its_caption_and_section():
    rows = (cell("Grade") + cell("Cap"), cell("Asia", 'b:number-columns-spanned="2"') + "<b:covered-table-cell/>")
    document = read("text", '<t:p t:style-name="Table">Hotels</t:p>' + table(*rows, cell("Staff") + cell("90")))
    assert [(block.kind, block.text) for block in document.blocks] == [
        ("caption", "Hotels"),
        ("row", "Grade: Staff; Cap: 90; Section: Asia"),
    ]


def test_a_presentation() -> None:
    def frame(kind: str, text: str) -> str:
        return f'<d:frame p:class="{kind}"><t:p>{text}</t:p></d:frame>'

    second = f"{frame('outline', 'Pilot')}{frame('title', 'Plan')}<p:notes>{frame('notes', 'May slip')}</p:notes>"
    document = read("presentation", f"<d:page>{frame('title', 'Roadmap')}</d:page><d:page>{second}</d:page>")
    assert document.title == "Roadmap"
    assert [(block.page, block.text) for block in document.blocks] == [(2, "Plan"), (2, "Pilot"), (2, "May slip")]


def test_a_password_is_named() -> None:
    with pytest.raises(UnreadableError, match="password"):
        read("text", "", "<encryption-data/>")


WRAPPERS = [
    *(
        "<t:section>{}</t:section>",
        "<t:list><t:list-item>{}</t:list-item></t:list>",
        "<t:p><d:frame>{}</d:frame></t:p>",
    ),
    "<t:p><t:note><t:note-body>{}</t:note-body></t:note></t:p>",
    table(cell("A") + cell("B"), cell("a") + "<b:table-cell>{}</b:table-cell>"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from(WRAPPERS), max_size=5))
def test_text_is_read_once_however_it_is_nested(wrappers: list[str]) -> None:
    body = "<t:p>needle</t:p>"
    for wrapper in wrappers:
        body = wrapper.format(body)
    assert sum(block.text.count("needle") for block in read("text", body).blocks) == 1
