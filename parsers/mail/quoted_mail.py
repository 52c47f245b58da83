"""Works out which message each line of a mail's body belongs to: the sender's own, or an older one that it quotes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from parsers.mail import quote_headers
from parsers.mail.quote_headers import QuoteHeader


class BodyLine(NamedTuple):
    depth: int  # how many quotes it is inside
    text: str  # with its white space collapsed


# Compared by identity, since one person may have sent two on one day.
@dataclass(frozen=True, eq=False)
class OlderMail:
    author: str | None = None
    sent: date | None = None


class Stretch(NamedTuple):
    """Where the lines of another message begin."""

    start: int
    mail: OlderMail | None  # None for the sender's own
    header: QuoteHeader | None = None  # its first lines


def stretches(lines: Sequence[BodyLine], sent: date | None) -> Iterator[Stretch]:
    """The first stretch, which is the sender's own and may be empty, is not yielded."""
    by_depth: dict[int, OlderMail | None] = {0: None}
    current: OlderMail | None = None
    at = 0
    while at < len(lines):
        depth, text = lines[at]
        if not text:
            at += 1
            continue
        outer = [mail.sent for level, mail in sorted(by_depth.items()) if level <= depth and mail and mail.sent]
        if found := _header(lines, at, outer[-1] if outer else sent, is_new_quote=depth not in by_depth):
            header, depth = found
            current = OlderMail(header.author, header.sent)
            by_depth = {level: mail for level, mail in by_depth.items() if level < depth} | {depth: current}
            yield Stretch(at, current, header)
            at += header.lines
            continue
        # A reply between two quoted lines leaves both with the message that they came from.
        if (mail := by_depth.setdefault(depth, OlderMail())) is not current:
            yield Stretch(at, current := mail)
        at += 1


def _header(
    lines: Sequence[BodyLine], at: int, quoted_on: date | None, *, is_new_quote: bool
) -> tuple[QuoteHeader, int] | None:
    """The header that begins at this line, with the depth of the message that it stands for."""
    depth = lines[at].depth
    ahead = takewhile(lambda line: line.depth == depth or not line.text, lines[at : at + quote_headers.MAX_LINES])
    if not (header := quote_headers.find([line.text for line in ahead], quoted_on)):
        return None
    if is_new_quote:  # Apple Mail puts the header inside the quote
        return (header, depth) if header.sent or header.is_certain else None
    end = at + header.lines
    following = next((line.depth for line in lines[end : end + quote_headers.MAX_LINES] if line.text), depth)
    if following > depth:
        return header, depth + 1
    return (header, depth) if header.is_certain else None
