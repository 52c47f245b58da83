"""Takes what is hidden out of a part of a Word document, before it is read."""

from lxml.etree import _Element as Element

from parsers.hidden_content import Hidden
from parsers.office.word.styles import Styles, W, is_on

_PROPERTIES = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}docPr"


def without_hidden(part: Element, styles: Styles, hidden: Hidden) -> Element:
    """Hidden text, table rows and drawings."""
    for paragraph in list(part.iter(W + "p")):
        if styles.any_hidden or next(paragraph.iter(W + "vanish"), None) is not None:
            runs = (run for run in paragraph.iter(W + "r") if next(run.iterancestors(W + "p")) is paragraph)
            hidden.others["pieces of text"] += _emptied([run for run in runs if styles.hides(run, paragraph)])
    for row in [row for row in part.iter(W + "tr") if is_on(row, "trPr", "hidden")]:
        hidden.others["table rows"] += _emptied([row])
        row.getparent().remove(row)
    for properties in [one for one in part.iter(_PROPERTIES) if one.get("hidden") in ("1", "true")]:
        hidden.others["shapes"] += _emptied([properties.getparent()])
    return part


def _emptied(elements: list[Element]) -> bool:
    """Returns whether they held any text."""
    held = any((text.text or "").strip() for element in elements for text in element.iter(W + "t"))
    for element in elements:
        element.clear()
    return held
