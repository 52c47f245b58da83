"""Quoted and forwarded mail keeps its own author and date."""

from datetime import date
from email.message import EmailMessage

import pytest

from parsers import formats, media_types
from schema.documents import Mail
from tests.support.installation import write

TOM = Mail(author="Tom Reske", sent=date(2026, 3, 10))
MARA = Mail(author="Mara Oduya", sent=date(2026, 3, 2), quoted=True)
BO = Mail(author="Bo Lind", sent=date(2026, 2, 27), quoted=True)
ON_MARA = "On Mon, 2 Mar 2026 at 10:00, Mara Oduya <mara@a.example> wrote:"
ON_BO = "On Feb 27, 2026, at 4:10 PM, Bo Lind <bo@a.example> wrote:"
FROM_MARA = "From: Mara Oduya <mara@a.example>\nSent: Monday, March 2, 2026 10:00 AM\nTo: Tom Reske\nSubject: Kickoff"
FROM_BO = "From: Bo Lind\nSent: 27 February 2026 16:10\nTo: Mara Oduya\nSubject: Kickoff"


def message(body, subtype="plain", sender="Tom Reske <tom@a.example>", sent="Tue, 10 Mar 2026 09:00:00 +0000"):
    made = EmailMessage()
    made["From"], made["To"], made["Subject"], made["Date"] = sender, "all@a.example", "Re: Kickoff", sent
    made.set_content(body, subtype=subtype)
    return made


def writers(document, *words):
    """The message of the block that holds each word."""
    return [next(block.mail for block in document.blocks if word in block.text) for word in words]


def read(body, subtype="plain"):
    return formats.parse(media_types.MAIL, message(body, subtype).as_bytes())


def as_html(text):
    return text.replace("<", "&lt;").replace(">", "&gt;").replace("\n", "<br>\n")


@pytest.mark.parametrize(
    "line",
    [
        ON_MARA,
        "On Mon, Mar 2, 2026 at 10:00\u202fAM Mara Oduya <\nmara@a.example> wrote:",
        "On Mon, Mar 2, 2026 at 10:00 AM Mara Oduya <mara@a.example>\nwrote:",
        "On 3/2/26 10:00 AM, Mara Oduya wrote:",
        "On 02/03/2026 10:00, Mara Oduya wrote:",
        "On Mon, Mar 02, 2026 at 10:00:12AM +0100, Mara Oduya wrote:",
        "On Monday, March 2nd, 2026 at 10:00 AM CET, Mara Oduya <mara@a.example> wrote:",
        "Mara Oduya wrote on 02.03.26 10:00:",
        "2026-03-02 10:00 GMT+01:00 Mara Oduya <mara@a.example>:",
        "Am Mo., 2. März 2026 um 10:00 Uhr schrieb Mara Oduya <mara@a.example>:",
        "Am 02.03.26 um 10:00 schrieb Mara Oduya:",
        "Le lun. 2 mars 2026 à 10:00, Mara Oduya <mara@a.example> a écrit\xa0:",
        "El lun, 2 mar 2026 a las 10:00, Mara Oduya (<mara@a.example>) escribió:",
        "Em seg., 2 de mar. de 2026 às 10:00, Mara Oduya <mara@a.example> escreveu:",
        "Il giorno lun 2 mar 2026 alle ore 10:00 Mara Oduya <mara@a.example> ha scritto:",
        "Op 2 mrt 2026 om 10:00 heeft Mara Oduya <mara@a.example> het volgende geschreven:",
        "Den mån 2 mars 2026 kl 10:00 skrev Mara Oduya <mara@a.example>:",
        "Mara Oduya kirjoitti 2.3.2026 klo 10.00:",
        "W dniu 2.03.2026 o 10:00, Mara Oduya pisze:",
        "пн, 2 мар. 2026 г. в 10:00, Mara Oduya <mara@a.example>:",
        "Mara Oduya <mara@a.example>, 2 Mar 2026 Pzt, 10:00 tarihinde şunu yazdı:",
        "2026年3月2日(月) 10:00 Mara Oduya <mara@a.example>:",
        "Mara Oduya <mara@a.example> 于2026年3月2日周一 10:00写道：",
        "2026년 3월 2일 (월) 오전 10:00, Mara Oduya <mara@a.example>님이 작성:",
    ],
)
def test_a_reply_in_any_language(line):
    document = read(f"We have moved the kickoff to Porto, as the hotel fell through\n{line}\n> Valencia.\n\nCheers")
    assert writers(document, "Porto", "Valencia", "Cheers") == [TOM, MARA, TOM]


@pytest.mark.parametrize("subtype", ["plain", "html"])
@pytest.mark.parametrize(
    "header",
    [
        f"-----Original Message-----\n{FROM_MARA}",
        f"________________________________\n{FROM_MARA}",
        "*From:* Mara Oduya [mailto:mara@a.example]\n*Sent:* 2 March 2026 10:00\n*To:* Tom;\nInes\n*Subject:* Kickoff",
        "---------- Forwarded message ---------\nFrom: Mara Oduya <mara@a.example>\nDate: Mon, Mar 2, 2026 at 10:00 AM",
        "-------- Forwarded Message --------\nSubject: \tKickoff\nDate: \tMon, 2 Mar 2026 10:00:00\nFrom: \tMara Oduya",
        "Von: Mara Oduya\nGesendet: Montag, 2. März 2026 10:00\nAn: Tom Reske\nBetreff: Kickoff",
        "De\xa0: Mara Oduya\nEnvoyé\xa0: lundi 2 mars 2026 10:00\nÀ\xa0: Tom Reske\nObjet\xa0: Kickoff",
        "差出人: Mara Oduya <mara@a.example>\n送信日時: 2026年3月2日 10:00\n宛先: Tom Reske\n件名: Kickoff",
    ],
)
def test_a_chain_of_headers(header, subtype):
    body = f"Porto.\n\n{header}\n\nValencia.\n\n{FROM_BO}\n\nLyon?"
    document = read(as_html(body) if subtype == "html" else body, subtype)
    assert writers(document, "Porto", "Valencia", "Lyon") == [TOM, MARA, BO]


