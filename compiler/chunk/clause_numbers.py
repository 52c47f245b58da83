"""Gives each block the full number of the clause that it belongs to, such as "2.2.a" for "(a)" under "2.2"."""

from collections.abc import Sequence

from schema.documents import Block
from text import codes, list_labels


class ClauseNumbers:
    """Follows one document's blocks, in order."""

    def __init__(self) -> None:
        self._headings: Sequence[str] = ()
        self._open: list[tuple[int, str]] = []  # the depth and full number of each clause that is not finished

    def of(self, block: Block, headings: Sequence[str]) -> str:
        if headings != self._headings:
            self._headings = headings
            numbers = [number for heading in headings if (number := _number(list_labels.leading(heading)))]
            self._open = [(-1, numbers[-1])] if numbers else []
        label = str(block.number) if block.number is not None else list_labels.leading(block.text, named=False)
        if label and block.kind in ("item", "paragraph", "heading"):
            own = codes.clause_number(label)
            # Typed clauses are all paragraphs, so only a letter shows that one is inside another.
            depth = block.level if block.kind == "item" else int(not own[0].isdigit())
            self._open = [clause for clause in self._open if clause[0] < depth]
            self._open.append((depth, f"{self._open[-1][1]}.{own}" if self._open and "." not in own else own))
        elif block.kind != "item" and not block.level:
            self._open = [clause for clause in self._open if clause[0] <= 0]
        return self._open[-1][1] if self._open else ""


def _number(label: str) -> str:
    """Without a word such as "Article"."""
    return codes.clause_number(label.rpartition(" ")[2])
