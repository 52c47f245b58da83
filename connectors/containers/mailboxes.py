"""Splits an mbox file into its mails.

The standard library's reader needs a path, and cuts a mail at any line of its text that begins with "From ".
"""

import hashlib
import re
from dataclasses import dataclass
from email.utils import parsedate
from functools import partial
from itertools import chain, pairwise
from typing import IO

from parsers import limits
from schema.errors import UnreadableError

# The line before each mail, and the start of a header. Some versions of Thunderbird write neither sender nor date.
_SEPARATOR = re.compile(
    rb"^(?:\xef\xbb\xbf)?From (?:-? *|[^\n]{1,300} \d\d?:\d\d[^\n]{0,20} \d{4}[^\n]{0,30})\r?\n(?=>?[\w-]{1,70}[: ])",
    re.MULTILINE,
)
_LONGEST_SEPARATOR, _BLOCK_BYTES = 512, 2**20
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
# Mail programs rewrite these when a mail is read or filed, which must not make it another mail.
_BOOKKEEPING = re.compile(
    rb"^(x-mozilla-[\w-]+|x-gmail-labels|x-gm-thrid|(?:x-)?status|x-keywords|x-uid|x-imapbase|content-length):"
    rb"(.*\n?(?:[ \t].*\n?)*)",
    re.MULTILINE | re.IGNORECASE,
)
_THUNDERBIRD_DELETED = {b"x-mozilla-status": 0x8, b"x-mozilla-status2": 0x200000}
_DISCARDED_LABELS = {b"spam", b"trash", b"bin", b"draft", b"drafts"}


@dataclass(frozen=True, kw_only=True)
class Mail:
    name: str  # made of its date and a hash. A subject could hold a secret, and a position would not last
    content: bytes
    discarded: bool


def is_mailbox(head: bytes) -> bool:
    return _SEPARATOR.match(head.lstrip()) is not None


def spans(stream: IO[bytes]) -> list[tuple[int, int]]:
    """Where each mail starts and ends. Raises UnreadableError."""
    stream.seek(0)
    if not is_mailbox(text := stream.read(_BLOCK_BYTES)):
        raise UnreadableError("it is not a mailbox: it does not begin with a From line" if text else "it is empty")
    starts, offset = dict[int, int](), 0
    for block in chain(iter(partial(stream.read, _BLOCK_BYTES), b""), [b""]):
        starts |= {offset + line.start(): offset + line.end() for line in _SEPARATOR.finditer(text, bool(offset))}
        limits.check(len(starts), limits.MEMBERS, "mails or more")
        searched = max(len(text) - _LONGEST_SEPARATOR, 0)
        offset, text = offset + searched, text[searched:] + block
    return [(starts[start], end) for start, end in pairwise([*starts, stream.tell()])]


def mail(stream: IO[bytes], start: int, end: int) -> Mail:
    stream.seek(start)
    headers, *body = re.split(rb"(?<=\n)(?=\r?\n)", stream.read(end - start), maxsplit=1)
    marks = {name.lower(): value.strip() for name, value in _BOOKKEEPING.findall(headers)}
    content = (_BOOKKEEPING.sub(b"", headers) + _ESCAPED.sub(rb"\1", b"".join(body))).rstrip(b"\r\n") + b"\n"
    stated = re.search(rb"(?im)^date:(.*)", headers)
    sent = parsedate(stated[1].decode("latin-1").strip()) if stated else None
    day = f"{sent[0]:04}-{sent[1]:02}-{sent[2]:02}" if sent else "undated"
    name = f"{day} {hashlib.sha256(content).hexdigest()[:12]}.eml"
    return Mail(name=name, content=content, discarded=_is_discarded(marks))


def _is_discarded(marks: dict[bytes, bytes]) -> bool:
    """A deleted mail stays in the file until it is compacted, and Takeout includes the spam, the bin and drafts."""
    for header, deleted in _THUNDERBIRD_DELETED.items():
        if re.fullmatch(rb"[0-9a-fA-F]{1,8}", flags := marks.get(header, b"")) and int(flags, 16) & deleted:
            return True
    labels = {label.strip() for label in marks.get(b"x-gmail-labels", b"").lower().split(b",")}
    return b"D" in marks.get(b"x-status", b"") or not labels.isdisjoint(_DISCARDED_LABELS)
