"""Reads .eml messages with their attachments, and web pages saved in the same format (.mht)."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from email import message_from_bytes, policy
from email.contentmanager import raw_data_manager
from email.errors import MessageError
from email.header import Header, decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from parsers.decoding import decode
from parsers.html import html_blocks, html_file
from parsers.left_out import LeftOut, with_left_out
from parsers.mail import bodies
from parsers.mail.bodies import BodyPart
from parsers.mail.message_builder import (
    ENCRYPTED_MESSAGE,
    ENCRYPTED_TYPES,
    AttachmentReader,
    MessageBuilder,
    attachment_name,
)
from schema.documents import Document
from schema.errors import UnreadableError

_BODY_TYPES = ("text/html", "text/plain")
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature")
# Before the first header: a byte order mark, empty lines, or the length that Apple Mail writes.
_PREAMBLE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*(?:\d+ *\r?\n)?")


def parse(data: bytes, read_attachment: AttachmentReader) -> Document:
    message = _message(data)
    if _is_saved_page(message):
        return _saved_page(message)
    if not any(name in message for name in ("From", "To", "Subject", "Date", "Content-Type")):
        raise UnreadableError("the file is not a mail message: it has no sender, subject or date")
    if message.get_content_type() in ENCRYPTED_TYPES:
        raise UnreadableError(ENCRYPTED_MESSAGE)

    sent = day(_header(message, "Date"))
    builder = MessageBuilder(
        subject=_header(message, "Subject"),
        people={name: _header(message, name) for name in ("From", "To", "Cc")},
        sent=sent,
    )
    left_out = LeftOut()
    for part in _parts(message):
        try:
            if _is_body(part):
                builder.add_parts(_body(part, sent, left_out))
            else:
                name, content = _attachment(part)
                builder.add_attachment(name, read_attachment(name, content))
        except UnreadableError as error:
            if part is message and _is_body(part):
                raise
            builder.skip_attachment(error)
    return with_left_out(builder.document(), left_out)


def saved_page(data: bytes) -> Document:
    """Reads a web page in this format, as Word files embed them."""
    return _saved_page(_message(data))


def day(date_header: str) -> date | None:
    """Returns the day in the sender's own time zone, or None if the header holds no date."""
    try:
        return parsedate_to_datetime(date_header).date()
    except (ValueError, OverflowError):
        return None


def _message(data: bytes) -> Message:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decode(data).encode()  # saved again by an editor, as UTF-16
    # Raw 8-bit text in a header declares no encoding, and one header alone is too short to detect it from.
    headers, *rest = re.split(rb"(\r?\n\r?\n)", _PREAMBLE.sub(b"", data), maxsplit=1)
    if not headers.isascii():
        with suppress(UnreadableError):
            headers = decode(headers, strict=False).encode()
    # The newer policies raise on malformed addresses, of which real mail is full.
    return message_from_bytes(b"".join([headers, *rest]), policy=policy.compat32)


def _is_saved_page(message: Message) -> bool:
    by_browser = "Snapshot-Content-Location" in message or _header(message, "From").strip('<"').startswith("Saved by")
    unsent = "From" not in message or any("Content-Location" in part for part in message.walk())
    web = message.get_content_type() in ("multipart/related", "text/html")
    return by_browser or (web and unsent and "To" not in message and "Received" not in message)


def _saved_page(message: Message) -> Document:
    pages = [html_file.from_text(_text(part)) for part in message.walk() if part.get_content_type() == "text/html"]
    if not pages:
        raise UnreadableError("the saved page holds no HTML")
    # The others are frames. They are the content only if the first has none, as when Excel saves its sheets.
    return replace(pages[0], blocks=pages[0].blocks or tuple(block for page in pages for block in page.blocks))


def _header(message: Message, name: str) -> str:
    return ", ".join(map(_decoded_header, message.get_all(name, [])))


def _decoded_header(value: str | Header) -> str:
    """The email library returns a `Header` for raw 8-bit text, which declares no encoding."""
    raw = value if isinstance(value, str) else ""
    if isinstance(value, Header):
        with suppress(UnreadableError, MessageError):
            raw = decode(b"".join(piece for piece, _ in decode_header(value)), strict=False)
    return " ".join(str(policy.default.header_factory("Subject", " ".join(raw.split()))).split())


def _parts(part: Message) -> Iterator[Message]:
    """Yields the bodies and attachments that are worth reading, with one version of each body."""
    kind = part.get_content_type()
    if part.get_content_maintype() != "multipart" or not part.is_multipart() or kind in ENCRYPTED_TYPES:
        # Pictures within the text are mostly logos under a signature.
        inline = kind.startswith("image/") and "Content-ID" in part and part.get_content_disposition() != "attachment"
        if not inline and not _SIGNATURE.fullmatch(kind):
            yield part
        return
    children = [list(_parts(child)) for child in part.get_payload() if isinstance(child, Message)]
    if kind == "multipart/alternative":
        # The richest version comes last. An invitation's calendar entry, or an empty version, is no body.
        readable = (parts for parts in reversed(children) if any(map(_is_body_with_text, parts)))
        children = [next(readable, children[-1] if children else [])]
    for parts in children:
        yield from parts


def _is_body(part: Message) -> bool:
    textual = part.get_content_type() in _BODY_TYPES
    return textual and part.get_content_disposition() != "attachment" and not part.get_filename()


def _is_body_with_text(part: Message) -> bool:
    try:
        return _is_body(part) and bool(_body(part, None, LeftOut()))
    except UnreadableError:
        return False


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text(part: Message) -> str:
    """The email library decodes a part that declares its true encoding. Any other part is read like a file."""
    if part.get_content_charset() == "iso-8859-1":
        # Mail programs use this name for Windows-1252, which only adds characters such as €.
        part.set_param("charset", "windows-1252")
    if part.get_content_charset():
        with suppress(LookupError, UnicodeError):
            return str(raw_data_manager.get_content(part, errors="strict"))
    content = _content(part)
    return html_file.decoded(content) if part.get_content_type() == "text/html" else decode(content, strict=False)


def _body(part: Message, sent: date | None, left_out: LeftOut) -> list[BodyPart]:
    if part.get_content_type() == "text/html":
        return bodies.html(_text(part), sent, lambda page: html_blocks.read(page, left_out))
    if str(part.get_param("format")).lower() == "flowed":
        return bodies.plain(_text(part), sent, soft_break="" if str(part.get_param("delsp")).lower() == "yes" else " ")
    return bodies.plain(_text(part), sent)


def _attachment(part: Message) -> tuple[str, bytes]:
    """Returns the attachment's file name and content."""
    kind = part.get_content_type()
    stated = _decoded_header(part.get_filename() or "")
    if kind in ENCRYPTED_TYPES:
        raise UnreadableError("it is encrypted")
    if part.get_content_maintype() == "multipart":
        raise UnreadableError("its parts cannot be told apart, because the message is damaged")
    if kind == "message/rfc822" and isinstance(inner := part.get_payload(0), Message):
        content = inner.as_bytes()
        if str(part.get("Content-Transfer-Encoding")).lower() == "base64":  # not allowed, but done
            with suppress(ValueError):
                content = base64.b64decode(content + b"==")
        return attachment_name(f"{stated.removesuffix('.eml') or 'message'}.eml", kind), content
    name = attachment_name(stated, kind)
    if kind.startswith("text/") and (part.get_content_charset() or "us-ascii") not in ("us-ascii", "utf-8"):
        # Only the message knows the encoding, so the file is passed on as UTF-8.
        with suppress(UnreadableError):
            return name, _text(part).encode("utf-8-sig", errors="replace")
    return name, _content(part)
