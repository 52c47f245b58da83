import io

import docx
from docx.document import Document as WordFile
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.office.word.docx_file import parse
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


def test_notes_and_text_boxes_follow_their_paragraph() -> None:
    file = docx.Document()
    for kind in ("footnote", "endnote"):
        notes = f'<w:{kind}s {nsdecls("w")}><w:{kind} w:id="2"><w:p>{run(f"An {kind}")}</w:p></w:{kind}></w:{kind}s>'
        part = Part(PackURI(f"/word/{kind}s.xml"), "application/xml", notes.encode(), file.part.package)
        file.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES.replace("footnote", kind))
    box = f"<w:pict><w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent></w:pict>"
    add_xml(file, f'{run("Paid")}<w:r><w:endnoteReference w:id="2"/><w:footnoteReference w:id="2"/>{box}</w:r>')
    assert [block.text for block in read(file).blocks] == ["Paid[1][2]", "[1] An endnote", "[2] An footnote", "Boxed"]


def test_margins_add_only_what_the_body_lacks() -> None:
    file = docx.Document()
    file.add_paragraph("Travel")
    section = file.sections[0]
    section.header.add_paragraph("Travel")
    section.first_page_header.add_paragraph("Switched off")
    number = parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="PAGE">{run("7")}</w:fldSimple>')
    section.footer.add_paragraph("Version 3 | Page ")._p.append(number)
    assert [block.text for block in read(file).blocks] == ["Travel", "Page headers and footers", "Version 3"]


def test_merged_headers_and_a_short_row() -> None:
    file = docx.Document()
    table = file.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "City"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Cap"
    for (row, column), text in {(1, 1): "Day", (1, 2): "Night", (2, 0): "Oslo", (2, 1): "9"}.items():
        table.cell(row, column).text = text
    table.rows[2]._tr.remove(table.cell(2, 2)._tc)
    assert [block.text for block in read(file).blocks] == ["City; Cap", "City; Day; Night", "City: Oslo; Cap Day: 9"]


def test_ticks_and_exponents_keep_their_meaning() -> None:
    file = docx.Document()
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3</w:t></w:r>'
    add_xml(file, f'<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>{run(" 10")}{raised}')
    assert read(file).blocks[0].text == "☑ 10³"


@settings(derandomize=True, database=None, deadline=None, max_examples=15)
@given(st.lists(st.lists(st.sampled_from(["ins", "del", "moveFrom", "moveTo", "sdt", "smartTag"]), max_size=3)))
def test_exactly_the_accepted_text_is_read(nests: list[list[str]]) -> None:
    file, content = docx.Document(), run("start")
    for number, tags in enumerate(nests):
        content += "".join(f"<w:{t}>" for t in tags) + run(f" {number}") + "".join(f"</w:{t}>" for t in tags[::-1])
    add_xml(file, content)
    kept = [str(number) for number, tags in enumerate(nests) if not {"del", "moveFrom"} & set(tags)]
    assert read(file).blocks[0].text.split() == ["start", *kept]


def test_bold_labels_down_the_side_are_no_header() -> None:
    file = docx.Document()
    table = file.add_table(0, 2)
    for label, text in [("Customer", "Globex"), ("Term", "Two years")]:
        left, right = table.add_row().cells
        left.paragraphs[0].add_run(label).bold = True
        right.text = text
    assert [block.text for block in read(file).blocks] == ["Customer: Globex", "Term: Two years"]


def test_two_years_merged_over_signs_and_figures_are_the_header() -> None:
    file = docx.Document()
    table = file.add_table(0, 5)
    for texts in [("", "2025", "", "2024", ""), ("Sales", "$", "12", "$", "11"), ("Loss", "", "(3)", "", "(2)")]:
        for cell, text in zip(table.add_row().cells, texts, strict=True):
            cell.text = text
    for column in (1, 3):
        table.cell(0, column).merge(table.cell(0, column + 1))
    assert read(file).blocks[-1].text == "Loss; 2025: (3); 2024: (2)"
