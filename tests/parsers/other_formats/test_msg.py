import sys
from datetime import UTC, date, datetime
from email.message import EmailMessage

import compressed_rtf
import pytest
from oxmsg.domain import constants as tags

from compiler.parse.file_reader import FileReader
from parsers import formats, limits, media_types
from schema.documents import Mail
from schema.errors import UnreadableError
from schema.settings import Settings
from tests.fakes import outlook

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 14), reason="unstructured has no release for this Python")

HEADERS = {
    tags.PID_SUBJECT: "Ferry budget",
    tags.PID_SENDER_NAME: "Zoë Marsh",
    tags.PID_SENDER_EMAIL_ADDRESS: "zoe@a.example",
    tags.PID_CLIENT_SUBMIT_TIME: datetime(2026, 3, 3, 2, tzinfo=UTC),
}
ENVELOPE = "From: Zoë Marsh <zoe@a.example>; Date: 2026-03-03"


def message(body, recipients=(), attachments=()):
    properties = {tags.PID_BODY: body} if isinstance(body, str) else body
    return outlook.message(HEADERS | properties, recipients, attachments)


def recipient(kind, name, address):
    return outlook.folder({tags.PID_RECIPIENT_TYPE: kind, tags.PID_DISPLAY_NAME: name, tags.PID_EMAIL_ADDRESS: address})


def attachment(name, content, more=None):
    return outlook.folder({tags.PID_ATTACH_LONG_FILENAME: name, tags.PID_ATTACH_DATA_BINARY: content} | (more or {}))


def read(made):
    return formats.parse(media_types.OUTLOOK, outlook.saved(made))


def texts(document):
    return [block.text for block in document.blocks]


def test_a_message_is_read_in_the_sandbox_without_its_blind_copies_and_hidden_text():
    html = "<p style='display:none'>zq</p><h2>Fares</h2><p>The cap is <s>zq</s>€55.</p><ol><li>Book early</ol>"
    body = {tags.PID_BODY: "zq", tags.PID_HTML: html.encode("cp1252"), tags.PID_INTERNET_CODEPAGE: 1252}
    people = [recipient(1, "Ada", "ada@a.example"), recipient(2, "Bo", "/O=EXCHANGE/CN=BO"), recipient(3, "zq", "zq@a")]
    data = outlook.saved(message(body, people))
    document, _ = FileReader(settings=Settings()).read(media_types.media_type("Budget.MSG", data), data)
    assert (document.title, document.effective) == ("Ferry budget", date(2026, 3, 3))
    assert [(block.kind, block.text) for block in document.blocks] == [
        ("paragraph", "From: Zoë Marsh <zoe@a.example>; To: Ada <ada@a.example>; Cc: Bo; Date: 2026-03-03"),
        *[("heading", "Fares"), ("paragraph", "The cap is €55."), ("item", "Book early")],
    ]


@pytest.mark.parametrize(
    "body",
    [
        {tags.PID_BODY: "The cap is 55.\r\n\0"},
        {tags.PID_BODY: "The cap is 55.", tags.PID_HTML: b"<img src=x>"},
        {tags.PID_RTF_COMPRESSED: compressed_rtf.compress(rb"{\rtf1 The cap is 55.{\deleted zq}\par}")},
        {tags.PID_HTML: "<p>The cap is 55.<!--é-->".encode(), tags.PID_INTERNET_CODEPAGE: 20127},
        {tags.PID_HTML: b"<p>The cap is 55.", tags.PID_INTERNET_CODEPAGE: 874},
    ],
)
def test_each_kind_of_body(body):
    assert texts(read(message(body))) == [ENVELOPE, "The cap is 55."]


def test_the_date_is_the_senders_own_day():
    headers = {tags.PID_TRANSPORT_MESSAGE_HEADERS: "DATE: Mon, 2 Mar 2026 20:00:00 -0600\r\n"}
    assert read(message(headers)).effective == date(2026, 3, 2)


