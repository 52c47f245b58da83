"""Recognises what a mail program writes above a quoted message: "On ..., Ada wrote:", or From, Sent and Subject lines.

The words here are those of the programs' own templates, not of people's writing.
"""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from parsers.mail import written_dates

MAX_LINES, MAX_ATTRIBUTION = 40, 400
# A program wraps a line only when it is at least this long.
_MIN_WRAP = 30
_LABELS = {
    "from": "from|von|de|da|van|från|fra|od|от|від|lähettäjä|feladó|kimden|gönderen|de la|από|dari|expéditeur"
    "|mittente|差出人|送信者|发件人|寄件者|寄件人|보낸 ?사람|מאת|من",
    "date": "sent|date|gesendet|datum|envoyé(?: le)?|enviad[oa](?: el| em)?|fecha|data|inviato|verzonden|skickat|sendt"
    "|dato|lähetetty|päiväys|päivämäärä|date d.envoi|wysłano|wysłane|odesláno|odoslané|dátum|elküldve|küldve|tarih"
    "|gönderildi|gönderilen|trimis|dată|отправлено|дата|надіслано|στάλθηκε|ημερομηνία|dikirim|tanggal|送信日時|日付|日時"
    "|发送时间|日期|时间|寄件日期|傳送時間|보낸 ?날짜|날짜|נשלח|תאריך|تم الإرسال|التاريخ",
    "subject": "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|ämne|emne|aihe|temat|předmět|predmet|tárgy"
    "|konu|subiect|тема|θέμα|subjek|perihal|件名|主题|主旨|제목|נושא|الموضوع",
    "other": "to|cc|bcc|reply-to|importance|attachments|organization|an|kopie(?: \\(cc\\))?|antwort an|wichtigkeit|à"
    "|pour|copie à|para|a|aan|till|til|kopia|kopi|kopio|vastaanottaja|do|dw|komu|címzett|kime|către|кому|копия|προς"
    "|kepada|宛先|收件人|抄送|收件者|副本|받는 ?사람|참조|אל|إلى",
}
_FIELD = re.compile(
    rf"\**(?:{'|'.join(f'(?P<{name}>{labels})' for name, labels in _LABELS.items())}) ?\**[:：]\** ?(?P<value>.*)",
    re.IGNORECASE,
)
_BEFORE_LABEL = re.compile(rf" (?=(?:{'|'.join(_LABELS.values())}) ?[:：])", re.IGNORECASE)
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|heeft|het volgende geschreven"
    r"|skrev(?: följande| følgende)?|kirjoitti|napisał(?:a|\(a\))?|pisze|napsal(?:a|\(a\))?|napísal(?:a|\(a\))?"
    r"|(?:ezt )?írta|(?:şunu |şunları )?yazdı|a scris|написала?(?:\(а\))?|пишет|пише|έγραψε|menulis|va escriure)(?!\w)"
    r"|写道|寫道|のメール|が書きました|さんは書きました|님이 작성",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?<!\d)\d\d?[:.h]\d\d(?::\d\d)?(?: ?(?:[ap]\.? ?m\b\.?|Uhr\b|uur\b|h\b))?"
    r"(?: ?(?:GMT|UTC)\b)?(?: ?[+-]\d\d?(?::?\d\d)?)?(?: (?-i:[A-Z]{1,3}[SDE]T)\b)?",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_SEPARATOR = re.compile(r"[-_—=]{2,}(?:.{0,60}[-_—=]{2,})?")
_AROUND_NAME = " ,，、:：;*\"'“”<>[]("
MAX_NAME = 80


class QuoteHeader(NamedTuple):
    lines: int  # how many it takes up
    text: str  # all of it in one line
    author: str | None
    sent: date | None
    is_certain: bool  # what follows is another message, even if it is not marked as a quote


def find(lines: Sequence[str], quoted_on: date | None) -> QuoteHeader | None:
    """The header that begins with the first of these lines, which have their white space collapsed."""
    opener = lines[0]
    if fields := _fields(lines, quoted_on):
        return fields
    # "-----Original Message-----" or "Begin forwarded message:", in any language.
    is_separator = bool(_SEPARATOR.fullmatch(opener))
    if is_separator or (opener.endswith((":", "：")) and len(opener) <= 50):
        start = next((at for at, line in enumerate(lines) if at and line), 0)
        if start and (fields := _fields(lines[start:], quoted_on, announced=is_separator)):
            text = fields.text if is_separator and not opener.strip("-_—= ") else f"{opener} {fields.text}"
            return fields._replace(lines=start + fields.lines, text=text)
    return _wrapped_attribution(lines, quoted_on)


