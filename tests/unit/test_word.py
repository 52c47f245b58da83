import io

import docx
from docx.document import Document as WordFile
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from connectors.parsers.word import parse
from schema.documents import Document


def read(file: WordFile) -> Document:
    stream = io.BytesIO()
    file.save(stream)
    return parse(stream.getvalue())


def add_xml(file: WordFile, content: str) -> None:
    file.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'r')}>{content}</w:p>"))


def run(text: str) -> str:
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_structure_in_body_order() -> None:
    file = docx.Document()
    file.add_heading("Travel", 0)
    file.add_heading("Booking", 1)
    file.add_paragraph("Ask first", "List Number")
    file.add_paragraph("By email", "List Bullet 2")
    file.add_paragraph("Then book", "List Number")
    table = file.add_table(3, 2)
    for (row, column), text in {(0, 0): "City", (0, 1): "Cap", (1, 0): "Oslo", (2, 0): "Rome"}.items():
        table.cell(row, column).text = text
    table.cell(1, 1).merge(table.cell(2, 1)).text = "$200"
    file.add_paragraph("Keep\treceipts.")
    document = read(file)
    assert document.title == "Travel"
    assert [(block.kind, block.level, block.number, block.text) for block in document.blocks] == [
        ("heading", 1, None, "Booking"),
        ("item", 1, 1, "Ask first"),
        ("item", 2, None, "By email"),
        ("item", 1, 2, "Then book"),
        ("row", 0, None, "City: Oslo; Cap: $200"),
        ("row", 0, None, "City: Rome; Cap: $200"),
        ("paragraph", 0, None, "Keep receipts."),
    ]


def test_tracked_changes_read_as_accepted_and_hidden_text_is_left_out() -> None:
    file = docx.Document()
    deleted = "<w:del><w:r><w:delText>$40</w:delText></w:r></w:del>"
    moved = f"<w:moveFrom>{run('moved')}</w:moveFrom>"
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
    add_xml(file, f"{run('The cap is ')}{deleted}<w:ins>{run('$55')}</w:ins>{moved}{hidden}")
    assert [block.text for block in read(file).blocks] == ["The cap is $55"]


def test_both_kinds_of_hyperlink() -> None:
    file = docx.Document()
    key = file.part.relate_to("leave.docx", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end"))
    field = f'{begin}<w:r><w:instrText> HYPERLINK "https://a.example" </w:instrText></w:r>{run("form")}{end}'
    add_xml(file, f'{run(" See ")}<w:hyperlink r:id="{key}">{run(" leave ")}</w:hyperlink>{field}{run(".")}')
    (block,) = read(file).blocks
    assert block.text == "See leave form."
    assert [(block.text[link.start : link.end], link.url) for link in block.links] == [
        ("leave", "leave.docx"),
        ("form", "https://a.example"),
    ]


def test_a_sole_top_heading_is_the_title() -> None:
    file = docx.Document()
    file.add_heading("Travel", 1)
    file.add_heading("Booking", 2)
    assert read(file).title == "Travel"
    file.add_heading("Leave", 1)
    assert read(file).title is None


def test_bold_lines_are_headings_where_no_style_is_used() -> None:
    file = docx.Document()
    for text in ("Booking", "Never book first class."):
        file.add_paragraph().add_run(text).bold = True
    assert [block.kind for block in read(file).blocks] == ["heading", "paragraph"]
