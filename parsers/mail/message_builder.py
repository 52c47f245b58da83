"""Puts a mail message together as one document: its envelope, its body, then its attachments."""

import mimetypes
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date

from parsers.mail import quote_headers
from parsers.mail.bodies import BodyPart
from parsers.mail.quoted_mail import OlderMail
from schema.documents import Block, Document, Mail
from schema.errors import UnreadableError

# Reads an attachment from its name and content, or raises UnreadableError.
AttachmentReader = Callable[[str, bytes], Document]

ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
ENCRYPTED_MESSAGE = "the message is encrypted or sealed by its signature; save a decrypted copy"


class MessageBuilder:
    def __init__(self, *, subject: str, people: Mapping[str, str], sent: date | None) -> None:
        """`people` holds the From, To and Cc headers."""
        self._subject, self._sent = subject, sent
        # Not Bcc, which the message's other readers were never meant to see.
        fields = {name: people.get(name) for name in ("From", "To", "Cc")} | {"Date": str(sent or "")}
        envelope = "; ".join(f"{name}: {value}" for name, value in fields.items() if value)
        self._own = Mail(author=quote_headers.name_of(people.get("From", "")), sent=sent)
        self._body = [Block(kind="paragraph", text=envelope, mail=self._own)] if envelope else []
        self._headings: dict[OlderMail, str] = {}
        self._heading_counts: Counter[str] = Counter()
        self._last: OlderMail | None = None
        self._attachments: list[Block] = []
        self._made_with: set[str] = set()
        self._has_hidden = False
        self._body_omissions: list[str] = []
        self._attachment_causes: Counter[str] = Counter()

    def add_parts(self, parts: Iterable[BodyPart]) -> None:
        """Each quoted message goes under a heading of its own, and so does each reply that follows one."""
        for older, blocks in parts:
            mail = Mail(author=older.author, sent=older.sent, quoted=True) if older else self._own
            if older is not self._last:
                heading = self._heading(older) if older else _described("Reply", mail)
                self._body.append(Block(kind="heading", text=heading, level=1, mail=mail))
                self._last = older
            shift = bool(self._headings)
            self._body += (replace(b, mail=mail, level=b.level + (shift and b.kind == "heading")) for b in blocks)

    def _heading(self, older: OlderMail) -> str:
        """No two messages get the same one."""
        if older not in self._headings:
            text = _described("Quoted mail", older)
            self._heading_counts[text] += 1
            self._headings[older] = f"{text} ({count})" if (count := self._heading_counts[text]) > 1 else text
        return self._headings[older]

    def add_body(self, body: Document) -> None:
        """Adds a body that was read as a whole document, or only the notes on one."""
        self._body += body.blocks
        self._made_with.update(body.made_with)
        self._has_hidden |= body.has_hidden
        self._body_omissions += body.omissions

    def add_attachment(self, name: str, document: Document) -> None:
        """Adds the attachment's text under a heading with its name."""
        attached = Mail(sent=self._sent)  # its sender need not have written it
        self._attachments.append(Block(kind="heading", text=f"Attachment: {name}", level=1, mail=attached))
        if document.title:
            self._attachments.append(Block(kind="heading", text=document.title, level=2, mail=attached))
        shift = 2 if document.title else 1
        for block in document.blocks:
            mail = replace(block.mail, quoted=True) if block.mail else attached
            self._attachments.append(replace(block, mail=mail, level=block.level + shift * (block.kind == "heading")))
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


def _described(noun: str, mail: Mail | OlderMail) -> str:
    return noun + (f" from {mail.author}" if mail.author else "") + (f", {mail.sent}" if mail.sent else "")


def attachment_name(stated: str, media_type: str) -> str:
    """Returns the name without its folders, and with an extension if the media type has one."""
    name = stated.replace("\\", "/").rpartition("/")[2]
    return name if "." in name else (name or "unnamed") + (mimetypes.guess_extension(media_type) or "")
