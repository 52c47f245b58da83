"""Turns Markdown into an Obsidian note, escaping everything but our links that Obsidian or a plugin would act on."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from compiler.render.page_markdown import front_matter
from text import anchors
from text.markup import line_start

# An invisible character that breaks up Templater and Dataview syntax. They ignore backslashes, and look inside code.
JOINER = "\u2060"
_OURS = r"\\.|\[\^\d+\]|`[^`]+`"
_LINK = re.compile(rf"{_OURS}|\[(?P<label>(?:\\.|[^\\\]])*)\]\((?P<target>[^)\s]*)\)")
# Tags, formulas, block ids and inline footnotes; comments, highlights, Dataview's fields, and embeds.
_ACTIVE = re.compile(rf"{_OURS}|\]\([^)\s]*\)|^#+ |(?P<sign>[#$^]|%(?=\\?%)|(?<=%)%|=(?==)|(?<=:):|!(?=\[))")
_IN_ADDRESS = re.compile(r"\$|%(?![0-9A-Fa-f]{2})|(?<=:):")
_TEMPLATE, _QUERY = re.compile(r"<(?=\\?%)"), re.compile(r"^([\s>]*)(?=\$?=)")
_FENCE = re.compile(r"[> ]*(```+)")
_ANCHOR = re.compile(r'(?<!\\)<a id="[^"]*"></a>')
_HEADING = re.compile(r"(?m)^#+ (.+)")
_WEB = re.compile(r"(?i)https?://|mailto:")


def note(properties: Mapping[str, object], markdown: str, files: Mapping[str, str]) -> str:
    """`files` maps link targets to relative paths. Any other local link becomes plain text."""
    front = front_matter({name: _property(given) for name, given in properties.items()})
    return _TEMPLATE.sub(f"<{JOINER}", "\n".join([front, *_lines(markdown, files)]))


def _lines(markdown: str, files: Mapping[str, str]) -> Iterator[str]:
    fence, opening = "", False
    markdown = _ANCHOR.sub("", markdown)
    # Obsidian finds a heading by its words.
    labels = (_LINK.sub(lambda match: match["label"] or match[0], text) for text in _HEADING.findall(markdown))
    headings = {anchors.plain(label): " ".join(re.findall(r"[\w'’-]+", label)) for label in labels}
    for line in markdown.split("\n"):
        found = _FENCE.fullmatch(line)
        if fence:
            yield _QUERY.sub(rf"\1{JOINER}", line) if opening else line
            fence, opening = "" if found and found[1] == fence else fence, opening and not line.strip("> ")
        elif found:
            fence, opening = found[1], True
            yield line
        else:
            linked = _LINK.sub(lambda match: _relinked(match, files, headings), line)
            yield _ACTIVE.sub(lambda match: f"\\{match[0]}" if match["sign"] else match[0], linked)


def _relinked(match: re.Match[str], files: Mapping[str, str], headings: Mapping[str, str]) -> str:
    label, target = match["label"], match["target"]
    if target is None:
        return match[0]
    if _WEB.match(target):
        return f"[{label}]({_IN_ADDRESS.sub(lambda sign: quote(sign[0]), target)})"
    file, _, fragment = target.partition("#")
    if not file and (heading := headings.get(unquote(fragment))):
        return f"[{label}](#{quote(heading)})"
    if path := files.get(unquote(file)):
        # Obsidian decodes as `decodeURI` does, which leaves these alone. Without a dot, it looks in every folder.
        prefix = "" if path.startswith("../") else "./"
        return f"[{label}]({prefix}{quote(path, safe='/,&+')})"
    return label if label.startswith(" ") else line_start(label)


def _property(given: object) -> object:
    """Replaces brackets, which make a link even in a property and cannot be escaped there."""
    if isinstance(given, list):
        return [*map(_property, given)]
    return given.translate(str.maketrans("[]`", "()'")) if isinstance(given, str) else given