def test_attachments_are_read_under_headings_or_counted():
    picture = {tags.PID_ATTACH_MIME_TAG: "image/png", tags.PID_ATTACH_CONTENT_ID: "logo"}
    sheet = b"<table><tr><th>Port<th>Fare<tr><td>Oslo<td>9<tr hidden><td>zq<td>1</table>"
    attachments = [
        attachment("C:\\mail\\fares.html", sheet),
        attachment("logo.png", b"x", picture),
        attachment("tool.exe", b"MZ"),
        outlook.folder({tags.PID_ATTACH_LONG_FILENAME: "linked.docx"}),
        outlook.attached_message(message({tags.PID_SUBJECT: "Earlier", tags.PID_BODY: "It was 40."})),
    ]
    document = read(message({tags.PID_HTML: b"<p>See these.<img src='cid:logo'>"}, attachments=attachments))
    assert texts(document) == [
        *[ENVELOPE, "See these.", "Attachment: fares.html", "Port: Oslo; Fare: 9"],
        *["Attachment: message.msg", "Earlier", ENVELOPE, "It was 40."],
    ]
    assert document.has_hidden and document.omissions == (
        "1 attachment read in part: hidden rows in tables: 1",
        "1 attachment not read: its type is not supported",
        "1 attachment not read: it is only a link to a file",
    )


def test_messages_within_messages_are_read_only_so_deep():
    made = message("zq")
    for _ in range(limits.NESTING + 1):
        made = message("See below.", attachments=[outlook.attached_message(made)])
    document = read(made)
    assert "zq" not in texts(document) and "nested more than" in document.omissions[0]


def test_a_msg_file_attached_to_an_eml_file():
    mail = EmailMessage()
    mail["Subject"] = "Forwarded"
    mail.add_attachment(outlook.saved(message("The cap is 55.")), "application", "vnd.ms-outlook", filename="a.msg")
    assert texts(formats.parse(media_types.MAIL, mail.as_bytes()))[-1] == "The cap is 55."


def test_a_signed_message_is_read_and_an_encrypted_one_is_refused():
    signed = (
        b'Content-Type: multipart/signed; boundary="b"\r\n\r\n--b\r\n\r\nThe cap is 55.\r\n'
        b"--b\r\nContent-Type: application/pkcs7-signature\r\n\r\nMIAG\r\n--b--\r\n"
    )

    def smime(media_type):
        wrapped = attachment("smime.p7m", signed, {tags.PID_ATTACH_MIME_TAG: media_type})
        return message({tags.PID_MESSAGE_CLASS: "IPM.Note.SMIME"}, attachments=[wrapped])

    assert texts(read(smime("multipart/signed"))) == [ENVELOPE, "The cap is 55."]
    with pytest.raises(UnreadableError, match="encrypted"):
        read(smime("application/pkcs7-mime"))


def test_another_file_with_this_extension_is_named():
    with pytest.raises(UnreadableError, match="not an Outlook message"):
        formats.parse(media_types.OUTLOOK, b"uint8 speed")


QUOTED = [
    "Porto.",
    "",
    "Von: Bo Lind",
    "Gesendet: Freitag, 27. Februar 2026 16:10",
    "An: Zoë",
    "Betreff: Ferry",
    "",
    "Lyon?",
]


@pytest.mark.parametrize(
    "body",
    [
        "\r\n".join(QUOTED),
        {tags.PID_HTML: "<br>".join(QUOTED).encode("ascii", "xmlcharrefreplace")},
        {
            tags.PID_RTF_COMPRESSED: compressed_rtf.compress(
                (r"{\rtf1\ansi " + r"\line ".join(QUOTED).replace(r"\line \line", r"\par") + "}").encode("cp1252")
            )
        },
    ],
    ids=["plain", "html", "rtf"],
)
def test_quoted_mail_keeps_its_author_and_date(body):
    mails = {block.text: block.mail for block in read(message(body)).blocks}
    assert mails["Porto."] == Mail(author="Zoë Marsh", sent=date(2026, 3, 3))
    assert mails["Lyon?"] == Mail(author="Bo Lind", sent=date(2026, 2, 27), quoted=True)
