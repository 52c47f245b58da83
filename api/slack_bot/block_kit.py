"""Builds Block Kit messages that fit Slack's limits, and in which source text cannot become markup or a mention."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from connectors.slack.fields import Record
from text.words import clipped

MAX_SECTION_LENGTH, MAX_BLOCKS, MAX_URL_LENGTH = 3000, 50, 1200
MAX_MESSAGE_LENGTH = 12_000  # Slack refuses blocks of about 13,200 characters in all
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_BROADCAST = re.compile(r"(?i)@(?=here|channel|everyone|group)")


@dataclass(frozen=True, kw_only=True)
class BotMessage:
    summary: str  # for notifications
    blocks: list[Record]
    fallback: "BotMessage | None" = None  # in simpler blocks, in case Slack refuses these

    def parts(self) -> list[Record]:
        """The payloads to send. There are several if one message cannot hold all the blocks."""
        groups: list[list[Record]] = []
        for block in self.blocks:
            last = groups[-1] if groups else []
            # A message may have one table, and Slack may show it below all its other blocks.
            is_full = not last or len(last) == MAX_BLOCKS or last[-1]["type"] == "table"
            if is_full or json_size([*last, block]) > MAX_MESSAGE_LENGTH:
                groups.append([])
            groups[-1].append(block)
        summaries = [escape(clipped(self.summary, 300)), *["(continued)"] * (len(groups) - 1)]
        return [{"text": text, "blocks": group} for text, group in zip(summaries, groups, strict=True)]


def escape(text: str) -> str:
    return without_broadcasts(text.translate(_ENTITIES))


def without_broadcasts(text: str) -> str:
    # A word joiner cannot be seen, and keeps a bare @here from being taken for a mention.
    return _BROADCAST.sub("@\u2060", text)


def web_address(url: str | None) -> str:
    """The address in a form that Slack takes. It is empty for anything but a web address."""
    target = quote(url or "", safe="/:?#@!$&+,;=%~()")
    return target if re.match(r"(?i)https?://", target) and len(escape(target)) <= MAX_URL_LENGTH else ""


def link(label: str, url: str | None) -> str:
    """A link in mrkdwn. For anything but a web address, it gives only the label."""
    target, label = web_address(url).replace("&", "&amp;"), escape(clipped(label, 120))
    return f"<{target}|{label}>" if target else label


def plain(text: str) -> Record:
    return {"type": "plain_text", "text": escape(text), "emoji": False}


def marked(mrkdwn: str) -> Record:
    """A mrkdwn object for text that is escaped already. It is verbatim, so that Slack links no names or addresses."""
    return {"type": "mrkdwn", "text": mrkdwn, "verbatim": True}


def section(text: Record) -> Record:
    return {"type": "section", "text": text}


def sections(text: str) -> list[Record]:
    return [section(plain(piece)) for piece in _pieces(text.strip())]


def context(*elements: Record) -> Record:
    return {"type": "context", "elements": list(elements)}


def button(label: str, action: str, value: str, **more: object) -> Record:
    return {"type": "button", "text": plain(label), "action_id": action, "value": value, **more}


def actions(buttons: Iterable[Record]) -> Record:
    return {"type": "actions", "elements": list(buttons)}


def note(text: str) -> BotMessage:
    """A message of plain text."""
    return BotMessage(summary=text, blocks=sections(text))


def json_size(value: object) -> int:
    return _size(json.dumps(value, ensure_ascii=False))


def _pieces(text: str) -> Iterator[str]:
    while text:
        end = MAX_SECTION_LENGTH
        while (size := _size(escape(text[:end]))) > MAX_SECTION_LENGTH:
            end = min(end, len(text)) * MAX_SECTION_LENGTH // size
        if end < len(text):
            breaks = (text.rfind(gap, end // 2, end) for gap in ("\n", " "))
            end = next((at for at in breaks if at > 0), end)
        yield text[:end]
        text = text[end:].lstrip()


def _size(text: str) -> int:
    """The length in UTF-16 units, the stricter of the ways in which Slack may count."""
    return len(text.encode("utf-16-le", "replace")) // 2
