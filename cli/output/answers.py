"""Prints answers and passages, and names their sources."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cli.output.terminal import printable, say

if TYPE_CHECKING:
    from schema.api.answer_blocks import AnswerBlock, AnswerSentence
    from schema.api.responses import Answer, FoundPage, Result, Source

MAX_WIDTH, PASSAGE_LENGTH = 120, 300


def show_pages(pages: Sequence["FoundPage"]) -> None:
    say("Pages:")
    for page in pages:
        say(f"- {page.title} ({page.team}/{page.slug})")
        if page.summary:
            _show_wrapped(page.summary, "  ")


def show_answer(answer: "Answer", *, working: bool = False) -> None:
    from compiler.render.answer_layout import short_marks

    for position, block in enumerate(answer.blocks):
        if position:
            say()
        _show_block(block)
    _show_leads(answer)
    for notice in answer.notices:
        say(f"\n{notice.text}")
    if working and answer.answered:
        say("\nWorking:" if answer.working else "\nNo figure in this answer was computed.")
        for figure in answer.working:
            say("\n    ".join([f"  {figure.text}", *figure.calculations]))
    if answer.answered:
        say()
    numbers: dict[str, list[int]] = {}
    for citation in answer.citations:
        approved = f" (approved by {citation.approval.reviewer})" if citation.approval else ""
        numbers.setdefault(source_label(citation.source) + approved, []).append(citation.n)
    for label, cited in numbers.items():
        say(f"{short_marks(cited)} {label}")
    if answer.pages:
        say("Pages: " + ", ".join(f"{page.title} ({page.team}/{page.slug})" for page in answer.pages))


def source_label(source: "Source") -> str:
    if source.kind == "message":
        return f"{source.title}, {source.date}: {source.url}"
    return (
        source.place + (f", page {source.page}" if source.page else "") + (f" ({source.date})" if source.date else "")
    )


def result_label(result: "Result") -> str:
    return source_label(result.sources[0]) + (f" [{result.warning}]" if result.warning else "")


def _show_leads(answer: "Answer") -> None:
    from text.snippets import from_best_match
    from text.words import clipped

    if answer.searched:
        say(f"\nSearched for: {'; '.join(answer.searched)}")
    if answer.closest_pages:
        say()
        show_pages(answer.closest_pages)
    if answer.closest:
        say("\nClosest passages:")
    for result in answer.closest:
        say(f"- {result_label(result)}")
        shown = from_best_match(result.body, " ".join(answer.searched), PASSAGE_LENGTH)
        _show_wrapped(f"“{clipped(shown, PASSAGE_LENGTH)}”", "  ")
    if answer.people_to_ask:
        say(f"\nLikely to know: {', '.join(answer.people_to_ask)}")


def _show_block(block: "AnswerBlock") -> None:
    from rich.cells import cell_len

    if block.kind == "table":
        _show_table(block.rows)
    elif block.kind == "list":
        for item in block.items:
            marker = "-" if item.number is None else f"{item.number}."
            _show_wrapped(_inline(item.sentences), f"{'   ' * (item.level - 1)}{marker} ")
    elif block.kind == "heading":
        heading = _inline(block.sentences)
        say(f"{heading}\n{'─' * min(cell_len(heading), _width())}")
    else:
        _show_wrapped(_inline(block.sentences), "")


def _show_table(rows: Sequence[Sequence["AnswerSentence"]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    header, *body = ([Text(printable(_inline([cell]))) for cell in row] for row in rows)
    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, show_edge=False)
    for row in body:
        table.add_row(*row)
    # In a console that is too narrow, columns would be left out.
    Console(width=max(_width(), 12 * len(header))).print(table)


def _show_wrapped(text: str, marker: str) -> None:
    """Wraps only for a terminal, so that a program that reads the output gets whole sentences."""
    lines = text.split("\n")
    if sys.stdout.isatty():
        wrapper = textwrap.TextWrapper(max(_width() - len(marker), 20), break_long_words=False, break_on_hyphens=False)
        lines = [part for line in lines for part in wrapper.wrap(line) or [""]]
    say(marker + f"\n{' ' * len(marker)}".join(lines))


def _inline(sentences: Sequence["AnswerSentence"]) -> str:
    from compiler.render.answer_layout import labelled, short_marks

    def shown(sentence: "AnswerSentence") -> str:
        text = "".join(run.text if run.url in (None, run.text) else f"{run.text} <{run.url}>" for run in sentence.runs)
        return f"{labelled(sentence, text)} {short_marks(sentence.marks)}".strip()

    return " ".join(map(shown, sentences))


def _width() -> int:
    return min(shutil.get_terminal_size((MAX_WIDTH, 24)).columns, MAX_WIDTH)
