"""Slack's mrkdwn, read into blocks of plain text."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace

from parsers import symbols
from parsers.tables import typed
from parsers.tables.rows import Bold, Value
from schema.documents import Block, BlockKind, Hyperlink

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Slack writes only the three above. The others are ours, to protect literal text from the rules below.
_MARK_ENTITIES = {mark: f"&#{ord(mark)};" for mark in "*_~`:|"}
_CHARACTERS = {entity: character for character, entity in (_ENTITIES | _MARK_ENTITIES).items()}
_ENTITY = re.compile("|".join(_CHARACTERS))
_ESCAPE = str.maketrans(_ENTITIES | _MARK_ENTITIES)
_ESCAPED = re.compile("|".join(map(re.escape, _ENTITIES | _MARK_ENTITIES)))
_ESCAPE_MARKS = str.maketrans(_MARK_ENTITIES)

# A line without any of these characters has no markup.
_MARKUP_CHARACTER = re.compile(r"[<`*_~:&\0]")
_FENCE = re.compile(r"```(.+?)```", re.DOTALL)
_QUOTE_REST = re.compile(r"\s*(?:&gt;|>){3}")
_QUOTE = re.compile(r"\s*(?:&gt;|>)(?![\d=])")  # ">5 people" is a comparison
_LIST = re.compile(r"([ \t]*)(?:[•◦▪▫‣]\ufe0e?\s*|[*-]\s+|(\d{1,3})[.)]\s+)")
_TASK = re.compile(r"\A\[([ xX])\](?=\s)")
_TAG = re.compile(r"<([@#!][^<>|]+|[A-Za-z][\w+.-]*:[^<>|\s]+)(?:\|([^<>]*))?>")
_TAG_BAR = "\x01"  # stands for the bar inside a tag, which parts no cells
_CHANNEL_IN_JSON = re.compile(r'<#(\w+)\|(?:[^<>"\\]|\\.)*>')
_BARE_URL = re.compile(r"https?://[^\s<>`\0]*[^\s<>`\0*_~.,;:!?)]")
_SLOT = re.compile(r"\0(\d+)\0")
_CODE = re.compile(r"`([^`]+)`")
_STRUCK = re.compile(r"(?<![^\W_])(~~?)(?![\s~])[^~]+(?<!\s)\1(?![^\W_])")
_BOLD = re.compile(r"(?<![^\W_])(\*{1,3})(?![\s*])([^*]+)(?<!\s)\1(?![^\W_])")
_ITALIC = re.compile(r"(?<!\w)_(?![\s_])(.{1,1000}?)(?<![\s_])_(?!\w)")
_CODES = r"(?::[a-z0-9_+'-]+:)+"
# Straight after a letter it is an emoji only at the line's end, unlike the middle of arn:aws:s3.
_EMOJI = re.compile(rf"(?<![\w:]){_CODES}(?![\w:])|(?<=[^\W\d]){_CODES}\s*$")


def escape(text: str) -> str:
    """Literal text as mrkdwn."""
    return text.translate(_ESCAPE) if _ESCAPED.search(text) else text


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _CHARACTERS[entity[0]], text)


def emoji(names: Iterable[str]) -> str:
    """The ticks, crosses and other signs among these emoji. The rest only decorate."""
    return "".join(map(symbols.icon, names))


def without_channel_labels(serialised: str, keep: Container[str] = ()) -> str:
    """Turns each `<#ID|name>` in a message's JSON into `<#ID>`, unless the id is one to keep."""
    return _CHANNEL_IN_JSON.sub(lambda tag: tag[0] if tag[1] in keep else f"<#{tag[1]}>", serialised)