def as_lines(paragraph: str) -> list[str]:
    """Parts a header's fields again, where their line breaks were lost."""
    return [line.strip() for line in _BEFORE_LABEL.split(paragraph)]


def name_of(sender: str) -> str | None:
    """The name in a From header, or else its address."""
    sender = "".join(filter(str.isprintable, sender[:MAX_ATTRIBUTION]))
    address = _ADDRESS.search(sender)
    name = re.sub(r"(?i)mailto:$", "", sender[: address.start()] if address else sender).strip(_AROUND_NAME)
    return (name or (address[0] if address else ""))[:MAX_NAME] or None


def _fields(lines: Sequence[str], quoted_on: date | None, *, announced: bool = False) -> QuoteHeader | None:
    values: dict[str, str] = {}
    shown: list[str] = []
    end, last = 0, ""
    for at, line in enumerate(lines):
        field = _FIELD.fullmatch(line)
        if not field:
            if not end or (line and not lines[at - 1]):
                break
            continue
        name = next(name for name in _LABELS if field[name])
        if name != "other" and name in values:
            break
        if wrapped := " ".join(filter(None, lines[end:at])):
            values[last] += f" {wrapped}"
            shown[-1] += f" {wrapped}"
        values[name], end, last = field["value"], at + 1, name
        shown.append(f"{field[name]}: {field['value']}")
        if {"from", "date", "subject", "other"} <= values.keys() and not any(lines[end : end + 1]):
            break  # or the body's own "To:" or "A:" would be taken for a field
    written = written_dates.find(values.get("date", "")[:MAX_ATTRIBUTION], quoted_on)
    sender = values.get("from", "")[:MAX_ATTRIBUTION]
    is_dated = written or _TIME.search(values.get("date", ""))
    # An itinerary has From, To and Date too, and instructions for writing a mail have all but the date.
    is_addressed = "subject" in values or _ADDRESS.search(sender)
    if not sender or sum(map(bool, (announced, is_dated, is_addressed))) < 2:
        return None
    return QuoteHeader(end, "; ".join(shown), name_of(sender), written and written.day, is_certain=True)


def _wrapped_attribution(lines: Sequence[str], quoted_on: date | None) -> QuoteHeader | None:
    if found := _attribution(lines[:1], quoted_on):
        return found
    for count in (2, 3):
        if len(lines) < count or not lines[count - 1] or len(lines[0]) < _MIN_WRAP:
            break
        whole = _attribution(lines[:count], quoted_on)
        if whole and whole.sent:
            # The first line is the sender's own if the others are complete without it.
            rest = _attribution(lines[1:count], quoted_on)
            return None if rest and rest.sent and rest.author else whole
    return None


def _attribution(lines: Sequence[str], quoted_on: date | None) -> QuoteHeader | None:
    text = " ".join(lines).replace("< ", "<").replace(" >", ">")
    bare = text.strip("- ")  # Zoho and Android put dashes around it
    if len(text) > MAX_ATTRIBUTION or not (bare.endswith((":", "：")) or (bare != text and text.endswith("--"))):
        return None
    written, address, wrote = written_dates.find(bare, quoted_on), _ADDRESS.search(bare), _WROTE.search(bare)
    time = _TIME.search(bare, written.end if written else 0)
    if not (wrote or (written and time and address)):
        return None
    # The name is what the date, the time and the verb leave over: next to the address, or else next to the verb.
    marks = [(written.start, written.end)] if written else []
    marks += [match.span() for match in (time, *_WROTE.finditer(bare)) if match]

    def before(position: int) -> str:
        return bare[max((end for _, end in marks if end <= position), default=0) : position]

    author = None
    if address:
        author = name_of(before(address.start()) + address[0])
    elif wrote:
        after = bare[wrote.end() : min((start for start, _ in marks if start >= wrote.end()), default=len(bare))]
        author = name_of(before(wrote.start())) or name_of(after)

    return QuoteHeader(len(lines), text, author, written and written.day, is_certain=bool(written and time and address))
