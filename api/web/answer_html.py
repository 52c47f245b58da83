"""Turns an answer's structure into HTML, in which all its text stays text."""

from collections.abc import Sequence

from markupsafe import Markup

from api.web.markdown import Linker, citation_mark
from compiler.render.answer_layout import CONCLUSION
from schema.api.answer_blocks import AnswerBlock, AnswerSentence, ListItem
from schema.api.responses import Citation

MAX_MARKS = 5  # beside one sentence; the list of sources has them all


def render(block: AnswerBlock, citations: Sequence[Citation], link: Linker) -> Markup:
    """While an answer is streamed there are no `citations` yet, and its marks link nowhere."""

    def marks(numbers: Sequence[int]) -> Markup:
        first = numbers if len(numbers) <= MAX_MARKS else numbers[: MAX_MARKS - 1]
        html = Markup().join(
            citation_mark(citations, n, link) or Markup('<span class="cite">{}</span>').format(n) for n in first
        )
        if rest := numbers[len(first) :]:
            title = f"Also sources {', '.join(map(str, rest))}"
            html += Markup('<span class="cite" title="{}">+{}</span>').format(title, len(rest))
        return html

    def inline(sentences: Sequence[AnswerSentence]) -> Markup:
        return Markup(" ").join(_sentence(sentence) + marks(sentence.marks) for sentence in sentences)

    def row(cells: Sequence[AnswerSentence], tag: str) -> Markup:
        html = Markup().join(Markup("<{0}>{1}</{0}>").format(tag, inline([cell])) for cell in cells)
        return Markup("<tr>{}</tr>").format(html)

    if block.kind == "table":
        body = Markup().join(row(cells, "td") for cells in block.rows[1:])
        table = Markup('<table tabindex="0"><thead>{}</thead><tbody>{}</tbody></table>')
        return table.format(row(block.rows[0], "th"), body)
    if block.kind == "list":
        return _nested([(item, inline(item.sentences)) for item in block.items])
    return Markup("<{0}>{1}</{0}>").format("h3" if block.kind == "heading" else "p", inline(block.sentences))


def _sentence(sentence: AnswerSentence) -> Markup:
    link = Markup('<a href="{}" rel="noreferrer">{}</a>')
    html = Markup().join(link.format(run.url, run.text) if run.url else run.text for run in sentence.runs)
    if sentence.kind == "quoted":
        return Markup('<q title="The source’s own words">{}</q>').format(html)
    if sentence.kind == "concluded":
        label = Markup('<span class="badge" title="It follows from the sources, which do not state it">{}</span>')
        return Markup('<em class="concluded">{}</em> {}').format(html, label.format(CONCLUSION))
    return html


def _nested(items: Sequence[tuple[ListItem, Markup]]) -> Markup:
    parts: list[str] = []
    open_lists: list[str] = []
    for item, html in items:
        tag = "ul" if item.number is None else "ol"
        while len(open_lists) > item.level or (len(open_lists) == item.level and open_lists[-1] != tag):
            parts.append(f"</li></{open_lists.pop()}>")
        if len(open_lists) == item.level:
            parts.append("</li>")
        else:
            open_lists.append(tag)
            parts.append(f"<{tag}>")
        parts += ["<li>" if item.number is None else f'<li value="{item.number}">', html]
    return Markup("".join([*parts, *(f"</li></{tag}>" for tag in reversed(open_lists))]))
