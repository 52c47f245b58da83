"""Reads Rich Text Format files.

No library does this well enough: striprtf keeps hidden and deleted text, and Pandoc garbles East Asian code pages,
drops page footers and puts merged cells in the wrong columns.
"""

import codecs
import re
from dataclasses import dataclass, field, replace

from parsers import symbols
from parsers.hidden_content import with_hidden_notes
from parsers.left_out import LeftOut, Part
from parsers.office.headers_footers import PAGE_NUMBER, with_headers_and_footers
from parsers.office.outline import title_and_blocks
from parsers.office.rtf.paragraphs import ParagraphFormat, TextFlow
from parsers.office.rtf.tokens import tokens
from parsers.office.zip_container import reported
from schema.documents import Document
from schema.errors import UnreadableError

_CHARACTERS = {"tab": " ", "line": " ", "~": " ", "_": "-", "emspace": " ", "enspace": " ", "qmspace": " "}
_CHARACTERS |= {"emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’"}
_CHARACTERS |= {"ldblquote": "“", "rdblquote": "”", "nestcell": " ", "zwj": "\u200d", "zwnj": "\u200c"}
_PARAGRAPH_ENDS = ("par", "sect", "page", "\n", "\r")
_SKIPPED_GROUPS = {
    "info",
    "colortbl",
    "pict",
    "objdata",
    "nonshppict",
    "shprslt",
    "nonesttables",
    "sp",
    "xe",
    "tc",
    "NeXTGraphic",
}
_SKIPPED_GROUPS |= {
    "listtable",
    "listoverridetable",
    "revtbl",
    "annotation",
    "ftnsep",
    "ftnsepc",
    "aftnsep",
    "aftnsepc",
    "pn",
}
# Groups that are marked as optional, but hold text or contain a group that does.
_OPTIONAL_WITH_TEXT = {"fldinst", "footnote", "shpinst", "shptxt", "do", "dptxbxtext", "ud", "listtext", "formfield"}
_UNREAD = {"annotation": Part.COMMENT, "object": Part.OBJECT, "pict": Part.PICTURE, "shppict": Part.PICTURE}
_CHECKBOX, _NO_RESULT = 1, 25  # a form field's type, and its result while it shows its default
_MARGIN = re.compile(r"(?:header|footer)[lrf]?")
_HIDING_WORDS = ("deleted", "v", "strike", "striked")
_CODE_PAGES = {77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gb18030", 136: "cp950", 161: "cp1253", 162: "cp1254"}
_CODE_PAGES |= {163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"}
_SYMBOL_FONT = 2
_LINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]\S*))')
_PAGE = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b")


@dataclass(kw_only=True)
class _Group:
    """The formatting that applies from an opening brace to its closing brace."""

    flow: TextFlow
    # Where text goes: "text", "nothing", or the control word that began a font or style table, a field or a bullet.
    destination: str = "text"
    paragraph: ParagraphFormat = field(default_factory=ParagraphFormat)
    font: int | None = None
    bold: bool = False
    raised: bool = False
    in_object: bool = False
    hiding: frozenset[str] = frozenset()
    fallback: int = 1  # how many characters follow a Unicode character, as its substitute for older programs
    instruction: list[str] = field(default_factory=list)
    url: str | None = None


def parse(data: bytes) -> Document:
    start = data.find(b"{\\rtf", 0, 1024)
    if start < 0:
        raise UnreadableError("the file is damaged or is not an .rtf file; open it and save it again")
    return _Reader().read(data[start:])


