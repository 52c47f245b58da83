"""Mail messages with their attachments, and web pages saved in the same format."""

import base64
import mimetypes
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from email import message_from_bytes, policy
from email.errors import MessageError
from email.header import Header, decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from parsers.decoding import decode
from parsers.html import html_blocks, html_file
from parsers.text import plain_text
from schema.documents import Block, Document
from schema.errors import UnreadableError

_BODIES = ("text/html", "text/plain")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)
# Before the first header: a byte order mark, empty lines, or the length that Apple Mail writes.
_PREAMBLE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*(?:\d+ *\r?\n)?")


def parse(data: bytes, attached: Callable[[str, bytes], Document]) -> Document:
    """`attached` reads an attachment from its name and content, or raises UnreadableError."""
    message = _message(data)
    if _is_page(message):
        return _page(message)
    if not any(name in message for name in ("From", "To", "Subject", "Date", "Content-Type")):
        raise UnreadableError("the file is not a mail message: it has no sender, subject or date")
    if message.get_content_type() in _ENCRYPTED:
        raise UnreadableError("the message is encrypted or sealed by its signature; save a decrypted copy")

    sent = _sent(message)
    # Not Bcc, which the message's other readers were never meant to see.
    fields = {name: _header(message, name) for name in ("From", "To", "Cc")} | {"Date": str(sent or "")}
    envelope = "; ".join(f"{name}: {value}" for name, value in fields.items() if value)
    body = [Block(kind="paragraph", text=envelope)] if envelope else []
    attachments: list[Block] = []
    made_with: set[str] = set()
    has_hidden = False
    omissions: Counter[str] = Counter()
    for part in _parts(message):
        try:
            if _is_body(part):
                body += _body(part)
                continue
            name, content = _attachment(part)
            document = attached(name, content)
        except UnreadableError as error:
            if part is message and _is_body(part):
                raise
            omissions[f"not read: {error}"] += 1
            continue
        attachments += _section(name, document)
        made_with.update(document.made_with)
        has_hidden |= document.has_hidden
        omissions.update(f"read in part: {cause}" for cause in document.omissions)
    return Document(
        blocks=(*body, *attachments),
        title=_header(message, "Subject") or None,
        effective=sent,
        made_with=tuple(sorted(made_with)),
        has_hidden=has_hidden,
        omissions=tuple(f"{count} attachment{'s' * (count > 1)} {cause}" for cause, count in omissions.items()),
    )


def saved_page(data: bytes) -> Document:
    return _page(_message(data))


def _message(data: bytes) -> Message:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decode(data).encode()  # saved again by an editor, as UTF-16
    # The newer policies raise on malformed addresses, of which real mail is full.
    return message_from_bytes(_PREAMBLE.sub(b"", data), policy=policy.compat32)


def _is_page(message: Message) -> bool:
    by_browser = "Snapshot-Content-Location" in message or _header(message, "From").strip('<"').startswith("Saved by")
    unsent = "From" not in message or any("Content-Location" in part for part in message.walk())
    web = message.get_content_type() in ("multipart/related", "text/html")
    return by_browser or (web and unsent and "To" not in message and "Received" not in message)


def _page(message: Message) -> Document:
    pages = [html_file.from_text(_text(part)) for part in message.walk() if part.get_content_type() == "text/html"]
    if not pages:
        raise UnreadableError("the saved page holds no HTML")
    # The others are frames. They are the content only if the first has none, as when Excel saves its sheets.
    return replace(pages[0], blocks=pages[0].blocks or tuple(block for page in pages for block in page.blocks))


def _header(message: Message, name: str) -> str:
    return ", ".join(map(_words, message.get_all(name, [])))


def _words(value: str | Header) -> str:
    """A header with its encoded words and stray 8-bit text decoded."""
    raw = value if isinstance(value, str) else ""
    if isinstance(value, Header):
        with suppress(UnreadableError, MessageError):
            raw = decode(b"".join(piece for piece, _ in decode_header(value)))
    return " ".join(str(policy.default.header_factory("Subject", " ".join(raw.split()))).split())


def _sent(message: Message) -> date | None:
    try:
        return parsedate_to_datetime(_header(message, "Date")).date()  # the sender's own day
    except (ValueError, OverflowError):
        return None


def _parts(part: Message) -> Iterator[Message]:
    kind = part.get_content_type()
    if part.get_content_maintype() != "multipart" or not part.is_multipart() or kind in _ENCRYPTED:
        # Pictures within the text are mostly logos under a signature.
        inset = kind.startswith("image/") and "Content-ID" in part and part.get_content_disposition() != "attachment"
        if not inset and not _SIGNATURE.fullmatch(kind):
            yield part
        return
    choices = [list(_parts(child)) for child in part.get_payload() if isinstance(child, Message)]
    if kind == "multipart/alternative":
        # The richest version comes last. An invitation's calendar entry, or an empty version, is no body.
        readable = (parts for parts in reversed(choices) if any(_is_body(each) and _has_text(each) for each in parts))
        choices = [next(readable, choices[-1] if choices else [])]
    for parts in choices:
        yield from parts


def _is_body(part: Message) -> bool:
    textual = part.get_content_type() in _BODIES
    return textual and part.get_content_disposition() != "attachment" and not part.get_filename()


def _has_text(part: Message) -> bool:
    try:
        return bool(_body(part))
    except UnreadableError:
        return False


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text(part: Message) -> str:
    charset = part.get_content_charset()
    return html_file.decoded(_content(part)) if not charset else decode(_content(part), declared=charset)


def _body(part: Message) -> list[Block]:
    content = _text(part)
    if part.get_content_type() == "text/html":
        return html_blocks.read(html_blocks.tree(content))
    if content.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise UnreadableError("the message is encrypted; save a decrypted copy")
    content = _QUOTE_MARKS.sub("", content)
    if str(part.get_param("format")).lower() == "flowed":
        content = re.sub(
            r"(?<!^--) \n", "" if str(part.get_param("delsp")).lower() == "yes" else " ", content, flags=re.M
        )
    return plain_text.blocks(content)


def _attachment(part: Message) -> tuple[str, bytes]:
    kind = part.get_content_type()
    name = _words(part.get_filename() or "").replace("\\", "/").rpartition("/")[2]
    if kind in _ENCRYPTED:
        raise UnreadableError("it is encrypted")
    if part.get_content_maintype() == "multipart":
        raise UnreadableError("its parts cannot be told apart, because the message is damaged")
    if kind == "message/rfc822" and isinstance(inner := part.get_payload(0), Message):
        content = inner.as_bytes()
        if str(part.get("Content-Transfer-Encoding")).lower() == "base64":  # not allowed, but done
            with suppress(ValueError):
                content = base64.b64decode(content + b"==")
        return f"{name.removesuffix('.eml') or 'message'}.eml", content
    if "." not in name:
        name = (name or "unnamed") + (mimetypes.guess_extension(kind) or "")
    if kind.startswith("text/") and (part.get_content_charset() or "us-ascii") not in ("us-ascii", "utf-8"):
        # Only the message knows the encoding.
        with suppress(UnreadableError):
            return name, _text(part).encode("utf-8-sig", errors="replace")
    return name, _content(part)


def _section(name: str, document: Document) -> Iterator[Block]:
    yield Block(kind="heading", text=f"Attachment: {name}", level=1)
    if document.title:
        yield Block(kind="heading", text=document.title, level=2)
    for block in document.blocks:
        yield replace(block, level=block.level + 1 + bool(document.title)) if block.kind == "heading" else block
