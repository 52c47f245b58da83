"""Lays out notices and the parts of generated pages as Markdown."""

import re

from compiler.pages.page_structure import Statement
from compiler.pages.parts import Bullets, Heading, Line, Notice, PageLink, Paragraph, Part, Span, Strong
from compiler.render.statements import StatementLayout, notice
from schema.derived import Claim
from text.markup import escape, line_start


def part(layout: StatementLayout, shown: Part) -> str:
    if isinstance(shown, Heading):
        return f"{'#' * shown.depth} {escape(shown.text)}"
    if isinstance(shown, Paragraph):
        return line_start(line(layout, shown.line))
    if isinstance(shown, Bullets):
        return "\n".join(f"- {line_start(line(layout, item))}" for item in shown.items)
    if isinstance(shown, Notice):
        return notice(shown.label, line(layout, shown.line), [line_start(line(layout, item)) for item in shown.items])
    rows = [[*map(escape, shown.headers)], ["---"] * len(shown.headers)]
    rows += [[line(layout, cell) for cell in row] for row in shown.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def line(layout: StatementLayout, spans: Line) -> str:
    return "".join(_span(layout, span) for span in spans)


def _span(layout: StatementLayout, span: Span) -> str:
    if isinstance(span, str):
        # After an exclamation mark, a link or a footnote mark would be an image.
        return re.sub(r"!$", r"\\!", escape(span))
    if isinstance(span, Strong):
        return f"**{escape(span.text.strip())}**"
    if isinstance(span, PageLink):
        return f"[{escape(span.label or span.page.title)}]({span.page.slug}.md)"
    return layout.cited(Statement(claim=span)) if isinstance(span, Claim) else layout.mark(span)
