import io

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from PIL import Image

from parsers import formats, media_types
from schema.errors import UnreadableError

NAMES = nsdecls("w", "w14") + ' xmlns:v="urn:schemas-microsoft-com:vml"'


def children(xml):
    return list(parse_xml(f"<w:body {NAMES}>{xml}</w:body>"))


def read(body="", numbering="", styles="", file=None):
    file = file or docx.Document()
    file.element.body[:0] = children(body)
    file.part.numbering_part.element[:] = children(numbering)
    file.styles.element.extend(children(styles))
    file.save(stream := io.BytesIO())
    return formats.parse(media_types.WORD, stream.getvalue())


def shown(document):
    return [block.text if block.number is None else f"{block.number}. {block.text}" for block in document.blocks]


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def item(level, text="x", number=1):
    return (
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr></w:pPr>{run(text)}</w:p>'
    )


def styled(style, text):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run(text)}</w:p>'


def levels(*definitions):
    """List 1. Each level is its format, its label's pattern and any more XML."""
    xml = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/>{"".join(more)}</w:lvl>'
        for at, (form, text, *more) in enumerate(definitions)
    )
    return f'<w:abstractNum w:abstractNumId="0">{xml}</w:abstractNum>{another(1)}'


def another(number, overrides="", template=0):
    return f'<w:num w:numId="{number}"><w:abstractNumId w:val="{template}"/>{overrides}</w:num>'


CONTRACT = levels(("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)"))


def test_each_level_restarts_under_the_one_above():
    document = read("".join(map(item, [0, 1, 1, 2, 3, 3, 2, 3, 0, 1, 2])), CONTRACT)
    labels = "1. 1.1 1.2 (a) (i) (ii) (b) (i) 2. 2.1 (a)"
    assert shown(document) == [f"{label} x" for label in labels.split()]


def test_a_skipped_level_and_an_empty_or_struck_clause_take_their_numbers():
    struck = item(1, "old").replace("<w:rPr>", "<w:rPr><w:strike/>")
    assert shown(read(item(1) + item(1, "") + struck + item(1) + item(0), CONTRACT)) == ["1.1 x", "1.4 x", "2. x"]


def test_lists_count_on_unless_they_restart_or_override_a_level():
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    letters = '<w:lvl w:ilvl="0"><w:numFmt w:val="upperLetter"/><w:lvlText w:val="Annex %1"/></w:lvl>'
    lists = another(2) + another(3, restart) + another(4, f'<w:lvlOverride w:ilvl="0">{letters}</w:lvlOverride>')
    body = "".join(item(level, number=number) for level, number in [(0, 1), (0, 2), (0, 3), (1, 3), (0, 3), (0, 4)])
    assert shown(read(body, CONTRACT + lists)) == ["1. x", "2. x", "7. x", "7.1 x", "8. x", "Annex I x"]


def test_a_level_that_never_restarts():
    numbering = levels(("upperLetter", "%1."), ("decimal", "R%2", '<w:lvlRestart w:val="0"/>'))
    assert shown(read("".join(map(item, [0, 1, 0, 1])), numbering)) == ["A. x", "R1 x", "B. x", "R2 x"]


def test_legal_numbering_through_styles():
    numbering = levels(
        ("upperRoman", "Article %1", '<w:pStyle w:val="Article"/>'),
        ("decimalZero", "Section %1.%2", '<w:pStyle w:val="Clause"/><w:isLgl/>'),
    )
    styles = "".join(
        f'<w:style w:styleId="{name}"><w:basedOn w:val="Heading{rank}"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr>'
        "</w:pPr></w:style>"
        for rank, name in enumerate(["Article", "Clause"], 1)
    )
    body = styled("Article", "Fees") + styled("Article", "Term") + styled("Clause", "The term is two years from today.")
    assert [(block.kind, block.text) for block in read(body, numbering, styles).blocks] == [
        ("heading", "Article I Fees"),
        ("heading", "Article II Term"),
        ("item", "Section 2.01 The term is two years from today."),
    ]


def test_a_list_that_names_a_list_style():
    linked = '<w:abstractNum w:abstractNumId="5"><w:numStyleLink w:val="Legal"/></w:abstractNum>' + another(2, "", 5)
    style = '<w:style w:styleId="Legal"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    assert shown(read(item(0, number=2) + item(1, number=2), CONTRACT + linked, style)) == ["1. x", "1.1 x"]


