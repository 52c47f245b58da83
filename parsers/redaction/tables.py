"""Finds secrets in tables: under a header that names them, or beside such a label in their row."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from parsers.redaction.credentials import LABEL_PART, Span
from parsers.redaction.values import (
    KEY_LABEL,
    PASSWORD_LABEL,
    USER_LABEL,
    could_be_secret,
    has_mixed_characters,
    is_passphrase,
    looks_generated,
)
from schema.documents import Block

# "pass" and "token" also name other things, so their values must look like secrets.
_Kind = Literal["password", "pass", "pin", "key", "token"]
_ENDINGS: dict[_Kind, str] = {
    "password": rf"{PASSWORD_LABEL}|(?:wi ?fi|db|admin|root|vpn|ssh|s?ftp|smtp|mail|login|user) ?pass"
    r"|(?:door|gate|alarm|wi ?fi) (?:code|key)",
    "pass": r"^pass(?:es)?",
    "pin": r"pin(?: code)?",
    "key": rf"(?:{KEY_LABEL})s?|otp ?auth|(?:client|api|app|shared|signing|webhook|t?otp|2fa|mfa) secrets?"
    r"|(?:api|access|auth|bot|bearer|refresh) tokens?",
    "token": r"secrets?|tokens?|credentials?|creds|otp",
}
_LABELS = {
    kind: re.compile(rf"(?:\S+ ){{0,3}}(?:{ending})(?: (?:\d|value|prod|production|staging|dev|(?:for|of) .*))?")
    for kind, ending in _ENDINGS.items()
}
# "Forgot password" is a step or a question, and holds none.
_ABOUT = re.compile(
    r"(?:has|needs?|requires?|forgot\w*|reset|change[ds]?|enter|use[sd]?|set|show|no|weak|wrong|invalid|empty|valid"
    r"|rotate|share|store|expired?|lost|strong|number of|with|without)\b|.* (?:with|without|a|an|your|the) "
)
_USER = re.compile(rf"(?:\S+ )?(?:{USER_LABEL})")
_ACCOUNT = re.compile(rf"(?:\S+ )?(?:{USER_LABEL}|system|service|(?:web)?site|host|server|url|network|app)")
_FIELD = re.compile(rf"(?:\S+ )?(?:{USER_LABEL}|host(?: ?name)?|server|url|port|database|network|owner|notes?)")
_RESULT = re.compile(r"(?i)[\W\d]{1,3}|[\d.,]+ ?%|\d+ ?(?:/|of) ?\d+|\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d+|partial|blocked")
# The cells of a typed row. Bars and tabs mean a table, but any sentence can be split in the other ways.
_BARS, _TABS = re.compile(r"[^|]+"), re.compile(r"[^\t]+")
_SEMICOLONS, _WORDS = re.compile(r"[^;]+"), re.compile(r"\S+")
_DELIMITERS = (_BARS, _TABS, _SEMICOLONS, re.compile(r"[^,]+"), re.compile(r"\S+(?: \S+)*"), _WORDS)
_RULE = re.compile(r"[\s|:+=-]*")
_STATE = re.compile(r"(?i)set|unset|stored|shared|rotated|hashed|encrypted|generated|managed|strong|weak|personal")
_NAME = re.compile(r"[\w /#-]{0,60}(?: \([\w ]{1,20}\))?")
_WORD = re.compile(r"[^\s,;()]+")


class _Cell(NamedTuple):
    start: int  # in the whole text
    text: str
    header: str


_Hit = tuple[_Cell, int, int]  # a secret's place in its cell


def find(blocks: Sequence[Block], text: str) -> tuple[list[Span], set[str]]:
    """Returns the spans of secrets in `text` (the blocks, one to a line), and the secrets found in header rows."""
    if not LABEL_PART.search(text.lower()):
        return [], set()
    hits = list(_in_typed_tables(blocks))
    for headers, rows in groupby(_rows(blocks), key=lambda row: [cell.header for cell in row]):
        hits += _in_table([_Cell(-1, header, "") for header in headers], list(rows))
    spans = [(cell.start + start, cell.start + end) for cell, start, end in hits if cell.start >= 0]
    return spans, {cell.text[start:end] for cell, start, end in hits if cell.start < 0}


def _rows(blocks: Sequence[Block]) -> Iterator[list[_Cell]]:
    offset = 0
    for block in blocks:
        if block.cells and LABEL_PART.search(f"{block.cells[0].header} {block.text}".lower()):
            own = (cell for cell in block.cells if not cell.inherited)
            yield [_Cell(offset + cell.start, block.text[cell.start : cell.end], cell.header) for cell in own]
        offset += len(block.text) + 1


def _in_table(head: Sequence[_Cell], rows: Sequence[Sequence[_Cell]]) -> Iterator[_Hit]:
    # In a list of labels with their values, what was taken for the header is only the first pair.
    sideways = _kind(head[0].text) and all(_is_label(row[0].text) for row in rows)
    yield from (hit for hit in _beside_labels(head) if sideways or has_mixed_characters(hit[0].text))
    kinds = _columns(head, rows)
    for row in rows:
        if sideways:
            yield from _beside_labels([cell._replace(header="") for cell in row])
        else:
            yield from (*_beside_labels(row), *_under_headers(kinds, row))


def _columns(head: Sequence[_Cell], rows: Sequence[Sequence[_Cell]]) -> dict[int, _Kind]:
    """The columns that hold secrets. A column "Pass" does in a list of accounts, but not in a report of results."""
    kinds = {at: kind for at, cell in enumerate(head) if (kind := _kind(cell.text))}
    for at in [at for at, kind in kinds.items() if kind == "pass"]:
        values = [row[at].text for row in rows if row[at].text]
        of_accounts = any(_ACCOUNT.fullmatch(_normalized(cell.text)) for cell in head) and not any(
            map(_is_result, values)
        )
        if of_accounts or any(map(has_mixed_characters, values)):
            kinds[at] = "password"
    return kinds


def _is_result(value: str) -> bool:
    return bool(
        _RESULT.fullmatch(value) or re.fullmatch(r"(?i)[yn]|yes|no|ok|true|false|pass(?:ed)?|fail(?:ed)?", value)
    )


def _under_headers(kinds: Mapping[int, _Kind], row: Sequence[_Cell]) -> Iterator[_Hit]:
    for at, kind in kinds.items():
        yield from _secrets(kind, row[at])


def _beside_labels(row: Sequence[_Cell]) -> Iterator[_Hit]:
    filled = [cell for cell in row if cell.text]
    for at, label in enumerate(filled[:-1]):
        kind = _kind(label.text)
        # A test's result, or a password that happens to be the word "password", labels nothing.
        if not kind or _kind(label.header) or (kind == "pass" and at):
            continue
        for distance, cell in enumerate(filled[at + 1 :]):
            if _is_label(cell.text) and not has_mixed_characters(cell.text):
                break
            is_value = re.search(r"(?i)value|details?|^$", cell.header) or (
                len(row) == 2 and not _is_description_header(cell.header)
            )
            if (is_value and not distance and (at == 0 or len(row) > 2)) or has_mixed_characters(cell.text):
                yield from _secrets(kind, cell)


def _is_description_header(header: str) -> bool:
    return bool(
        re.search(r"(?i)descri|meaning|definition|purpose|type|rule|requirement|policy|\bcount|status|result", header)
    )


def _secrets(kind: _Kind, cell: _Cell) -> Iterator[_Hit]:
    """Yields the whole cell if it is a secret, or else the words in it that are."""
    value = cell.text
    if kind == "pin":
        whole = value.isdigit() and len(value) >= 4
    elif kind == "password" and " " not in value:
        described = _STATE.fullmatch(value)
        whole = could_be_secret(value) and not described and not _RESULT.fullmatch(value)
    elif kind == "password":
        whole = is_passphrase(value, certain=True)
    elif kind == "key":
        grouped = re.fullmatch(r"(?:[A-Z\d]{4,10}[ ,-]+){2,}[A-Z\d]{4,10}|(?:[a-z2-7]{4} ){3,}[a-z2-7]{4}", value)
        opaque = re.fullmatch(r"[A-Z2-7]{16,}|[a-z\d]{12,}|\S*[a-z][A-Z]\S*[a-z][A-Z]\S*|\w+(?:-[a-z]+){2,}", value)
        whole = could_be_secret(value) and bool(grouped or opaque or looks_generated(value, "", assigned=True))
    else:
        whole = has_mixed_characters(value)
    if whole:
        yield cell, 0, len(value)
    elif kind in ("password", "key"):
        for word in _WORD.finditer(value):
            if has_mixed_characters(bare := word[0].rstrip(".")):
                yield cell, word.start(), word.start() + len(bare)


def _in_typed_tables(blocks: Sequence[Block]) -> Iterator[_Hit]:
    """Tables that were typed with bars, tabs, commas or spaces, as in chat, plain text and code."""
    lines = ((start, line) for start, line in _lines(blocks) if not _RULE.fullmatch(line))
    ahead: deque[tuple[int, str]] = deque()  # the lines that were looked at, and not yet dealt with

    def following() -> Iterator[tuple[int, str]]:
        yield from ahead
        for later in lines:
            ahead.append(later)
            yield later

    def skip(count: int) -> None:
        for _ in range(count):
            ahead.popleft()

    for start, line in iter(lambda: ahead.popleft() if ahead else next(lines, None), None):
        if not ("|" in line or "\t" in line or (len(line) < 400 and LABEL_PART.search(line.lower()))):
            continue
        for delimiter in _DELIMITERS:
            head = _split(delimiter, start, line)
            drawn = delimiter in (_BARS, _TABS)
            if len(head) < 2 or not (drawn or _could_be_header(head, delimiter)):
                continue
            rows: list[list[_Cell]] = []
            for later in following():
                if len(cells := _split(delimiter, *later)) != len(head):
                    break
                rows.append([cell._replace(header=header.text) for cell, header in zip(cells, head, strict=True)])
            if delimiter is _WORDS:
                kinds = _columns(head, rows)
                yield from (
                    hit for row in rows for hit in _under_headers(kinds, row) if has_mixed_characters(hit[0].text)
                )
                skip(len(rows) if len(rows) > 20 else 0)  # a short run may be prose, with a table in it
                break
            if rows:
                sure = drawn or any(_USER.fullmatch(_normalized(cell.text)) for cell in head)
            else:
                sure = line.lstrip().startswith("|") or (delimiter is _SEMICOLONS and len(head) == 2)
            yield from (hit for hit in _in_table(head, rows) if sure or has_mixed_characters(hit[0].text))
            skip(len(rows))
            break


def _could_be_header(cells: Sequence[_Cell], delimiter: re.Pattern[str]) -> bool:
    """Whether these are the names of columns, or one label with its value, and not prose or code."""
    if len(cells) == 2 and delimiter is not _WORDS and _NAME.fullmatch(cells[0].text) and _kind(cells[0].text):
        return True
    return all(_NAME.fullmatch(cell.text) for cell in cells) and any(_kind(cell.text) for cell in cells)


def _lines(blocks: Sequence[Block]) -> Iterator[tuple[int, str]]:
    offset = 0
    for block in blocks:
        # Plain text runs long lines together, which leaves "| |" between two rows.
        for line in () if block.cells else re.finditer(r"(?:[^\n|]+|\|(?! \|))+\|?", block.text):
            yield offset + line.start(), line[0]
        offset += len(block.text) + 1


def _split(delimiter: re.Pattern[str], start: int, line: str) -> list[_Cell]:
    return [
        _Cell(start + match.end() - len(match[0].lstrip(' "`')), match[0].strip(' "`'), "")
        for match in delimiter.finditer(line.rstrip(), len(line) - len(line.lstrip()))
    ]


def _is_label(text: str) -> bool:
    return bool(_kind(text) or (len(text) <= 60 and _FIELD.fullmatch(_normalized(text))))


def _kind(label: str) -> _Kind | None:
    return _cached_kind(label) if 1 < len(label) <= 60 else None


@lru_cache(maxsize=4096)
def _cached_kind(label: str) -> _Kind | None:
    words = _normalized(label)
    if _ABOUT.match(words) or label.endswith(("?", ".")) or re.search(r"[:=] ?\S", label):
        return None
    return next((kind for kind, pattern in _LABELS.items() if pattern.fullmatch(words)), None)


def _normalized(label: str) -> str:
    """Normalizes a label, so that `login_TOTP`, `loginTotp` and `Login TOTP (old)` are equal."""
    return " ".join(re.findall(r"[^\W_]+(?:/w)?", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", label).lower()))
