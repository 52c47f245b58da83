"""Reads Markdown by rendering it, so that it and the HTML inside it follow the same rules."""

import re
import textwrap
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from parsers import symbols
from parsers.decoding import decode
from parsers.exports import notion_pages
from parsers.html import html_blocks
from parsers.html.visible_content import BREAKS
from parsers.left_out import LeftOut, with_left_out
from parsers.text import front_matter, templates
from schema.documents import Document

_INLINE_ELEMENTS = frozenset(
    {"a", "abbr", "audio", "b", "big", "br", "button", "cite", "code", "col", "colgroup", "del", "dfn", "em"}
    | {"font", "i", "iframe", "img", "input", "ins", "kbd", "label", "mark", "nav", "picture", "q", "s"}
    | {"samp", "script", "small", "source", "span", "strike", "strong", "style", "sub", "sup", "svg"}
    | {"tbody", "tfoot", "thead", "tt", "u", "var", "video", "wbr"}
)
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_CONTAINER = re.compile(r"<(/?)(?:div|details|section|table|aside|figure)\b", re.IGNORECASE)
_STRAY_BOLD = re.compile(r"(?<![\w*/])\*\*(?=\w)|(?<=[\w.:!?)])\*\*(?![\w*/])|(?<=[.:!?])\*\*(?=\w)")
_CALLOUT = re.compile(r"\A\[!([A-Za-z]+)\][+-]?")
_TASK = re.compile(r"\A\[([ xX])\](?=\s)")
_EMOJI = re.compile(r"(?<![\w:]):([a-z_]+):(?![\w:])")


class _Markdown(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # as the source wrote it, not percent-encoded


def parse(data: bytes) -> Document:
    fields, body = front_matter.split(decode(data))
    stated = front_matter.describe(fields)
    left_out = LeftOut()
    markup = _MARKDOWN.render(
        notion_pages.with_field_table(templates.strip(body, fields, left_out), _MARKDOWN.renderInline)
    )
    title, blocks = html_blocks.split_title(html_blocks.read(html_blocks.tree(markup), left_out), stated.title)
    blocks += front_matter.for_readers(fields) if blocks else []
    return with_left_out(replace(stated, title=title, blocks=tuple(blocks)), left_out)


def _keep_placeholders(state: StateCore) -> None:
    """`<your name>` is a blank to fill in, though Markdown takes it for a tag."""
    closed = {name.lower() for slash, name in _TAG_NAME.findall(state.src) if slash}
    for block in state.tokens:
        for token in block.children or ():
            if token.type == "html_inline" and (tag := _TAG_NAME.match(token.content)):
                name = tag[2].lower()
                if name not in closed and name not in _INLINE_ELEMENTS and name not in BREAKS:
                    token.type = "text"


def _drop_stray_bold(state: StateCore) -> None:
    """Removes `**` marks that make nothing bold, because of a misplaced space or a missing partner."""
    for block in state.tokens:
        for token in block.children or ():
            if token.type == "text":
                token.content = _STRAY_BOLD.sub("", token.content)


def _unindent_html(state: StateCore) -> None:
    """Inside an open HTML element, indentation shows nesting and is not code."""
    depth = 0
    for token in state.tokens:
        if token.type == "code_block" and depth and not state.env.get("nested"):
            token.type = "html_block"
            token.content = state.md.render(textwrap.dedent(token.content), {**state.env, "nested": True})
        if token.type == "html_block":
            depth = max(0, depth + sum(-1 if slash else 1 for slash in _CONTAINER.findall(token.content)))


def _name_callouts(state: StateCore) -> None:
    """`> [!NOTE]` becomes `Note:`."""
    for token in state.tokens:
        if token.type == "inline":
            token.content = _CALLOUT.sub(lambda match: f"{match[1].capitalize()}:", token.content)


def _draw_tasks(state: StateCore) -> None:
    """`- [x]` becomes a ticked box, and `- [ ]` an empty one."""
    for opening, token in zip(state.tokens, state.tokens[2:], strict=False):
        if opening.type == "list_item_open" and token.type == "inline":
            token.content = _TASK.sub(
                lambda task: symbols.CHECKED if task[1].strip() else symbols.UNCHECKED, token.content
            )


def _draw_icons(state: StateCore) -> None:
    """`:white_check_mark:` becomes a tick."""
    for block in state.tokens:
        for token in block.children or ():
            if token.type == "text":
                token.content = _EMOJI.sub(lambda code: symbols.icon(code[1]) or code[0], token.content)


_MARKDOWN = _Markdown("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
_MARKDOWN.core.ruler.before("inline", "callouts", _name_callouts)
_MARKDOWN.core.ruler.before("inline", "unindent", _unindent_html)
_MARKDOWN.core.ruler.after("inline", "stray_bold", _drop_stray_bold)
_MARKDOWN.core.ruler.before("inline", "tasks", _draw_tasks)
_MARKDOWN.core.ruler.push("icons", _draw_icons)
_MARKDOWN.core.ruler.push("placeholders", _keep_placeholders)