@pytest.mark.parametrize(
    "body",
    [
        f"{ON_MARA}\n> Valencia.\n>\n> {ON_BO}\n>> Lyon?\n\nPorto.\n\n> By train.\n",
        f"Porto.\n\n> {ON_MARA}\n> \n> Valencia.\n> \n>> {ON_BO}\n>> \n>> Lyon?\n> By train.",
        "Porto.\n\n> Begin forwarded message:\n> \n> From: Mara Oduya <mara@a.example>\n> Subject: Kickoff\n"
        f"> Date: 2 March 2026 at 10:00:00 CET\n> \n> Valencia. By train.\n>\n> {ON_BO}\n> > Lyon?",
        f'<div>Porto.</div><div class="gmail_quote"><div class="gmail_attr">{as_html(ON_MARA)}<br></div>'
        f'<blockquote class="gmail_quote">Valencia.<div>{as_html(ON_BO)}</div><blockquote>Lyon?</blockquote>'
        "<ul><li>By train.</li></ul></blockquote></div>",
        f'<body>Porto.<div><br><blockquote type="cite">{as_html(ON_MARA)}<br><br></blockquote></div>'
        f'<blockquote type="cite">Valencia. By train.<blockquote type="cite"><div>{as_html(ON_BO)}</div>Lyon?',
        '<div class="moz-cite-prefix">On 3/2/26 10:00 AM, Mara Oduya wrote:<br></div><blockquote type="cite">'
        f'<pre wrap="">Valencia.\n\n{ON_BO.replace("<", "&lt;")}\n&gt; Lyon?</pre></blockquote><p>Porto.</p>'
        '<blockquote type="cite">By train.</blockquote>',
        "<p>Porto.</p>-------- Forwarded Message --------<table><tr><th>Subject: </th><td>Kickoff</td></tr><tr>"
        "<th>Date: </th><td>Mon, 2 Mar 2026 10:00:00 +0100</td></tr><tr><th>From: </th><td>Mara Oduya</td></tr></table>"
        "<br>Valencia. By train.<hr><p><b>From:</b> Bo Lind<br><b>Sent:</b> 27 February 2026 16:10<br>"
        "<b>Subject:</b> Kickoff</p><p>Lyon?</p>",
    ],
)
def test_nested_and_inline_replies(body):
    document = read(body, "html" if body.startswith("<") else "plain")
    assert writers(document, "Porto", "Valencia", "train", "Lyon") == [TOM, MARA, MARA, BO]
    assert all(block.text != "" and not block.text.startswith(">") for block in document.blocks)


@pytest.mark.parametrize(
    "body",
    [
        "From: London\nTo: Paris\nDate: 3 March 2026 10:00\n\nPorto.",
        "On 2 March 2026 at 10:00, the auditor wrote:\n\nPorto.",
        "Discounts:\n> 5% needs approval in Porto.",
        "<p>Our rule:</p><blockquote>Porto.</blockquote>",
        "<p>Run:</p><pre>&gt; deploy Porto</pre>",
    ],
)
def test_the_senders_own_words_stay_theirs(body):
    document = read(body, "html" if body.startswith("<") else "plain")
    assert {block.mail for block in document.blocks} == {TOM}
    assert (">" in document.blocks[-1].text) == ("> 5" in body or "&gt;" in body)


def test_a_quote_that_names_nobody_gets_no_author_and_no_date():
    assert writers(read("> Valencia?\n\nPorto."), "Valencia", "Porto") == [Mail(quoted=True), TOM]


def test_a_message_that_is_forwarded_as_an_attachment():
    outer = message("Porto.")
    outer.add_attachment(message("Valencia.", sender="Mara Oduya <m@a.example>", sent="2 Mar 2026 10:00:00 +0000"))
    assert writers(formats.parse(media_types.MAIL, outer.as_bytes()), "Porto", "Valencia") == [TOM, MARA]


def test_passages_pages_and_prompts_give_each_message_its_author_and_date(llm_bible, server, tmp_path):
    old, earlier = "> The sales kickoff will be held in Valencia.", ON_MARA.replace("Mara Oduya", "Ivo Brandt")
    body = f"We have moved the sales kickoff to Porto.\n\n{ON_MARA}\n{old}\n\n{earlier}\n> The kickoff costs $900."
    llm_bible.build(write(tmp_path / "docs", {"kickoff.eml": message(body).as_bytes()}), everyone=True)
    cited = {
        tuple(word for word in ("Porto", "Valencia", "$900") if word in hit["text"]): hit["sources"][0]
        for hit in llm_bible.search("sales kickoff")
    }
    assert {words: (source["author"], source["date"], source["quoted_mail"]) for words, source in cited.items()} == {
        ("Porto",): ("Tom Reske", "2026-03-10", False),
        ("Valencia",): ("Mara Oduya", "2026-03-02", True),
        ("$900",): ("Ivo Brandt", "2026-03-02", True),
    }
    page = "\n".join(llm_bible.files().values())
    assert "Quoted mail from Mara Oduya, 2026-03-02" in page and "latest dated 2026-03-10" in page
    assert any("# Quoted mail from Mara Oduya, 2026-03-02" in request.user for request in server.requests)
