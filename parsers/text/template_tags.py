"""Estimates the text that a Liquid, Jinja or Hugo tag would produce, without the site's own definitions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from parsers.left_out import Part

_ARGUMENT = re.compile(r"""(?:([\w.-]{1,60})\s*[=:](?!//)\s*)?(?:"([^"]*)"|'([^']*)'|([^\s,]+))""")
_LOGIC = frozenset(
    {"assign", "block", "break", "capture", "case", "continue", "cycle", "decrement", "elif", "else"}
    | {"elsif", "extends", "filter", "for", "from", "if", "import", "increment", "layout", "liquid"}
    | {"load", "macro", "set", "unless", "when", "with"}
)
_PICTURE = re.compile(r"(?:^|[_-])(?:image|img|icon|picture|figure|svg|video|youtube|vimeo|asset)s?(?:$|[_-])")
_PICTURE_FILE = re.compile(r"(?i)[^\s()<>]+\.(?:png|jpe?g|gif|webp)")
_INCLUDES = ("include", "render", "partial")
_TEXT_KEYS = frozenset(
    {"body", "caption", "content", "description", "header", "heading", "label", "message", "note"}
    | {"summary", "text", "title"}
)
_STYLE_KEYS = frozenset({"alt", "class", "classes", "id", "style"})
_PATH = re.compile(r"\S*/\S*|\S+\.[A-Za-z]{2,5}|#\S+")


@dataclass(frozen=True, kw_only=True)
class _Argument:
    key: str
    value: str
    quoted: bool


def name(tag: str) -> str:
    return next(iter(tag.split()), "").lower()


def unread(tag: str) -> Part | None:
    """What the tag would bring in from another file."""
    if _is_logic(tag) or _picture(tag):
        return None
    return Part.PICTURE if _PICTURE.search(name(tag)) else Part.INCLUDE if name(tag).startswith(_INCLUDES) else None


def target(tag: str) -> str:
    """The address that a tag stands for inside a link's target."""
    arguments = _arguments(tag)
    if not arguments or _is_logic(tag) or "channel" in name(tag):
        return ""
    return next((argument.value for argument in arguments if _PATH.fullmatch(argument.value)), arguments[0].value)


def text(tag: str, *, paired: bool) -> str:
    """The Markdown that a tag in prose stands for. A `paired` tag has an end tag, and wraps a body."""
    if _is_logic(tag) or _PICTURE.search(name(tag)):
        return _picture(tag)
    arguments = _arguments(tag)
    if "channel" in name(tag) and arguments:
        return _channel([argument.value for argument in arguments])

    positional = [argument.value for argument in arguments if not argument.key and argument.quoted]
    shown = [argument.value for argument in arguments if argument.key and argument.quoted and _is_text(argument)]
    if name(tag).startswith(_INCLUDES):
        return "\n\n".join(shown)
    # After the first, one-word arguments are options such as "warning" or "slim".
    visible = [
        value
        for index, value in enumerate(positional)
        if " " in value.strip() or value[:1].isupper() or (index == 0 and not paired)
    ]
    return ("\n\n" if paired else " ").join(visible + shown)


def output(expression: str, fields: Mapping[str, object], *, in_target: bool) -> str:
    """What `{{ expression }}` stands for."""
    if literal := re.match(r""""([^"]*)"|'([^']*)'""", expression):
        return literal[1] or literal[2] or ""
    if call := re.match(r"""\w+\(\s*["']([^"']*)["']""", expression):
        return call[1] if in_target else ""
    variable = expression.partition("|")[0].strip()
    if isinstance(value := fields.get(variable.lower().removeprefix("page.")), str):
        return value
    # A bare name is a blank for the reader to fill in, as in "Dear {{ name }}".
    if not in_target and variable not in ("content", "toc") and re.fullmatch(r"[\w ]+", variable):
        return f"\\[{variable}\\]"
    return ""


def _picture(tag: str) -> str:
    """The Markdown for a tag that names a picture's file. Its description is its last argument of several words."""
    arguments = _arguments(tag) if _PICTURE.search(name(tag)) and not _is_logic(tag) else []
    paths = [argument.value for argument in arguments if _PICTURE_FILE.fullmatch(argument.value)]
    worded = [one.value for one in arguments if one.key in ("", "alt", "caption") and one.value.count(" ") >= 2]
    description = re.sub(r"[\[\]\s]+", " ", worded[-1]) if worded else ""
    return f"![{description}]({paths[0]})" if paths else ""


def _is_logic(tag: str) -> bool:
    return name(tag) in _LOGIC or name(tag).startswith(("end", "/", "#"))


def _arguments(tag: str) -> list[_Argument]:
    return [
        _Argument(key=(match[1] or "").lower(), value=match[2] or match[3] or match[4] or "", quoted=not match[4])
        for match in _ARGUMENT.finditer(tag[len(name(tag)) :])
    ]


def _is_text(argument: _Argument) -> bool:
    return argument.key in _TEXT_KEYS or (argument.key not in _STYLE_KEYS and argument.value.count(" ") >= 3)


def _channel(values: list[str]) -> str:
    channel = "#" + values[0].lstrip("#")
    label = values[1] if len(values) > 1 else ""
    if not label or re.sub(r"[\W_]", "", label.lower()) == re.sub(r"[\W_]", "", channel.lower()):
        return channel
    return label if channel in label else f"{label} ({channel})"