class _Reader:
    def __init__(self) -> None:
        self._body, self._margins = TextFlow(), TextFlow(margin=True)
        self._stack = [_Group(flow=self._body)]
        self._encoding = "cp1252"
        self._default_font = 0
        self._charsets: dict[int | None, int] = {}
        self._fonts: dict[int | None, str] = {}
        self._styles: dict[int, str] = {}
        self._skip = 0
        self._optional = self._hidden_text = False
        self._left_out = LeftOut()
        self._withdrawn = False  # the text before was struck out or deleted
        self._form: dict[str, int | None] = {}  # the settings of the form field that is being read

    def read(self, data: bytes) -> Document:
        for token in tokens(data):
            if isinstance(token, bytes):
                self._bytes(token)
            elif token[0] == "{":
                self._stack.append(replace(self._stack[-1]))
                self._skip = 0
            elif token[0] == "}":
                self._close()
                if len(self._stack) == 1:
                    break
            elif self._stack[-1].destination != "nothing":
                self._word(*token)
        else:
            raise UnreadableError("the file is cut short; get a complete copy")
        title, blocks = title_and_blocks(self._body.finish(), self._body.bold, self._body.title)
        lines = [block.text for block in self._margins.finish()]
        document = Document(blocks=tuple(with_headers_and_footers(blocks, lines, title)), title=title)
        hidden = ["hidden text in the document"] if self._hidden_text else []
        return reported(with_hidden_notes(document, hidden), self._left_out)

    def _close(self) -> None:
        closed = self._stack.pop()
        self._skip, self._optional = 0, False
        outer = self._stack[-1]
        if closed.destination == "formfield" != outer.destination and self._form.get("fftype") == _CHECKBOX:
            result = self._form.get("ffres", _NO_RESULT)
            checked = self._form.get("ffdefres") if result == _NO_RESULT else result
            if not closed.hiding:
                closed.flow.add(symbols.CHECKED if checked else symbols.UNCHECKED, None, bold=closed.bold)
        if closed.flow is not outer.flow or len(self._stack) == 1:
            closed.flow.end_paragraph(replace(closed.paragraph, in_table=False))

    def _bytes(self, raw: bytes) -> None:
        group = self._stack[-1]
        raw, self._skip = raw[self._skip :], max(self._skip - len(raw), 0)
        if group.destination == "nothing":
            return
        font = self._default_font if group.font is None else group.font
        charset = self._charsets.get(font, 0)
        if charset == _SYMBOL_FONT and group.destination != "fonttbl":
            self._symbols("".join(chr(0xF000 + byte) for byte in raw))
        else:
            self._text(raw.decode(_CODE_PAGES.get(charset, self._encoding), errors="replace"))

    def _symbols(self, codes: str) -> None:
        group = self._stack[-1]
        font = self._fonts.get(self._default_font if group.font is None else group.font, "").strip("; ")
        if group.destination in ("listtext", "pntext"):
            self._text(symbols.bullet(codes, font))
        else:
            self._text("".join(symbols.symbol(font, ord(code)) for code in codes))

    def _text(self, text: str) -> None:
        group = self._stack[-1]
        if group.destination == "text" and not group.hiding:
            group.flow.add(symbols.raised(text) if group.raised else text, group.url, bold=group.bold)
            self._withdrawn = False
        elif group.destination == "text" and "v" in group.hiding:
            self._hidden_text |= bool(text.strip())
        elif group.destination == "text" and text.strip():
            self._left_out[Part.DELETION if "deleted" in group.hiding else Part.STRUCK] += not self._withdrawn
            self._withdrawn = True
        elif group.destination in ("listtext", "pntext"):
            group.flow.bullet += text or " "
        elif group.destination == "fldinst":
            group.instruction.append(text)
        elif group.destination == "fonttbl":
            self._fonts[group.font] = self._fonts.get(group.font, "") + text
        elif group.destination == "stylesheet" and group.paragraph.style:
            self._styles[int(group.paragraph.style)] = self._styles.get(int(group.paragraph.style), "") + text

    def _word(self, word: str, number: int | None) -> None:
        group = self._stack[-1]
        optional, self._optional = self._optional, word == "*"
        if word in _UNREAD and not group.in_object and group.flow is not self._margins:
            self._left_out[_UNREAD[word]] += 1
            group.in_object = word == "object"  # whose picture only stands for it
        self._skip = 0
        if word in _SKIPPED_GROUPS or (optional and word not in _OPTIONAL_WITH_TEXT):
            group.destination = "nothing"
        elif group.destination == "formfield":
            self._form[word] = number
        elif word == "u" and number is not None:
            (self._symbols if number % 0x10000 >> 8 == 0xF0 else self._text)(chr(number % 0x10000))
            self._skip = group.fallback
        elif word in _CHARACTERS:
            self._text(_CHARACTERS[word])
        elif not self._enter_destination(group, word) and not self._character_format(group, word, number):
            self._paragraph_format(group, word, number or 0)

    def _enter_destination(self, group: _Group, word: str) -> bool:
        """Handles a control word that changes where the group's text goes. Returns False for any other."""
        if word in ("fonttbl", "stylesheet", "fldinst", "listtext", "pntext"):
            group.destination = word
        elif word == "formfield":
            group.destination, self._form = word, {}
        elif word == "upr":  # the same text twice, the second time in Unicode
            group.destination = "upr"
        elif word == "ud":
            group.destination = "text"
        elif word == "field":
            group.instruction = []
        elif word == "fldrslt":
            instruction = "".join(group.instruction)
            if link := _LINK.match(instruction):
                group.url = link[1] or link[2]
            elif group.flow is self._margins and _PAGE.match(instruction):
                self._text(PAGE_NUMBER)
                group.destination = "nothing"
        elif word in ("footnote", "shptxt", "dptxbxtext") and group.hiding:
            group.destination = "nothing"
        elif word in ("footnote", "shptxt", "dptxbxtext"):
            group.flow, group.paragraph = group.flow.nested_flow(is_note=word == "footnote"), ParagraphFormat()
        elif _MARGIN.fullmatch(word):
            group.flow, group.paragraph = self._margins, ParagraphFormat()
        else:
            return False
        return True

    def _character_format(self, group: _Group, word: str, number: int | None) -> bool:
        """Handles a control word that sets a font, an encoding or visibility. Returns False for any other."""
        if word == "plain":
            group.font, group.bold, group.raised, group.hiding = None, False, False, frozenset()
        elif word in ("super", "up", "sub", "nosupersub"):
            group.raised = word in ("super", "up") and number != 0
        elif word == "b":
            group.bold = number != 0
        elif word in _HIDING_WORDS:
            group.hiding = group.hiding - {word} if number == 0 else group.hiding | {word}
        elif word == "f":
            group.font = number
        elif word == "fcharset":
            self._charsets[group.font] = number or 0
        elif word == "deff":
            self._default_font = number or 0
        elif word == "uc":
            group.fallback = max(number or 0, 0)
        elif word in ("ansicpg", "mac", "pc", "pca"):
            self._encoding = _codec({"mac": 10000, "pc": 437, "pca": 850}.get(word, number))
        else:
            return False
        return True

    def _paragraph_format(self, group: _Group, word: str, number: int) -> None:
        if word == "pard":
            group.paragraph = ParagraphFormat()
        elif word == "s":
            name = (
                str(number) if group.destination == "stylesheet" else self._styles.get(number, "").strip("; ").lower()
            )
            group.paragraph = replace(group.paragraph, style=name)
        elif word == "outlinelevel" and 0 <= number < 9:
            group.paragraph = replace(group.paragraph, rank=number + 1)
        elif word == "ilvl":
            group.paragraph = replace(group.paragraph, depth=max(number, 0) + 1)
        elif word == "intbl":
            group.paragraph = replace(group.paragraph, in_table=True)
        elif word == "chpgn" and group.flow is self._margins:
            self._text(PAGE_NUMBER)
        elif group.destination == "text" and word in _PARAGRAPH_ENDS:
            if "deleted" not in group.hiding:
                group.flow.end_paragraph(group.paragraph)
        elif group.destination == "text":
            group.flow.table_command(word, number, group.paragraph)


def _codec(code_page: int | None) -> str:
    try:
        return codecs.lookup("mac_roman" if code_page == 10000 else f"cp{code_page}").name
    except LookupError:
        return "cp1252"
