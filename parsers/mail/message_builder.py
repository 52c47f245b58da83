"""Puts a mail message together as one document: its envelope, its body, then its attachments."""

import mimetypes
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date

from parsers.text import plain_text
from schema.documents import Block, Document
from schema.errors import UnreadableError

# Reads an attachment from its name and content, or raises UnreadableError.
AttachmentReader = Callable[[str, bytes], Document]

ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
ENCRYPTED_MESSAGE = "the message is encrypted or sealed by its signature; save a decrypted copy"
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)
_SOFT_BREAK = re.compile(r"(?<!^--) \n", re.MULTILINE)


class MessageBuilder:
    def __init__(self, *, subject: str, people: Mapping[str, str], sent: date | None) -> None:
        """`people` holds the From, To and Cc headers."""
        self._subject, self._sent = subject, sent
        # Not Bcc, which the message's other readers were never meant to see.
        fields = {name: people.get(name) for name in ("From", "To", "Cc")} | {"Date": str(sent or "")}
        envelope = "; ".join(f"{name}: {value}" for name, value in fields.items() if value)
        self._body = [Block(kind="paragraph", text=envelope)] if envelope else []
        self._attachments: list[Block] = []
        self._made_with: set[str] = set()
        self._has_hidden = False
        self._body_omissions: list[str] = []
        self._attachment_causes: Counter[str] = Counter()

    def add_body(self, body: Document) -> None:
        self._body += body.blocks
        self._made_with.update(body.made_with)
        self._has_hidden |= body.has_hidden
        self._body_omissions += body.omissions

    def add_attachment(self, name: str, document: Document) -> None:
        """Adds the attachment's text under a heading with its name."""
        self._attachments.append(Block(kind="heading", text=f"Attachment: {name}", level=1))
        if document.title:
            self._attachments.append(Block(kind="heading", text=document.title, level=2))
        shift = 2 if document.title else 1
        for block in document.blocks:
            self._attachments.append(replace(block, level=block.level + shift) if block.kind == "heading" else block)
        self._made_with.update(document.made_with)
        self._has_hidden |= document.has_hidden
        self._attachment_causes.update(f"read in part: {cause}" for cause in document.omissions)

    def skip_attachment(self, error: UnreadableError) -> None:
        self._attachment_causes[f"not read: {error}"] += 1

    def document(self) -> Document:
        attachment_omissions = (
            f"{count} {'attachments' if count > 1 else 'attachment'} {cause}"
            for cause, count in self._attachment_causes.items()
        )
        return Document(
            blocks=(*self._body, *self._attachments),
            title=self._subject or None,
            effective=self._sent,
            made_with=tuple(sorted(self._made_with)),
            has_hidden=self._has_hidden,
            omissions=(*self._body_omissions, *attachment_omissions),
        )


def plain_body(text: str, *, soft_break: str | None = None) -> list[Block]:
    """Reads a body in plain text. If it is format=flowed, `soft_break` replaces the line breaks within paragraphs."""
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise UnreadableError("the message is encrypted; save a decrypted copy")
    text = _QUOTE_MARKS.sub("", re.sub(r"\r\n?", "\n", text))
    return plain_text.blocks(text if soft_break is None else _SOFT_BREAK.sub(soft_break, text))


def attachment_name(stated: str, media_type: str) -> str:
    """Returns the name without its folders, and with an extension if the media type has one."""
    name = stated.replace("\\", "/").rpartition("/")[2]
    return name if "." in name else (name or "unnamed") + (mimetypes.guess_extension(media_type) or "")
