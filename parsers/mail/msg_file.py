"""Reads Outlook's .msg files, with their attachments.

The file is opened with oxmsg, the library under `unstructured`'s `partition_msg`. That function is not called, because
it lists Bcc recipients with the others and reads attachments without our limits and our checks for hidden content.
"""

import io
from dataclasses import replace
from datetime import date

import compressed_rtf
import olefile
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain import constants as tags
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from parsers import limits
from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.html import html_file
from parsers.left_out import LeftOut, with_left_out
from parsers.mail import bodies, eml_file
from parsers.mail.bodies import BodyPart
from parsers.mail.message_builder import (
    ENCRYPTED_MESSAGE,
    ENCRYPTED_TYPES,
    AttachmentReader,
    MessageBuilder,
    attachment_name,
)
from parsers.office.rtf import rtf_file
from parsers.other_formats import elements, unstructured_setup
from schema.documents import Document
from schema.errors import UnreadableError

_RECIPIENT_TYPES = {"To": 1, "Cc": 2}
_EMBEDDED_MESSAGE, _PROPERTIES = "__substg1.0_3701000D", "__properties_version1.0"


def parse(data: bytes, read_attachment: AttachmentReader) -> Document:
    unstructured_setup.load()
    if not olefile.isOleFile(data=data):
        raise UnreadableError("the file is damaged or is not an Outlook message; save it again from Outlook")
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        return _read(Storage.from_ole(container), read_attachment, depth=0)


def _read(storage: Storage, read_attachment: AttachmentReader, depth: int) -> Document:
    message = Message(storage)
    attachments = [(Attachment(folder), folder) for folder in storage.iter_attachment_storages()]
    if message.message_class.lower().startswith("ipm.note.smime") and any(
        attachment.mime_type in ENCRYPTED_TYPES for attachment, _ in attachments
    ):
        raise UnreadableError(ENCRYPTED_MESSAGE)

    subject = " ".join(message.subject.replace("\0", "").split())
    builder = MessageBuilder(subject=subject, people=_people(message), sent=_sent(message))
    html = _html(message)
    parts, body = _body(message, html)
    for attachment, folder in attachments:
        try:
            if attachment.mime_type == "multipart/signed":
                # Outlook keeps a signed message whole, as MIME, in one attachment.
                parts, body = [], eml_file.parse(attachment.file_bytes or b"", read_attachment)
            elif embedded := next((inner for inner in folder.storages if inner.name == _EMBEDDED_MESSAGE), None):
                builder.add_attachment("message.msg", _embedded(embedded, read_attachment, depth + 1))
            elif not _is_inline_picture(attachment, html):
                stated = _text(attachment.properties, tags.PID_ATTACH_LONG_FILENAME, tags.PID_ATTACH_FILENAME)
                name = attachment_name(stated, _text(attachment.properties, tags.PID_ATTACH_MIME_TAG))
                if attachment.file_bytes is None:
                    raise UnreadableError("it is only a link to a file")
                builder.add_attachment(name, read_attachment(name, attachment.file_bytes))
        except UnreadableError as error:
            builder.skip_attachment(error)
    builder.add_parts(parts)
    builder.add_body(body)
    return builder.document()


def _embedded(storage: Storage, read_attachment: AttachmentReader, depth: int) -> Document:
    """Reads a message that is attached to another one."""
    if depth > limits.NESTING:
        raise UnreadableError(f"attachments are nested more than {limits.NESTING} deep")
    if not any(stream.name == _PROPERTIES for stream in storage.streams):
        raise UnreadableError("it is an embedded object, which is not supported")
    # Its list of properties has a header that is 8 bytes shorter than the one that oxmsg expects.
    streams = tuple(
        replace(stream, bytes_=stream.bytes_[:24] + bytes(8) + stream.bytes_[24:])
        if stream.name == _PROPERTIES
        else stream
        for stream in storage.streams
    )
    return _read(replace(storage, streams=streams), read_attachment, depth)


def _html(message: Message) -> str:
    try:
        return message.html_body or ""
    except (LookupError, UnicodeError):  # the declared code page is wrong, or oxmsg misnames it
        return html_file.decoded(message.properties.binary_prop_value(tags.PID_HTML) or b"")


def _body(message: Message, html: str) -> tuple[list[BodyPart], Document]:
    """Returns the body's parts, and a document with only the notes on them.

    Outlook stores up to three versions of the body. The first one with any text is read.
    """
    hidden, sent, empty = HiddenContent(), _sent(message), Document(blocks=())
    left_out = LeftOut()
    if parts := bodies.html(html, sent, lambda page: elements.read(str(page), hidden, left_out)):
        return parts, with_left_out(with_hidden_notes(empty, hidden.notes("in tables")), left_out)
    if parts := bodies.plain(message.body or "", sent):
        return parts, empty
    if rtf := message.properties.binary_prop_value(tags.PID_RTF_COMPRESSED):
        document = rtf_file.parse(compressed_rtf.decompress(rtf))
        return bodies.of_blocks(document.blocks, sent), replace(document, blocks=())
    return [], empty


def _people(message: Message) -> dict[str, str]:
    properties = message.properties
    sender = _person(
        _text(properties, tags.PID_SENDER_NAME, tags.PID_SENT_REPRESENTING_NAME),
        _text(properties, tags.PID_SENDER_SMTP_ADDRESS, tags.PID_SENDER_EMAIL_ADDRESS),
    )
    return {"From": sender} | {
        header: ", ".join(
            _person(recipient.name, recipient.email_address)
            for recipient in message.recipients
            if recipient.properties.int_prop_value(tags.PID_RECIPIENT_TYPE) == recipient_type
        )
        for header, recipient_type in _RECIPIENT_TYPES.items()
    }


def _person(name: str, address: str) -> str:
    # Within Exchange, an address may be a directory path such as /O=EXCHANGELABS/OU=..., which helps no reader.
    address = address if "@" in address else ""
    return f"{name} <{address}>" if name and address and name != address else name or address


def _sent(message: Message) -> date | None:
    """The sender's own day if the message came with a Date header. Outlook itself stores only the time in UTC."""
    headers = {name.lower(): value for name, value in message.message_headers.items()}
    return eml_file.day(headers.get("date", "")) or (message.sent_date.date() if message.sent_date else None)


def _is_inline_picture(attachment: Attachment, html: str) -> bool:
    """Pictures within the text are mostly logos under a signature."""
    content_id = _text(attachment.properties, tags.PID_ATTACH_CONTENT_ID)
    is_shown = bool(content_id) and f"cid:{content_id}" in html
    is_unlisted = bool(attachment.properties.int_prop_value(tags.PID_ATTACHMENT_HIDDEN))
    return (attachment.mime_type or "").startswith("image/") and (is_shown or is_unlisted)


def _text(properties: Properties, *property_ids: int) -> str:
    """Returns the first of these properties that has a value."""
    values = ((properties.str_prop_value(property_id) or "").strip("\0 ") for property_id in property_ids)
    return next(filter(None, values), "")
