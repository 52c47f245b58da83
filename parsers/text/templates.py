"""Takes template syntax out of Markdown, leaving raw blocks and code as they were written."""

import html
import re
import string
import textwrap
from collections.abc import Iterator, Mapping
from itertools import accumulate

from markdown_it import MarkdownIt

from parsers.left_out import LeftOut, Part
from parsers.text import template_tags

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_WITHIN_PARAGRAPH = r"(?:(?!\n[ \t]*\n).)"
_SYNTAX = re.compile(
    rf"""(?P<span>(?<![`\\])(?P<ticks>`{{1,3}})(?!`){_WITHIN_PARAGRAPH}{{1,2000}}?(?<!`)(?P=ticks)(?!`))"""
    r"""|(?P<comment><!--|\{\#(?=[\s-]))"""
    r"""|\{\{[<%](?P<shortcode>(?:(?!\{\{).){0,4000}?)[>%]\}\}"""
    r"""|\{%-?(?P<tag>(?:(?!\{%).){0,4000}?)-?%\}"""
    rf"""|\{{\{{-?(?P<output>(?:(?!\{{\{{){_WITHIN_PARAGRAPH}){{0,1000}}?)-?\}}\}}"""
    r"""|(?P<attributes>\{(?::|\.[a-z])[^{}\n]{1,200}\}|\{\#(?P<anchor>[^\s{}]{1,100})\}(?=[ \t]*(?:\n|\Z)))""",
    re.DOTALL,
)
_RAW_MARK = re.compile(r"\{%-?\s*(?:end)?(?:raw|verbatim)\s*-?%\}")
_QUOTED_OUTPUT = re.compile(r"""\{\{\s*(["'])(\{[{%][^"'\n]{0,200})\1\s*\}\}""")
_END_TAG = re.compile(r"\{%-?\s*end_?(\w+)|\{\{[<%]\s*/([\w-]+)")
_ENDS = {
    "<!--": re.compile("-->"),
    "{#": re.compile(r"#\}"),
    **{name: re.compile(rf"\{{%-?\s*end{name}\s*-?%\}}") for name in ("comment", "raw", "verbatim", "highlight")},
}
_TARGET_START = re.compile(r"""(?:\]\(\s*<?|(?:href|src)\s*=\s*["']?|(?:\A|\n) {0,3}\[[^\]\n]+\]:\s*)[^\s()<>"']*\Z""")
_INDENTED_BODY = re.compile(
    r"^(?P<open>\{%-? *(?!raw|verbatim|highlight)(?P<name>\w+)\b[^\n]{0,500}%\} *\n)"
    r"(?P<body>(?>(?:(?:[ \t][^\n]*)?\n)+))(?=\{%-? *(?:end_?(?P=name)|else))",
    re.MULTILINE,
)
_LOOK_BACK = 300


def strip(source: str, fields: Mapping[str, object], left_out: LeftOut) -> str:
    """Returns the Markdown without template syntax. `fields` is the front matter, to which variables may refer."""
    if not re.search(r"\{[{%#:]|<!--", source):
        return source
    return _Stripper(_INDENTED_BODY.sub(_dedented, source), fields, left_out).run()


def _dedented(match: re.Match[str]) -> str:
    """The body of a paired tag is indented for its author's eye; Markdown would take it for code."""
    return match["open"] + textwrap.dedent(match["body"])