def test_a_column_of_automatic_numbers():
    cells = [(styled("", "No"), "Task"), (item(0, ""), "Sign"), (item(0, ""), "Pay")]
    rows = "".join(f"<w:tr><w:tc>{first}</w:tc><w:tc>{styled('', task)}</w:tc></w:tr>" for first, task in cells)
    assert shown(read(f"<w:tbl>{rows}</w:tbl>", CONTRACT))[-1] == "No: 2.; Task: Pay"


def field(instruction, result="", data=""):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}">' for kind in ("begin", "separate", "end"))
    close = "</w:fldChar></w:r>"
    return (
        f"{begin}{data}{close}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{close}{result}{end}{close}"
    )


def control(state, glyph):
    box = f'<w14:checkbox><w14:checked w14:val="{state}"/></w14:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{run(glyph)}</w:sdtContent></w:sdt>"


RAISED = '<w:vertAlign w:val="superscript"/>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("See clause ") + field("REF _Ref1 \\r \\h", run("\u200e2.1")), "See clause 2.1"),
        (control(1, "☒") + run(" Yes ") + control(0, "○") + run(" No"), "☑ Yes ☐ No"),
        (field("FORMCHECKBOX", data="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"), "☑"),
        (run("ü \uf0fb", '<w:rFonts w:ascii="Wingdings"/>') + run(" 5m", '<w:rFonts w:ascii="Symbol"/>'), "✓ ✗ 5μ"),
        (
            run("$40.") + run("1", RAISED) + run(" 10") + run("-3", RAISED) + run(" 1") + run("st", RAISED),
            "$40.¹ 10⁻³ 1st",
        ),
        (run("$") + run("25", '<w:rStyle w:val="Gone"/>') + run("40"), "$40"),
        (run("kept", '<w:rStyle w:val="Gone"/><w:strike w:val="0"/>'), "kept"),
    ],
)
def test_formatting_keeps_its_meaning(content, expected):
    style = '<w:style w:styleId="Gone"><w:rPr><w:strike/></w:rPr></w:style>'
    assert shown(read(f"<w:p>{content}</w:p>", styles=style)) == [expected]


def test_ticks_and_crosses_as_bullets():
    font = '<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>'
    numbering = levels(*(("bullet", glyph, font) for glyph in "\uf0fc\uf0fb\uf0a7\uf071"))
    assert shown(read("".join(map(item, range(4))), numbering)) == ["✓ x", "✗ x", "x", "x"]


def add_picture(paragraph, description=""):
    Image.new("1", (1, 1)).save(stream := io.BytesIO(), "png")
    paragraph.add_run().add_picture(stream)._inline.docPr.set("descr", description)


def test_what_is_left_out_is_counted_by_its_cause():
    file = docx.Document()
    comments = f'<w:comments {NAMES}><w:comment w:id="1"><w:p>{run("Too low")}</w:p></w:comment></w:comments>'
    part = Part(PackURI("/word/comments.xml"), "application/xml", comments.encode(), file.part.package)
    file.part.relate_to(part, RELATIONSHIP_TYPE.COMMENTS)
    add_picture(file.add_paragraph("Signed "), "Checkmark with solid fill")
    add_picture(file.add_paragraph(), "The exit is behind the kitchen.")
    add_picture(file.add_paragraph(), "A picture containing text, a table\n\nDescription automatically generated")
    content = run("Fee") + run("old", "<w:dstrike/>") + "<w:del><w:r><w:delText>older</w:delText></w:r></w:del>"
    content += "<w:r><w:object><v:imagedata/></w:object></w:r>" + field("LISTNUM")
    document = read(f"<w:p>{content}</w:p>", file=file)
    assert shown(document) == ["Fee", "Signed ✓", "The exit is behind the kitchen."]
    assert document.omissions == (
        "comments left out: 1",
        "tracked deletions left out: 1",
        "pieces of struck-out text left out: 1",
        "pictures left out: 2",
        "embedded files or objects left out: 1",
        "numbers made by LISTNUM or AUTONUM fields left out: 1",
    )


def test_a_picture_is_not_blamed_for_text_that_is_struck_out():
    file = docx.Document()
    add_picture(file.add_paragraph())
    with pytest.raises(UnreadableError, match="struck-out text left out: 1"):
        read(f"<w:p>{run('old', '<w:strike/>')}</w:p>", file=file)