class Mrkdwn:
    def __init__(self, *, names: Mapping[str, str], titles: Mapping[str, str]) -> None:
        """`names` is by the id of a user, channel or group; `titles` is by URL."""
        self._names = names
        self._titles = titles

    def blocks(self, text: str) -> list[Block]:
        # A message has no headings, so a table's caption stays a line of it.
        found = (replace(block, kind="paragraph") if block.kind == "caption" else block for block in self._blocks(text))
        return [block for block in found if block.text.strip()]

    def line(self, text: str, kind: BlockKind) -> Block:
        if not _MARKUP_CHARACTER.search(text):
            return Block(kind=kind, text=" ".join(text.split()))
        # Tags are set aside, so that no mark inside a name or a URL is taken for formatting.
        slots: list[tuple[str, str]] = []

        def set_aside(label: str, url: str) -> str:
            slots.append((" ".join(label.split()), url))
            return f"\0{len(slots) - 1}\0" if label.strip() else ""

        text = _TAG.sub(lambda tag: set_aside(*self._tag(tag)), text)
        text = _CODE.sub(lambda code: code[1].translate(_ESCAPE_MARKS), text)
        text = _BARE_URL.sub(lambda url: set_aside(*self._link(unescape(url[0]), "")), text)

        plain, links = "", []
        for index, part in enumerate(_SLOT.split(_strip_formatting(text))):
            label, url = slots[int(part)] if index % 2 else (unescape(part), "")
            if url:
                links.append(Hyperlink(start=len(plain), end=len(plain) + len(label), url=url))
            plain += label
        return Block(kind=kind, text=plain, links=tuple(links))

    def _blocks(self, text: str) -> Iterator[Block]:
        quoting = False
        for index, part in enumerate(_FENCE.split(text)):
            if index % 2:
                code = unescape(_TAG.sub(self._tag_in_code, part)).replace("\r\n", "\n").strip("\n")
                yield from typed.in_code(code) or [Block(kind="code", text=code.rstrip())]
                continue
            lines = part.splitlines()
            if not quoting and not any(map(_QUOTE.match, lines)):
                lines = [_TAG.sub(lambda tag: tag[0].replace("|", _TAG_BAR), line) for line in lines]
                pieces = list(typed.split(lines, self._cell))
            else:
                pieces = [*lines]
            for piece in pieces:
                if not isinstance(piece, str):
                    yield from piece
                    continue
                line = piece.replace(_TAG_BAR, "|")
                if not quoting and (rest := _QUOTE_REST.match(line)):
                    quoting, line = True, line[rest.end() :]
                if quote := _QUOTE.match(line):
                    line = line[quote.end() :]
                marker = _LIST.match(line)
                if marker:
                    line = line[marker.end() :]
                if quoting or quote:
                    yield self.line(line, "preview")
                elif marker:
                    level = 1 + (len(marker[1].expandtabs(4)) + 2) // 4
                    number = int(marker[2]) if marker[2] else None
                    line = _TASK.sub(lambda task: symbols.CHECKED if task[1].strip() else symbols.UNCHECKED, line)
                    yield replace(self.line(line, "item"), level=level, number=number)
                else:
                    yield self.line(line, "paragraph")

    def _cell(self, text: str) -> Value:
        line = self.line(text.replace(_TAG_BAR, "|").strip(), "paragraph")
        return (Bold if _BOLD.fullmatch(text.strip()) else Value)(text=line.text, links=line.links)

    def _tag_in_code(self, tag: re.Match[str]) -> str:
        return escape(self._tag(tag)[0]) if tag[1][0] in "@#!" else tag[2] or tag[1]

    def _tag(self, tag: re.Match[str]) -> tuple[str, str]:
        """What a reader sees of `<target|label>`, and the URL if it is a link."""
        target, label = tag[1], unescape(tag[2] or "")
        sign, key = target[0], target[1:]
        if sign == "@":
            return "@" + (self._names.get(key) or label.lstrip("@") or key), ""
        if sign == "#":
            # Never the label, which Slack fills in for private channels too.
            return "#" + (self._names.get(key) or "private-channel"), ""
        if sign != "!":
            return self._link(unescape(target), unescape(_strip_formatting(tag[2] or "")))
        command, _, argument = key.partition("^")
        if command == "date":
            return label, ""
        if command == "subteam":
            return "@" + (self._names.get(argument) or label.lstrip("@") or "group"), ""
        return f"@{command}", ""

    def _link(self, url: str, label: str) -> tuple[str, str]:
        if label and label != url:
            return label, url
        return self._titles.get(url) or url.removeprefix("mailto:"), url


def _strip_formatting(text: str) -> str:
    if any(mark in text for mark in "*_~") and not _BARE_URL.fullmatch(text):
        text = _STRUCK.sub("", _ITALIC.sub(r"\1", _BOLD.sub(r"\2", text)))
    return " ".join((_EMOJI.sub(lambda codes: emoji(codes[0].split(":")), text) if ":" in text else text).split())
