"""Parses a stored Slack message."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import replace

from connectors.slack.fields import Record, record, records, string
from connectors.slack.messages import forwards
from connectors.slack.messages.block_kit import as_mrkdwn, has_table
from connectors.slack.messages.mrkdwn import Mrkdwn, escape, unescape, without_channel_labels
from schema.documents import Block, Document, Hyperlink
from schema.errors import UnreadableError
from text.words import words

# Until 2018 Slack wrote these sentences itself, around the author's words.
_UPLOAD = re.compile(
    r"<@[^>]+> (?:uploaded|shared|mentioned) an? (?:file|image): <(?P<url>[^>|]*)\|?(?P<title>[^>]*)>"
    r"(?: and commented: ?(?P<comment>.*))?\s*",
    re.DOTALL,
)
_COMMENT = re.compile(
    r"<@[^>]+> commented on .{0,200}?file:? <(?P<url>[^>|]*)\|?(?P<title>[^>]*)>: ?(?P<comment>.*)", re.DOTALL
)
_SETTING = re.compile(r"(?:channel|group)_(topic|purpose)")
_ESCAPED_ENTITY = re.compile(r"&amp;(#?\w{2,8};)")
_PREVIEW_URLS = ("original_url", "from_url", "app_unfurl_url")


def parse(data: bytes) -> Document:
    """The author's words, then what was attached to them. The result may have no blocks."""
    try:
        content = record(json.loads(without_channel_labels(data.decode())))
    except (ValueError, RecursionError) as error:
        raise UnreadableError("the stored Slack message is not valid JSON") from error
    message = record(content.get("message"))
    copies = [attached for attached in records(message.get("attachments")) if forwards.is_copy(attached)]
    attachments = [attached for attached in records(message.get("attachments")) if attached not in copies]
    names = {key: string(name) for key, name in record(content.get("names")).items()}
    previews = [attached for attached in attachments if _is_preview(attached, message)]
    reader = Mrkdwn(names=names, titles=_titles(previews))

    text = string(message.get("text"))
    old_style = _UPLOAD.fullmatch(text) or _COMMENT.fullmatch(text)
    blocks = _body(message, old_style, reader)
    for attachment in attachments:
        if attachment in previews:
            blocks += _preview(attachment, reader, blocks)
        else:
            existing = {block.text for block in blocks}
            blocks += [block for block in _attachment(attachment, reader) if block.text not in existing]
    blocks += _forwarded(copies, blocks)
    blocks += _files(message, old_style)
    return Document(blocks=tuple(blocks))


def _body(message: Record, old_style: re.Match[str] | None, reader: Mrkdwn) -> list[Block]:
    text = string(message.get("text"))
    if setting := _SETTING.fullmatch(string(message.get("subtype"))):
        value = string(message.get(setting[1]), text.partition(": ")[2])
        if not reader.line(value, "paragraph").text:
            return []
        return [reader.line(f"Channel {setting[1]}: {value}", "paragraph")]
    if comment := string(record(message.get("comment")).get("comment")):
        return reader.blocks(comment)
    if old_style:
        return reader.blocks(old_style["comment"] or "")
    return _longer_version(text, message.get("blocks"), reader)


def _longer_version(text: str, layout: object, reader: Mrkdwn) -> list[Block]:
    """Whichever of `text` and the Block Kit layout says more. For apps, `text` is often only a summary."""
    laid_out = as_mrkdwn(layout)
    if laid_out in ("", text):
        return reader.blocks(text)
    if has_table(layout):
        return _with_summary(reader.blocks(text), reader.blocks(laid_out))
    return max(reader.blocks(text), reader.blocks(laid_out), key=_letter_count)


def _with_summary(summary: list[Block], laid_out: list[Block]) -> list[Block]:
    """Beside a table, `text` may be the same table flattened, or all that says what the table is about."""
    known = set(words(" ".join(block.text for block in laid_out)))
    return [*(block for block in summary if not known.issuperset(words(block.text))), *laid_out]


def _letter_count(blocks: list[Block]) -> int:
    return sum(sum(map(str.isalnum, block.text)) for block in blocks)


def _is_preview(attachment: Record, message: Record) -> bool:
    if any(map(attachment.get, _PREVIEW_URLS)):
        return True
    if has_table(attachment.get("blocks")):
        return False  # Slack attaches a table that somebody pastes
    # Otherwise only an app can write an attachment of its own.
    by_app = message.get("bot_id") or message.get("app_id") or message.get("subtype") == "bot_message"
    return not by_app and bool(message.get("user"))


def _plain(text: object) -> str:
    return " ".join(unescape(string(text)).split())


def _scraped(text: object) -> str:
    """Slack escapes the HTML entities that it finds on a page once more."""
    return _ESCAPED_ENTITY.sub(lambda entity: escape(html.unescape(f"&{entity[1]}")), string(text))


def _titles(previews: list[Record]) -> dict[str, str]:
    plain = Mrkdwn(names={}, titles={})
    return {
        url: plain.line(title, "preview").text
        for preview in previews
        if (title := _scraped(preview.get("title")))
        for key in (*_PREVIEW_URLS, "title_link")
        if (url := _plain(preview.get(key)))
    }


def _preview(attachment: Record, reader: Mrkdwn, earlier: list[Block]) -> list[Block]:
    labels = {block.text[link.start : link.end] for block in earlier for link in block.links}
    scraped = {key: _scraped(attachment.get(key)) for key in ("title", "text")}
    return [
        Block(kind="preview", text=" ".join(block.text.splitlines()), links=block.links)
        for block in _attachment({**attachment, **scraped, "fallback": ""}, reader)
        if block.text not in labels
    ]


def _attachment(attachment: Record, reader: Mrkdwn) -> list[Block]:
    blocks = reader.blocks(string(attachment.get("pretext")))
    title = reader.line(string(attachment.get("title")), "paragraph")
    if title.text:
        if (url := _plain(attachment.get("title_link"))) and not title.links:
            title = replace(title, links=(Hyperlink(start=0, end=len(title.text), url=url),))
        blocks.append(title)
    blocks += _longer_version(string(attachment.get("text")), attachment.get("blocks"), reader)
    for field in records(attachment.get("fields")):
        value = field.get("value")
        label = string(field.get("title")).rstrip(": ")
        if value := str(value) if isinstance(value, int | float) else string(value):
            blocks += reader.blocks(f"{label}: {value}" if label else value)
    return blocks or reader.blocks(string(attachment.get("fallback")))


def _forwarded(copies: list[Record], existing: list[Block]) -> list[Block]:
    """Shows that the author's words are about another message, and not about the one before theirs."""
    blocks, text = [], "Forwarded message"
    for url in dict.fromkeys(map(forwards.permalink, copies) if existing else ()):
        if not url or not any(link.url.startswith(url) for block in existing for link in block.links):
            links = (Hyperlink(start=0, end=len(text), url=url),) if url else ()
            blocks.append(Block(kind="preview", text=text, links=links))
    return blocks


def _files(message: Record, old_style: re.Match[str] | None) -> Iterator[Block]:
    files = records([message.get("file")]) or records(message.get("files"))
    if not files and old_style:
        files = [{"title": old_style["title"], "permalink": old_style["url"]}]
    for file in files:
        title, url = _plain(string(file.get("title"), file.get("name"))), string(file.get("permalink"))
        if title and file.get("mode") not in ("tombstone", "hidden_by_limit"):
            text = f"File: {title}"
            link = Hyperlink(start=len(text) - len(title), end=len(text), url=url)
            yield Block(kind="preview", text=text, links=(link,) if url else ())
