"""Gathers runs of text into one line, keeping track of where its links and emphasis fall."""

from collections.abc import Collection
from dataclasses import replace

from parsers.tables.rows import Value
from schema.documents import Emphasis, EmphasisStyle, Hyperlink


class LineBuilder:
    """Builds one line of text, and collapses white space as a browser does."""

    def __init__(self) -> None:
        self.all_bold = True
        self._parts: list[str] = []
        self._length = 0
        self._space = False
        self._links: list[Hyperlink] = []
        self._url: str | None = None
        self.emphasis: list[Emphasis] = []
        self._open: dict[EmphasisStyle, int] = {}  # for each style of the last run, its place in `emphasis`
        self._break = False

    def add(
        self, run: str, *, url: str | None = None, bold: bool = False, styles: Collection[EmphasisStyle] = ()
    ) -> None:
        text = " ".join(run.split())
        if not text:
            self._space = self._space or bool(run)
            return
        if self._length and (self._space or run[0].isspace()):
            if self._break:
                self.emphasis.append(Emphasis(start=self._length, end=self._length + 1, style="break"))
            self._append(" ")
        start, self._break = self._length, False
        self._append(text)
        if styles or self._open:
            self._emphasise(start, styles)
        if url:
            if url == self._url:
                start = self._links.pop().start
            self._links.append(Hyperlink(start=start, end=self._length, url=url))
        self._url = url
        self._space = run[-1].isspace()
        self.all_bold = self.all_bold and (bold or text == ":")

    def break_line(self) -> None:
        self._space = self._break = True

    def separate(self, mark: str) -> None:
        """Adds `mark` as a separator, unless the line is empty or already ends in punctuation."""
        if self._parts and self._parts[-1][-1] not in ".,;:!?":
            self._append(mark)
        self._url = None
        self._space = True

    def value(self) -> Value:
        return Value(text="".join(self._parts), links=tuple(self._links))

    def _emphasise(self, start: int, styles: Collection[EmphasisStyle]) -> None:
        self._open = {style: at for style, at in self._open.items() if style in styles}
        for style in styles:
            if style in self._open:
                self.emphasis[self._open[style]] = replace(self.emphasis[self._open[style]], end=self._length)
            else:
                self._open[style] = len(self.emphasis)
                self.emphasis.append(Emphasis(start=start, end=self._length, style=style))

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)
