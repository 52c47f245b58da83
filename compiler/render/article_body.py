"""Lays out what a model wrote for a page. It supplies only sentences: every link and mark is ours."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.pages.page_structure import Outline, PageMeta
from compiler.render import answer_layout
from compiler.render.statements import StatementLayout
from schema.api.answer_blocks import AnswerSentence
from schema.derived import Article, Evidence
from schema.documents import Hyperlink
from text.markup import escape, line_start


class ArticleLayout:
    def __init__(self, layout: StatementLayout, outline: Outline, article: Article) -> None:
        self._layout, self._article, self._named = layout, article, outline.named
        self._names: dict[Evidence, list[PageMeta]] = defaultdict(list)
        for statement in outline.all_statements():
            self._names[statement.claim.evidence] += statement.names
            layout.places.setdefault(statement.claim.evidence, statement.claim.headings)

    def opening(self) -> Iterator[str]:
        yield from self._blocks(self._article.lead)
        if self._article.facts:
            rows = [
                f"| **{escape(fact.label)}** | {self._sentence(answer_layout.shown(fact.value))} | "
                + (f"{'since' if fact.is_start else 'as of'} {fact.day} |" if fact.day else "|")
                for fact in self._article.facts
            ]
            yield "\n".join(["| At a glance | | |", "| --- | --- | --- |", *rows])

    def sections(self) -> Iterator[str]:
        yield from self._blocks(self._article.body)

    def working(self) -> Iterator[str]:
        article = self._article
        facts = ((replace(fact.value, text=f"{fact.label}: {fact.value.text}"),) for fact in article.facts)
        yield from working([*article.lead, *facts, *article.body])

    def _blocks(self, lines: answer_layout.Lines) -> Iterator[str]:
        return (answer_layout.markdown(block, self._sentence) for block in answer_layout.blocks(lines))

    def _sentence(self, sentence: AnswerSentence) -> str:
        layout, text, links = self._layout, "", []
        for run in sentence.runs:
            links += [Hyperlink(start=len(text), end=len(text) + len(run.text), url=run.url)] if run.url else []
            text += run.text
        cited = [self._article.citations[n - 1] for n in sentence.citations]
        pages = [*self._named, *(page for quote in cited for page in self._names[quote])]
        words = labelled(sentence, layout.linked(text, links, pages))
        # An approval is of a claim's own wording.
        marked = (self._article.citations[n - 1] for n in sentence.marks)
        quotes = (replace(quote, reworded=True) if quote in layout.approved else quote for quote in marked)
        return words + "".join(map(layout.mark, quotes))


def labelled(sentence: AnswerSentence, markdown: str) -> str:
    """Shows whether a sentence is a quote or a conclusion."""
    if sentence.kind == "concluded":
        return line_start(f"{markdown} *({answer_layout.CONCLUSION})*")
    return line_start(f"“{markdown}”" if sentence.kind == "quoted" else markdown)


def working(lines: answer_layout.Lines) -> Sequence[str]:
    """The section that shows how figures were calculated, if any were."""
    items = [
        f"- {line_start(escape(figure.text))}"
        + "".join(f"\n  - {line_start(escape(step))}" for step in figure.calculations)
        for figure in answer_layout.working(lines)
    ]
    return ["## Working", "\n".join(items)] if items else []