class _Stripper:
    def __init__(self, source: str, fields: Mapping[str, object], left_out: LeftOut) -> None:
        self._source = source
        self._fields, self._left_out = fields, left_out
        self._paired = {(end[1] or end[2]).lower() for end in _END_TAG.finditer(source)}
        self._unclosed: set[str] = set()
        self._parts: list[str] = []
        self._tail = ""
        self._position = 0

    def run(self) -> str:
        source = self._source
        for start, end in [*_code_ranges(source), (len(source), len(source))]:
            while self._position < start and (match := _SYNTAX.search(source, self._position, start)):
                self._emit(source[self._position : match.start()])
                self._position = match.end()
                self._replace(match)
            if self._position < start:
                self._emit(source[self._position : start])
                self._position = start
            # A comment or raw block may have swallowed this code.
            if self._position < end:
                self._emit(_literal(source[self._position : end]))
                self._position = end
        return "".join(self._parts)

    def _emit(self, text: str) -> None:
        self._parts.append(text)
        self._tail = (self._tail + text[-_LOOK_BACK:])[-_LOOK_BACK:]

    def _replace(self, match: re.Match[str]) -> None:
        in_target = bool(_TARGET_START.search(self._tail))
        tag = (match["tag"] or match["shortcode"] or "").strip()
        name = template_tags.name(tag)
        if match["span"]:
            self._emit(_literal(match[0]))
        elif match["comment"] or name == "comment":
            if self._take_until_end(match["comment"] or name) is None:
                # Escaped, or an unclosed comment would hide the rest of the file.
                self._emit(_escaped(match["comment"] or ""))
            else:
                self._left_out[Part.COMMENT] += 1
                self._drop_line()
        elif name in ("raw", "verbatim"):
            self._emit(self._take_until_end(name) or "")
        elif name == "highlight" and (code := self._take_until_end(name)) is not None:
            self._emit(f"\n~~~~~~\n{_literal(code)}\n~~~~~~\n")
        elif match["output"] is not None:
            self._emit(template_tags.output(match["output"].strip(), self._fields, in_target=in_target))
        elif in_target:
            self._emit(template_tags.target(tag).replace(" ", "%20"))
        else:
            self._emit_tag_text(match, tag, paired=name in self._paired)

    def _emit_tag_text(self, match: re.Match[str], tag: str, *, paired: bool) -> None:
        text = template_tags.text(tag, paired=paired)
        if part := template_tags.unread(tag):
            self._left_out[part] += 1
        alone = self._stands_alone()
        if text:
            indent = self._tail.rpartition("\n")[2] if alone else ""
            ending = ("\n" if alone else " ") if paired else ""
            self._emit(text.replace("\n\n", f"\n\n{indent}" if alone else " ") + ending)
        elif match["anchor"] and not alone:
            self._emit(f'<a id="{html.escape(match["anchor"])}"></a>')
        elif match["attributes"]:
            self._drop_line()

    def _stands_alone(self) -> bool:
        rest = self._source[self._position : self._position + _LOOK_BACK].partition("\n")[0]
        return not self._tail.rpartition("\n")[2].strip() and not rest.strip()

    def _drop_line(self) -> None:
        """Drops a line that held only the removed tag, so that no blank line splits a table or a sentence."""
        if self._stands_alone() and (end := self._source.find("\n", self._position)) >= 0:
            self._parts[-1] = self._parts[-1].rstrip(" \t")
            self._tail = self._tail.rstrip(" \t")
            self._position = end + 1

    def _take_until_end(self, opener: str) -> str | None:
        end = None if opener in self._unclosed else _ENDS[opener].search(self._source, self._position)
        if end is None:
            self._unclosed.add(opener)
            return None
        body = self._source[self._position : end.start()]
        self._position = end.end()
        return body


def _code_ranges(source: str) -> Iterator[tuple[int, int]]:
    offsets = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    for token in _BLOCKS.parse(source):
        # An indented tag is a layout habit, not a code sample.
        indented = token.type == "code_block" and not token.content.lstrip().startswith(("{%", "{{", "<!--"))
        if token.map and (token.type == "fence" or indented):
            yield offsets[token.map[0]], min(offsets[token.map[1]], len(source))


def _literal(code: str) -> str:
    """Returns code as the site shows it, without the tags that protect it from the site generator."""
    return _QUOTED_OUTPUT.sub(r"\2", _RAW_MARK.sub("", code))


def _escaped(text: str) -> str:
    return "".join(f"\\{character}" if character in string.punctuation else character for character in text)
