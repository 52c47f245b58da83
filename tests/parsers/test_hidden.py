"""What an author hid is left out, and reported."""

import io
import re
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE

from parsers import formats, media_types
from schema.errors import UnreadableError

ROWS = [["Name", "Zqpay", "Desk"], ["Ada", "zq1", "north"], ["Zqbo", "zq2", "zqeast"], ["Cy", "zq3", "south"]]
SHOWN = ["Name: Ada; Desk: north", "Name: Cy; Desk: south"]
NOTES = ("hidden columns on sheet 1: 1", "hidden rows on sheet 1: 1")


def saved(file):
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def workbook(change, rows=ROWS):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    return saved(book)


def hide(sheet):
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True


def collapse(sheet):
    sheet.column_dimensions.group("B", "B", hidden=True)
    sheet.row_dimensions.group(3, 3, hidden=True)


def shrink(sheet):
    sheet.column_dimensions["B"].width, sheet.row_dimensions[3].height = 0.1, 0.75


def filter_out(sheet):
    sheet.auto_filter.ref = "A1:C4"
    sheet.auto_filter.add_filter_column(0, ["Ada", "Cy"])
    hide(sheet)


def texts(document):
    return [block.text for block in document.blocks]


@pytest.mark.parametrize("change", [hide, collapse, shrink, filter_out])
def test_hidden_rows_and_columns_leave_one_table(change):
    document = formats.parse(media_types.SHEETS, workbook(change))
    assert (texts(document), document.omissions, document.has_hidden) == (SHOWN, NOTES, True)


def test_a_sheet_need_not_state_its_default_sizes():
    with zipfile.ZipFile(io.BytesIO(workbook(hide))) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb"<sheetFormatPr[^>]*>", b"", source.read(name)))
    assert texts(formats.parse(media_types.SHEETS, file.getvalue())) == SHOWN


def test_one_entry_hides_a_range_of_columns():
    rows = [["Name", "zq", "zq", "zq", "Desk"], ["Ada", "zq", "zq", "zq", "north"]]
    document = formats.parse(
        media_types.SHEETS, workbook(lambda sheet: sheet.column_dimensions.group("B", "D", hidden=True), rows)
    )
    assert texts(document) == SHOWN[:1] and document.omissions == ("hidden columns on sheet 1: 3",)


def test_an_open_group_and_hidden_empty_space_are_nothing_to_report():
    def tidy(sheet):
        sheet.row_dimensions.group(2, 3, hidden=False)
        sheet.column_dimensions.group("D", "XFD", hidden=True)
        sheet.row_dimensions[9].hidden = True

    document = formats.parse(media_types.SHEETS, workbook(tidy))
    assert len(document.blocks) == 3 and not document.omissions and not document.has_hidden


def test_a_merged_cell_shows_as_long_as_any_of_it_does():
    def change(sheet):
        sheet.merge_cells("A2:A3")
        sheet.row_dimensions[2].hidden = True

    data = workbook(change, [["Site", "Desk"], ["Oslo", "zq"], [None, "north"]])
    assert texts(formats.parse(media_types.SHEETS, data)) == ["Site: Oslo; Desk: north"]


def test_a_format_that_shows_nothing_hides_a_cell():
    data = workbook(
        lambda sheet: setattr(sheet["B2"], "number_format", ";;;"), [["Name", "Pay"], ["Ada", 91000], ["Bo", 5]]
    )
    document = formats.parse(media_types.SHEETS, data)
    assert texts(document) == ["Name: Ada", "Name: Bo; Pay: 5"] and document.omissions == (
        "hidden cells on sheet 1: 1",
    )


def test_a_sheet_with_nothing_visible_says_why_it_has_no_text():
    with pytest.raises(UnreadableError, match="hidden columns on sheet 1: 3"):
        formats.parse(media_types.SHEETS, workbook(lambda sheet: sheet.column_dimensions.group("A", "C", hidden=True)))


