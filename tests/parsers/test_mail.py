from datetime import date
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.mail import eml_file
from schema.documents import Block, Document
from schema.errors import UnreadableError


def attached(name: str, content: bytes) -> Document:
    if name.endswith(".eml"):
        return eml_file.parse(content, attached)
    if name.endswith(".zip"):
        raise UnreadableError("its type is not supported")
    blocks = (Block(kind="heading", text="Part", level=1), Block(kind="paragraph", text=content.decode(), page=2))
    return Document(blocks=blocks, made_with=("tesseract",))


def message(subject: str, body: str, **options: str) -> EmailMessage:
    made = EmailMessage()
    made["From"], made["Bcc"], made["Subject"] = "Zoë <z@a.example>", "secret@a.example", subject
    made["Date"] = "Fri, 23 Dec 2022 23:08:48 -0600"
    made.set_content(body, **options)
    return made


def texts(data: bytes) -> list[str]:
    return [block.text for block in eml_file.parse(data, attached).blocks]


def test_attachments_are_read_under_headings_or_counted() -> None:
    made = message("Budget", "Plain")
    made.add_alternative("<p>Rich", subtype="html")
    for name in ("plän.pdf", "layoffs.zip", "other.zip"):
        made.add_attachment(b"Scanned", "application", "octet-stream", filename=name)
    made.add_attachment(b"Logo", "image", "png", cid="<logo>", disposition="inline")
    made.add_attachment(message("Earlier", "> Quoted"))
    document = eml_file.parse(made.as_bytes(), attached)
    envelope = "From: Zoë <z@a.example>; Date: 2022-12-23"
    assert [(block.level, block.text) for block in document.blocks] == [
        *[(0, envelope), (0, "Rich"), (1, "Attachment: plän.pdf"), (2, "Part"), (0, "Scanned")],
        *[(1, "Attachment: message.eml"), (2, "Earlier"), (0, envelope), (3, "Quoted mail"), (0, "Quoted")],
    ]
    assert (document.title, document.effective, document.made_with) == ("Budget", date(2022, 12, 23), ("tesseract",))
    assert document.omissions == ("2 attachments not read: its type is not supported",)


def test_an_empty_html_version_gives_way_to_the_plain_one() -> None:
    made = message("Budget", "Plain")
    made.add_alternative("<img src=x>", subtype="html")
    assert texts(made.as_bytes())[1:] == ["Plain"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_headers_that_break_the_rules(encoding: str) -> None:
    data = 'From: Zoë <@>, "\r\nDate: soon\r\n\r\nCafé'.encode(encoding)
    assert texts(data) == ['From: Zoë <@>, "', "Café"]


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("iso-8859-9", "iso-8859-9", "Eskişehir"),
        ("iso-8859-1", "cp1252", "It’s €50"),
        ("us-ascii", "utf-8", "Café"),
        ("unknown-8bit", "utf-8", "Café"),
    ],
)
def test_a_body_whose_declared_encoding_is_right_wrong_or_unknown(declared: str, encoding: str, text: str) -> None:
    data = f"From: a@a.example\nContent-Type: text/plain; charset={declared}\n\n{text}".encode(encoding)
    assert texts(data)[1:] == [text]


def test_flowed_text_is_joined_whatever_its_line_ends() -> None:
    data = b"From: a@a.example\r\nContent-Type: text/plain; charset=utf-8; format=flowed; delsp=yes\r\n\r\nBud \r\nget"
    assert texts(data)[1:] == ["Budget"]


def test_a_saved_page_is_no_message() -> None:
    page = EmailMessage()
    page["From"], page["Date"] = "<Saved by Blink>", "Fri, 23 Dec 2022 23:08:48 -0600"
    page.set_content("<h1>Leave</h1><p>25 days", subtype="html")
    page.add_related(b"x", "image", "png")
    assert eml_file.parse(page.as_bytes(), attached) == Document(
        title="Leave", blocks=(Block(kind="paragraph", text="25 days"),)
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Just words", "not a mail message"),
        (b"From: a@a.example\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted"),
        (b"From: a@a.example\n\n-----BEGIN PGP MESSAGE-----\nhQEM", "encrypted"),
    ],
)
def test_the_cause_is_named(data: bytes, cause: str) -> None:
    with pytest.raises(UnreadableError, match=cause):
        texts(data)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    words=st.lists(st.sampled_from(["leave", "休暇", "東京", "a=b", "x_y"]), min_size=1, max_size=30),
    charset=st.sampled_from(["utf-8", "iso-2022-jp", "shift_jis", "euc-jp"]),
    transfer=st.sampled_from(["base64", "quoted-printable", "8bit"]),
    subtype=st.sampled_from(["plain", "html"]),
)
def test_any_encoding_reads_the_same(words: list[str], charset: str, transfer: str, subtype: str) -> None:
    line = " ".join(words)
    document = eml_file.parse(message(line, line, charset=charset, cte=transfer, subtype=subtype).as_bytes(), attached)
    assert (document.title or "").replace(" ", "") == "".join(words)
    assert document.blocks[-1].text == line
