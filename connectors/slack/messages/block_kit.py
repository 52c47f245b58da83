"""Rewrites Block Kit layouts as mrkdwn, so that both forms of a message are read alike."""

import re
from collections.abc import Iterator

from connectors.slack.fields import Record, array, record, records, string
from connectors.slack.messages.mrkdwn import emoji, escape, unescape
from parsers.symbols import CHECKED, UNCHECKED

_MARKDOWN_LINK = re.compile(r"\[([^\[\]]+)\]\((https?://[^\s()]+)\)")
_MARKDOWN_HEADING = re.compile(r"^#{1,6} +", re.MULTILINE)
_TAGS = {
    "user": ("@", "user_id"),
    "channel": ("#", "channel_id"),
    "usergroup": ("!subteam^", "usergroup_id"),
    "broadcast": ("!", "range"),
}


def as_mrkdwn(blocks: object) -> str:
    return "\n".join(line for block in records(blocks) for line in _lines(block))


def has_table(blocks: object) -> bool:
    return any(block.get("type") in ("table", "data_table") for block in records(blocks))


def _lines(block: Record) -> Iterator[str]:
    elements = records(block.get("elements"))
    match block.get("type"):
        case "header" | "section":
            yield _text(record(block.get("text")))
            # A field is usually a label above its value, and neither means much alone.
            for field in records(block.get("fields")):
                label, _, value = _text(field).partition("\n")
                separator = " " if label.rstrip("*_ ").endswith(":") else ": "
                yield label + separator + value if value else label
            yield from _lines(record(block.get("accessory")))
        case "actions" | "input":
            for element in (*elements, record(block.get("element"))):
                yield from _lines(element)
        case "checkboxes" | "radio_buttons":
            chosen = [*records(block.get("initial_options")), record(block.get("initial_option"))]
            for option in records(block.get("options")):
                yield f"• {CHECKED if option in chosen else UNCHECKED} {_text(record(option.get('text')))}"
        case "context":
            yield " ".join(map(_text, elements))
        case "markdown":
            text = _MARKDOWN_HEADING.sub("", string(block.get("text")))
            yield _MARKDOWN_LINK.sub(r"<\2|\1>", text)
        case "table" | "data_table":
            yield escape(string(block.get("caption")))
            yield from (f"|{'|'.join(_cell(record(cell)) for cell in array(row))}|" for row in array(block.get("rows")))
            yield ""
        case "raw_text" | "raw_number":
            number = block.get("value")
            yield escape(string(block.get("text")) or (str(number) if isinstance(number, int | float) else ""))
        case "rich_text":
            yield as_mrkdwn(elements)
        case "rich_text_section":
            yield _run(block)
        case "rich_text_quote":
            yield from (f"&gt; {line}" for line in _run(block).splitlines())
        case "rich_text_preformatted":
            yield f"```{_run(block)}```"
        case "rich_text_list":
            indent = "    " * min(_count(block.get("indent")), 8)
            for number, item in enumerate(elements, start=_count(block.get("offset")) + 1):
                marker = f"{number}." if block.get("style") == "ordered" else "•"
                yield f"{indent}{marker} {_run(item)}"


def _cell(cell: Record) -> str:
    text = " ".join(" ".join(_lines(cell)).replace("```", "").split())
    runs = [run for section in records(cell.get("elements")) for run in records(section.get("elements"))]
    return f" *{text}* " if text and runs and all(record(run.get("style")).get("bold") for run in runs) else f" {text} "


def _count(value: object) -> int:
    return value if isinstance(value, int) else 0


def _text(element: Record) -> str:
    text = string(element.get("text"))
    # Plain text has no formatting, but it does have emoji codes.
    return escape(unescape(text)).replace(escape(":"), ":") if element.get("type") == "plain_text" else text


def _run(section: Record) -> str:
    return "".join(map(_inline, records(section.get("elements"))))


def _inline(element: Record) -> str:
    kind, raw = string(element.get("type")), element.get("text")
    # A run of nothing but spaces or line breaks still separates its neighbours.
    text = escape(raw if isinstance(raw, str) and raw.isspace() else string(raw))
    if record(element.get("style")).get("strike"):
        return "\n" * text.count("\n")
    if kind in _TAGS:
        sign, field = _TAGS[kind]
        return f"<{sign}{string(element.get(field))}>"
    if kind == "link" and (url := string(element.get("url"))):
        target = url.replace("&", "&amp;").replace("|", "%7C").replace(" ", "%20")
        return f"<{target}|{' '.join(text.split())}>"
    if kind == "date":
        return escape(string(element.get("fallback")))
    return emoji([string(element.get("name"))]) if kind == "emoji" else text
