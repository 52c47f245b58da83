"""Groups an answer's sentences into headings, paragraphs, lists and tables, and lays those out as Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from schema.api.answer_blocks import AnswerBlock, AnswerSentence, ListItem, TextRun, Working
from schema.derived import Sentence

CONCLUSION = "conclusion"  # the label of a concluded sentence
Lines = Sequence[Sequence[Sentence]]  # each is one sentence, or the cells of a table row
_SAFE_ADDRESS = re.compile(r"(?i)(https?://|mailto:)\S+")


def blocks(lines: Lines) -> list[AnswerBlock]:
    found: list[AnswerBlock] = []
    for line in lines:
        first, sentences = line[0], [shown(sentence) for sentence in line]
        last = found[-1].kind if found else None
        if len(line) > 1:
            if last != "table" or first.opens == "table" or len(found[-1].rows[0]) != len(line):
                found.append(AnswerBlock(kind="table"))
            found[-1].rows.append(sentences)
        elif first.opens in ("bullet", "step"):
            if last != "list":
                found.append(AnswerBlock(kind="list"))
            found[-1].items.append(_item(first, sentences, found[-1].items))
        elif first.opens == "heading":
            found.append(AnswerBlock(kind="heading", sentences=sentences))
        elif first.level and last == "list":
            found[-1].items[-1].sentences += sentences
        elif first.opens is None and last == "paragraph":
            found[-1].sentences += sentences
        else:
            found.append(AnswerBlock(kind="paragraph", sentences=sentences))
    for block in found:
        for sentence, following in pairwise(sentence for item in block.items for sentence in item.sentences):
            sentence.marked = sentence.citations != following.citations
    return found


def working(lines: Lines) -> list[Working]:
    return [
        # A cell is often a bare figure, so it is named by its row.
        Working(text=f"{line[0].text}: {cell.text}" if column else cell.text, calculations=list(cell.working))
        for line in lines
        for column, cell in enumerate(line)
        if cell.working
    ]


def labelled(sentence: AnswerSentence, text: str) -> str:
    """Shows in plain text whether a sentence is a quote or a conclusion."""
    if sentence.kind == "concluded":
        return f"{text} ({CONCLUSION})"
    return f"“{text}”" if sentence.kind == "quoted" else text


def short_marks(numbers: Sequence[int]) -> str:
    """Citation marks for a person to read, in which four or more in a row become a range, as in [1][4–9]."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return "".join(f"[{run[0]}–{run[-1]}]" if len(run) > 3 else "".join(f"[{n}]" for n in run) for run in runs)


def markdown(block: AnswerBlock, inline: Callable[[AnswerSentence], str]) -> str:
    """`inline` writes one sentence with its marks."""
    if block.kind == "table":
        # A bar that `inline` has escaped already stays as it is.
        cells = [[re.sub(r"(?<!\\)\|", r"\\|", " ".join(inline(cell).split())) for cell in row] for row in block.rows]
        header, *rows = (f"| {' | '.join(row)} |" for row in cells)
        return "\n".join([header, "|" + " --- |" * len(cells[0]), *rows])
    if block.kind == "list":
        return "\n".join(_list_lines(block.items, inline))
    text = " ".join(map(inline, block.sentences))
    return f"## {text}" if block.kind == "heading" else text


def _list_lines(items: Sequence[ListItem], inline: Callable[[AnswerSentence], str]) -> Iterator[str]:
    indents: list[str] = []
    for item in items:
        marker = "- " if item.number is None else f"{item.number}. "
        indents = [*indents[: item.level - 1], " " * len(marker)]
        text = " ".join(map(inline, item.sentences)).replace("\n", "\n" + "".join(indents))
        yield "".join(indents[:-1]) + marker + text


def _item(first: Sentence, sentences: list[AnswerSentence], before: Sequence[ListItem]) -> ListItem:
    # An item's parent may have failed its check, and 0.1.0 stored no levels.
    level = min(max(first.level, 1), before[-1].level + 1 if before else 1)
    number = first.number if first.opens == "step" else None
    if first.opens == "step" and number is None:
        above = next((item for item in reversed(before) if item.level <= level), None)
        number = (above.number or 0) + 1 if above and above.level == level else 1
    return ListItem(level=level, number=number, sentences=sentences)


def shown(sentence: Sentence) -> AnswerSentence:
    runs, position = [], 0
    for link in sorted(sentence.links, key=lambda link: link.start):
        if position <= link.start < link.end and _SAFE_ADDRESS.fullmatch(link.url):
            runs.append(TextRun(text=sentence.text[position : link.start]))
            runs.append(TextRun(text=sentence.text[link.start : link.end], url=link.url))
            position = link.end
    runs.append(TextRun(text=sentence.text[position:]))
    return AnswerSentence(
        runs=[run for run in runs if run.text],
        kind="quoted" if sentence.quoted else "concluded" if sentence.concluded else "stated",
        citations=sorted(position + 1 for position in sentence.claims),
    )
