"""Gathers runs of text into one line, keeping track of where its links fall."""

from parsers.tables.rows import Value
from schema.documents import Hyperlink


class LineBuilder:
    """Builds one line of text, and collapses white space as a browser does."""

    def __init__(self) -> None:
        self.all_bold = True
        self._parts: list[str] = []
        self._length = 0
        self._space = False
        self._links: list[Hyperlink] = []
        self._url: str | None = None

    def add(self, run: str, *, url: str | None = None, bold: bool = False) -> None:
        text = " ".join(run.split())
        if not text:
            self._space = self._space or bool(run)
            return
        if self._length and (self._space or run[0].isspace()):
            self._append(" ")
        start = self._length
        self._append(text)
        if url:
            if url == self._url:
                start = self._links.pop().start
            self._links.append(Hyperlink(start=start, end=self._length, url=url))
        self._url = url
        self._space = run[-1].isspace()
        self.all_bold = self.all_bold and (bold or text == ":")

    def separate(self, mark: str) -> None:
        """Adds `mark` as a separator, unless the line is empty or already ends in punctuation."""
        if self._parts and self._parts[-1][-1] not in ".,;:!?":
            self._append(mark)
        self._url = None
        self._space = True

    def value(self) -> Value:
        return Value(text="".join(self._parts), links=tuple(self._links))

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)
