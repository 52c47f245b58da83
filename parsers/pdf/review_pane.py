"""Removes the pane in which Word prints comments and tracked changes, in balloons beside the text."""

import re
from dataclasses import replace

from parsers.pdf.page import PageContent

# Word's own labels, in its English, German, French, Spanish, Italian, Portuguese and Dutch editions.
_BALLOON = re.compile(
    r"(?:Deleted|Formatted|Gelöscht|Formatiert|hat gelöscht|hat formatiert|Supprimé|a supprimé|Mis en forme"
    r"|Eliminado|Con formato|Eliminato|ha eliminato|Formattato|Excluído|Formatado|Verwijderd|heeft verwijderd) ?:"
    r"|(?:Comment\w*|Kommentiert|Kommentar|Coment\w+|Met opmerkingen|Moved up|Moved down) \[\w+\] ?:"
)


def without_review_pane(page: PageContent, width: float) -> PageContent | None:
    """The page without its balloons, or None if it has none."""
    labels = [line for line in page.lines if line.left > 0.6 * width and _BALLOON.match(line.text)]
    if not labels:
        return None
    edge = min(line.left for line in labels) - 2
    body = [line for line in page.lines if line.left < edge]
    # Balloons are in small type, and no text reaches into their pane.
    if not body or any(line.right > edge for line in body) or labels[0].size >= max(line.size for line in body):
        return None
    return replace(page, lines=body)
