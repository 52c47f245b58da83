"""Numbering, symbols and omissions in OpenDocument, RTF and PowerPoint files."""

import io
import zipfile

import pptx
import pytest
from PIL import Image
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from parsers import formats, media_types
from parsers.office.opendocument import odf_file
from tests.parsers.office.test_opendocument import NAMES
from tests.parsers.office.test_word_formatting import shown

LEVELS = (
    '<t:{0} t:level="1" s:num-format="I" s:num-prefix="Article "/>'
    '<t:{0} t:level="2" s:num-format="1" t:display-levels="2"/>'
    '<t:{0} t:level="3" s:num-format="a" s:num-prefix="(" s:num-suffix=")"/>'
)
STYLES = (
    f'<t:list-style s:name="L">{LEVELS.format("list-level-style-number")}</t:list-style>'
    f"<t:outline-style>{LEVELS.format('outline-level-style')}</t:outline-style>"
    '<s:style s:name="Up" s:family="text"><s:text-properties s:text-position="super 58%"/></s:style>'
    '<s:style s:name="Gone" s:family="text"><s:text-properties s:text-line-through-style="solid"/></s:style>'
    '<s:style s:name="Dings" s:family="text"><s:text-properties s:font-name="Wingdings"/></s:style>'
)


def odt(body):
    names = f'{NAMES} xmlns:f="urn:oasis:names:tc:opendocument:xmlns:form:1.0" xmlns:x="http://www.w3.org/1999/xlink"'
    content = f"<o:styles>{STYLES}</o:styles><o:body><o:text>{body}</o:text></o:body>"
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", f"<o:document-content {names}>{content}</o:document-content>")
        archive.writestr("Object 1/content.xml", '<office:chart xmlns:office="o"/>')
    return odf_file.parse(stream.getvalue())


def listed(*items, attributes=""):
    entries = (item if item.startswith("<") else f"<t:p>{item}</t:p>" for item in items)
    return f"<t:list {attributes}>{''.join(f'<t:list-item>{entry}</t:list-item>' for entry in entries)}</t:list>"


def test_opendocument_lists_continue_and_restart():
    first = listed("a", listed("b", listed("c", "d")), attributes='t:style-name="L" xml:id="one"')
    other = listed("e", attributes='t:style-name="L"').replace("<t:list-item>", '<t:list-item t:start-value="9">')
    rest = listed(listed("f"), "g", attributes='t:style-name="L" t:continue-list="one"')
    expected = ["Article I a", "I.1 b", "(a) c", "(b) d", "Article IX e", "I.2 f", "Article II g"]
    assert shown(odt(first + other + rest)) == expected


def test_opendocument_headings_are_numbered_by_the_outline():
    body = "".join(f'<t:h t:outline-level="{level}">x</t:h>' for level in (1, 1, 2))
    assert shown(odt(body + '<t:h t:is-list-header="true">x</t:h>')) == ["Article I x", "Article II x", "II.1 x", "x"]


def test_opendocument_symbols_and_omissions():
    document = odt(
        "<t:tracked-changes><t:deletion><t:p>older</t:p></t:deletion></t:tracked-changes>"
        '<o:forms><f:checkbox f:id="c" f:label="Paid" f:current-state="checked"/></o:forms>'
        '<t:p><d:control d:control="c"/>$<t:span t:style-name="Gone">25</t:span>40<t:span t:style-name="Up">1</t:span> '
        '<t:span t:style-name="Dings">ü</t:span><o:annotation><t:p>Too low</t:p></o:annotation>'
        '<d:frame><d:object x:href="./Object 1"/><d:image/></d:frame><d:frame><d:image/></d:frame></t:p>'
    )
    assert shown(document) == ["☑ Paid $40¹ ✓"]
    causes = ["comments", "tracked deletions", "pieces of struck-out text", "pictures", "charts or diagrams"]
    assert document.omissions == tuple(f"{cause} left out: 1" for cause in causes)


def rtf(body):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Wingdings;}{\f2\fcharset2 Symbol;}}"
    return formats.parse(media_types.RTF, rf"{{\rtf1\ansi{fonts}{body}}}".encode())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            r"x\par{\listtext 2.\tab}\outlinelevel0 Term\par\pard{\listtext 2.1\tab}a\par{\listtext (b)\tab}b",
            ["x", "2. Term", "2.1 a", "(b) b"],
        ),
        (r"{\listtext o\tab}a\par{\listtext\f2\'b7\tab}b\par{\listtext\f1\'fc\tab}c", ["a", "b", "✓ c"]),
        (r"10{\super 2} and $40\super 1\nosupersub  5", ["10² and $40¹ 5"]),
        (
            r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25{\*\ffname a}\ffdefres1}}}{\fldrslt}} a",
            ["☑ a"],
        ),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres0\ffdefres1}}}{\fldrslt}} a", ["☐ a"]),
    ],
)
def test_rtf_formatting_keeps_its_meaning(body, expected):
    assert shown(rtf(body)) == expected


def test_rtf_omissions():
    document = rtf(
        r"Fee{\*\annotation Too low}{\strike old \'e9}.{\deleted older}{\*\shppict{\pict 00}}{\nonshppict{\pict 00}}"
        r"{\object{\*\objdata 00}{\result{\pict 00}}}"
    )
    causes = ["comments", "tracked deletions", "pieces of struck-out text", "pictures", "embedded files or objects"]
    assert document.omissions == tuple(f"{cause} left out: 1" for cause in causes)


def test_a_slide_s_labels_symbols_and_omissions():
    def run(text, look=""):
        return f"<a:r><a:rPr {look}/><a:t>{text}</a:t></a:r>"

    letters, struck = '<a:buAutoNum type="alphaLcParenBoth"/>', 'strike="sngStrike"'
    paragraphs = [
        (letters, run("$40") + run("1", 'baseline="30000"')),
        (letters, run("old", struck)),
        (letters, run("x")),
        ('<a:buAutoNum type="romanUcPeriod" startAt="4"/>', run("y")),
        ('<a:buFont typeface="Wingdings"/><a:buChar char="û"/>', run("z")),
    ]
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    for shape, content in zip(slide.placeholders, [[("", run("Old ", struck) + run("Plan"))], paragraphs], strict=True):
        for bullet, runs in content:
            shape.element.txBody.append(parse_xml(f"<a:p {nsdecls('a')}><a:pPr>{bullet}</a:pPr>{runs}</a:p>"))
    Image.new("1", (1, 1)).save(picture := io.BytesIO(), "png")
    slide.shapes.add_picture(picture, 0, 0)
    comments = f"<p:cmLst {nsdecls('p')}><p:cm><p:text>Too low</p:text></p:cm></p:cmLst>".encode()
    part = Part(PackURI("/ppt/comments/comment1.xml"), "application/xml", slide.part.package, comments)
    slide.part.relate_to(part, RELATIONSHIP_TYPE.COMMENTS)
    deck.save(stream := io.BytesIO())
    document = formats.parse(media_types.SLIDES, stream.getvalue())
    assert (document.title, shown(document)) == ("Plan", ["(a) $40¹", "(c) x", "IV. y", "✗ z"])
    assert document.omissions == (
        "comments left out: 1",
        "pieces of struck-out text left out: 2",
        "pictures left out: 1",
    )
