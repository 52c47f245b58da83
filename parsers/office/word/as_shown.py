"""Rewrites a part of a Word document, before it is read, so that its text says what its formatting shows."""

from lxml.etree import _Element as Element

from parsers import symbols
from parsers.hidden_content import HiddenContent
from parsers.left_out import LeftOut, Part
from parsers.office import drawings
from parsers.office.word.properties import W, is_on, setting
from parsers.office.word.styles import WordStyles
from parsers.pictures.placing import within_reach

_WP = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}"
_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
# A fallback repeats the drawing beside it for older programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_ON = ("1", "true")


def as_shown(part: Element, styles: WordStyles, hidden: HiddenContent, left_out: LeftOut) -> Element:
    """Removes what is hidden, deleted or struck out, and counts it. Symbols and superscripts become characters."""
    for fallback in list(part.iter(_FALLBACK)):
        fallback.clear()
    left_out[Part.DELETION] += sum(_clear([deletion]) for deletion in list(part.iter(W + "del")))
    for moved in list(part.iter(W + "moveFrom")):
        moved.clear()
    for row in [row for row in part.iter(W + "tr") if is_on(row, "trPr", "hidden")]:
        hidden.others["table rows"] += _clear([row])
        row.getparent().remove(row)
    for properties in [element for element in part.iter(_WP + "docPr") if element.get("hidden") in _ON]:
        hidden.others["shapes"] += _clear([properties.getparent()])
    for paragraph in list(part.iter(W + "p")):
        _format_runs(paragraph, styles, hidden, left_out)
    for box in list(part.iter(_W14 + "checkbox")):
        # The author may choose any two characters for its states.
        checked = any(state.get(_W14 + "val") in _ON for state in box.iter(_W14 + "checked"))
        for run in box.getparent().getparent().findall(f"{W}sdtContent//{W}r")[:1]:
            run.clear()
            _add_text(run, symbols.CHECKED if checked else symbols.UNCHECKED)
    return part


def count_drawings(part: Element, left_out: LeftOut) -> None:
    """Counts the pictures and objects. An icon, or a picture in a table cell, gives way to its description."""
    for frame in list(part.iter(_WP + "inline", _WP + "anchor")):
        described = "".join(properties.get("descr", "") for properties in frame.iterchildren(_WP + "docPr"))
        in_cell = next(frame.iterancestors(W + "tc"), None) is not None
        text = symbols.picture_text(described, in_text=True) if in_cell else symbols.icon(described)
        if text and drawings.is_picture(frame):
            _add_text(frame.getparent().getparent(), f" {text} ")
            left_out[Part.PICTURE] += not symbols.icon(described)
            frame.clear()
    for embedded in list(part.iter(W + "object")):
        left_out[Part.OBJECT] += 1
        embedded.clear()  # or the picture that stands for it would count too
    left_out.update(drawings.unread(part))


def description(frame: Element) -> str:
    """What the author wrote about a picture."""
    described = "".join(properties.get("descr", "") for properties in frame.iterfind(f"*/{_WP}docPr"))
    return symbols.picture_text(described, in_text=False) if drawings.is_picture(frame) else ""


def may_be_covered(paragraph: Element) -> bool:
    """Whether a shape floats near it. Authors black out parts of a screenshot with those."""
    floating = (frame for element in within_reach(paragraph) for frame in element.iter(_WP + "anchor", W + "pict"))
    return not all(map(drawings.is_picture, floating))


def _format_runs(paragraph: Element, styles: WordStyles, hidden: HiddenContent, left_out: LeftOut) -> None:
    unseen, struck = [], []
    for run in paragraph.iter(W + "r"):
        if next(run.iterancestors(W + "p")) is not paragraph:
            continue
        look = styles.formatting(run, paragraph)
        if is_on(look.get("vanish")):
            unseen.append(run)
        # Struck-out text was withdrawn; without its line it would read as true.
        elif is_on(look.get("strike")) or is_on(look.get("dstrike")):
            struck.append(run)
        elif "rFonts" in look or "vertAlign" in look:
            font = look["rFonts"].get(W + "ascii", "") if "rFonts" in look else ""
            for text in run.iterchildren(W + "t"):
                text.text = symbols.in_font(text.text or "", font)
                if setting(look.get("vertAlign")) == "superscript":
                    text.text = symbols.raised(text.text)
    hidden.others["pieces of text"] += _clear(unseen)
    left_out[Part.STRUCK] += _clear(struck)


def _add_text(run: Element, text: str) -> None:
    run.append(run.makeelement(W + "t"))
    run[-1].text = text


def _clear(elements: list[Element]) -> bool:
    """Empties the elements, and returns whether they held any text."""
    held = any((text.text or "").strip() for element in elements for text in element.iter(W + "t", W + "delText"))
    for element in elements:
        element.clear()
    return held
