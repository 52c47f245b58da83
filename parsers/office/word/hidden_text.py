"""Takes what is hidden out of a part of a Word document, before it is read."""

from lxml.etree import _Element as Element

from parsers.hidden_content import HiddenContent
from parsers.office.word.styles import W, WordStyles, is_on

_PROPERTIES = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}docPr"


def without_hidden(part: Element, styles: WordStyles, hidden: HiddenContent) -> Element:
    """Removes hidden text, table rows and drawings from `part`, and counts them in `hidden`."""
    for paragraph in list(part.iter(W + "p")):
        if styles.any_hidden or next(paragraph.iter(W + "vanish"), None) is not None:
            runs = (run for run in paragraph.iter(W + "r") if next(run.iterancestors(W + "p")) is paragraph)
            hidden.others["pieces of text"] += _clear([run for run in runs if styles.hides(run, paragraph)])
    for row in [row for row in part.iter(W + "tr") if is_on(row, "trPr", "hidden")]:
        hidden.others["table rows"] += _clear([row])
        row.getparent().remove(row)
    for properties in [element for element in part.iter(_PROPERTIES) if element.get("hidden") in ("1", "true")]:
        hidden.others["shapes"] += _clear([properties.getparent()])
    return part


def _clear(elements: list[Element]) -> bool:
    """Empties the elements, and returns whether they held any text."""
    held = any((text.text or "").strip() for element in elements for text in element.iter(W + "t"))
    for element in elements:
        element.clear()
    return held
