"""Block Kit in which text stays text, cut to Slack's limits."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from connectors.slack.fields import Record
from text.words import clipped

SECTION, BLOCKS, LONGEST_URL = 3000, 50, 1200
MESSAGE = 12_000  # Slack refuses blocks of about 13,200 characters in all
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_BROADCAST = re.compile(r"(?i)@(?=here|channel|everyone|group)")


@dataclass(frozen=True, kw_only=True)
class Message:
    summary: str  # for notifications
    blocks: list[Record]

    def parts(self) -> list[Record]:
        """What to send, as several messages if one cannot hold it."""
        groups: list[list[Record]] = [[]]
        for block in self.blocks:
            if len(groups[-1]) == BLOCKS or _size(json.dumps([*groups[-1], block], ensure_ascii=False)) > MESSAGE:
                groups.append([])
            groups[-1].append(block)
        summaries = [escape(clipped(self.summary, 300)), *["(continued)"] * (len(groups) - 1)]
        return [{"text": text, "blocks": group} for text, group in zip(summaries, groups, strict=True)]


def escape(text: str) -> str:
    # A word joiner cannot be seen, and keeps a bare @here from being taken for a mention.
    return _BROADCAST.sub("@\u2060", text.translate(_ENTITIES))


def link(label: str, url: str | None) -> str:
    """As mrkdwn. Only the web is linked to."""
    target = quote(url or "", safe="/:?#@!$&+,;=%~()").replace("&", "&amp;")
    label = escape(clipped(label, 120))
    return f"<{target}|{label}>" if re.match(r"(?i)https?://", target) and len(target) <= LONGEST_URL else label


def plain(text: str) -> Record:
    return {"type": "plain_text", "text": escape(text), "emoji": False}


def marked(mrkdwn: str) -> Record:
    """For text that is escaped already. Verbatim, so that Slack finds no names or addresses in it."""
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


def note(text: str) -> Message:
    return Message(summary=text, blocks=sections(text))


def _pieces(text: str) -> Iterator[str]:
    while text:
        end = SECTION
        while (size := _size(escape(text[:end]))) > SECTION:
            end = min(end, len(text)) * SECTION // size
        if end < len(text):
            breaks = (text.rfind(gap, end // 2, end) for gap in ("\n", " "))
            end = next((at for at in breaks if at > 0), end)
        yield text[:end]
        text = text[end:].lstrip()


def _size(text: str) -> int:
    """In UTF-16 units, the stricter of the ways to count."""
    return len(text.encode("utf-16-le", "replace")) // 2