def opendocument(kind, body, styles=""):
    names = {name: name for name in ("office", "style", "text", "table")} | {"draw": "drawing"}
    spaces = " ".join(
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for short, name in names.items()
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
        )
    return file.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        '<table:table-{0} table:visibility="collapse">{1}</table:table-{0}>',
        '<table:table-{0} table:visibility="filter">{1}</table:table-{0}>',
        '<table:table-{0} table:style-name="thin">{1}</table:table-{0}>',
        '<table:table-{0}-group table:display="false"><table:table-{0}>{1}</table:table-{0}></table:table-{0}-group>',
    ],
)
def test_hidden_rows_and_columns_of_an_ods_file(form):
    cells = ["".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in row) for row in ROWS]
    rows = [f"<table:table-row>{row}</table:table-row>" for row in cells]
    rows[2] = form.format("row", cells[2])
    styles = "".join(
        f'<style:style style:name="thin" style:family="table-{kind}">'
        f'<style:table-{kind}-properties style:{size}="0cm"/></style:style>'
        for kind, size in (("row", "row-height"), ("column", "column-width"))
    )
    columns = f"<table:table-column/>{form.format('column', '')}<table:table-column/>"
    data = opendocument("spreadsheet", f"<table:table>{columns}{''.join(rows)}</table:table>", styles)
    document = formats.parse(media_types.ODS, data)
    assert (texts(document), document.omissions, document.has_hidden) == (SHOWN, NOTES, True)


def test_a_spreadsheet_saved_as_a_web_page():
    rows = ["<tr>" + "".join(f"<td>{text}</td>" for text in row) + "</tr>" for row in ROWS]
    rows[2] = rows[2].replace("<tr>", "<tr style='display:none'>")
    page = f"<html><table><col><col width=0 style='display:none'><col>{''.join(rows)}</table></html>"
    document = formats.parse(media_types.XLS, page.encode())
    assert texts(document) == SHOWN and document.has_hidden


def test_an_attachment_passes_on_that_it_has_hidden_parts():
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Desks", "ada@example.com"
    mail.set_content("See the list.")
    mail.add_attachment(workbook(hide), "application", "octet-stream", filename="desks.xlsx")
    document = formats.parse(media_types.MAIL, mail.as_bytes())
    assert "zq" not in repr(document).lower() and document.has_hidden


def test_word_text_hidden_by_hand_or_by_a_style():
    file = docx.Document()
    file.styles.add_style("Aside", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    file.styles.add_style("Private", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    file.styles.add_style("Derived", WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Private"]
    line = file.add_paragraph("Desks are free.")
    line.add_run(" zq1").font.hidden = True
    line.add_run(" zq2", "Aside")
    file.add_paragraph("zq3", "Derived").add_run("Chairs are not.").font.hidden = False
    document = formats.parse(media_types.WORD, saved(file))
    assert texts(document) == ["Desks are free.", "Chairs are not."]
    assert document.omissions == ("hidden pieces of text in the document: 2",) and document.has_hidden


def test_a_hidden_title_on_a_slide():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "zq", "Desks are free."
    slide.shapes.title.element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    document = formats.parse(media_types.SLIDES, saved(deck))
    assert "zq" not in repr(document) and document.omissions == ("hidden shapes on slide 1: 1",)


@pytest.mark.parametrize(
    "hidden",
    [
        '<text:p><text:hidden-paragraph text:is-hidden="true"/>zq</text:p>',
        '<text:section text:display="condition" text:condition="ooow:1"><text:p>zq</text:p></text:section>',
        '<text:section text:display="none"><text:p>zq</text:p></text:section>',
    ],
)
def test_hidden_text_in_an_odt_file(hidden):
    document = formats.parse(media_types.ODT, opendocument("text", f"<text:p>Desks are free.</text:p>{hidden}"))
    assert texts(document) == ["Desks are free."] and document.has_hidden


def test_hidden_text_in_an_rtf_file():
    document = formats.parse(media_types.RTF, rb"{\rtf1 Desks are free.{\v zq}\par}")
    assert texts(document) == ["Desks are free."] and document.has_hidden
