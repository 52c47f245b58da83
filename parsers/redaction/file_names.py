"""Masks secrets in the names of files and folders, which end up in titles, slugs, links and downloads."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from parsers.redaction import credentials
from parsers.redaction.credentials import Span
from parsers.redaction.values import (
    DESCRIPTION,
    KEY_LABEL,
    PASSWORD_LABEL,
    USER_LABEL,
    could_be_secret,
    has_mixed_characters,
)

_LABELLED = re.compile(
    rf"(?i)(?<!1)(?:{PASSWORD_LABEL}|(?P<key>{KEY_LABEL}|token|secret)"
    r"|(?P<pin>(?<![a-z])pin|(?:door|gate|alarm)[ _-]code)"
    rf"|(?:(?:{USER_LABEL})[ _=-]+[^\s_-]+|wi-?fi|db|admin|root|vpn)[ ,_-]*pass)"
    r"(?:[ _-]for[ _-][a-z]+)?(?:(?P<stated> ?[=:] ?|[ _-]is[ _-])|[ _(-]+)(?=(?P<value>[^\s()]{3,100}))"
)
_EXTENSION = re.compile(r"(?:\.[A-Za-z][A-Za-z\d]{0,4}|\.7z)\Z")
# Words that follow "password" in the names of documents about passwords.
_TOPIC = re.compile(
    r"(?i)(?:polic(?:y|ies)|reset|manager|rules?|guide\w*|audit|list|change|export|rotation|requirements?|standards?"
    r"|help|faq|tips|hygiene|recovery|security|expiry|report|review|setup|template|notes?|backup|management|strength"
    r"|vault|history|final|draft|copy|old|new|and|of|in|to|how|best|flow|page|form|screen\w*|test\w*)(?![a-z])"
)
_NUMBERING = re.compile(r"(?i)(?:[_-]?(?:v\d+|(?:19|20)\d\d[\d_-]*)(?![a-z\d])|[_-]\d\Z)")


def redact(path: str) -> str:
    """Returns the path with any secrets in its names masked."""
    return "/".join(credentials.masked(name, _spans(name)) for name in path.split("/"))


def safe_url(url: str, path: str, item: str) -> str:
    """Returns the link to a file. If its URL would reveal a secret, the link leads to the stored copy instead."""
    secrets = [_letters(name[start:end]) for name in path.split("/") for start, end in _spans(name)]
    return f"/v1/items/{item}/original" if any(secret in _letters(unquote(url)) for secret in secrets) else url


def _spans(name: str) -> list[Span]:
    stem = _EXTENSION.sub("", name)
    return credentials.merge([*credentials.find(stem, labelled=False), *_labelled(stem)])


def _labelled(stem: str) -> Iterator[Span]:
    for match in _LABELLED.finditer(stem):
        value = match["value"]
        if not could_be_secret(value) or value.startswith(credentials.REDACTED):
            continue
        unnumbered = _NUMBERING.sub("", value) if re.search(r"[_-]", value) else value
        if match["pin"]:
            secret = bool(re.fullmatch(r"(?!19|20)\d{4,8}", value))
        elif match["key"]:
            secret = has_mixed_characters(value) and bool(re.search(r"(?=[A-Za-z]*\d)[A-Za-z\d]{10}", unnumbered))
        elif match["stated"]:
            secret = has_mixed_characters(value) or not (DESCRIPTION.fullmatch(value) or _TOPIC.match(value))
        else:
            secret = (has_mixed_characters(unnumbered) and not _TOPIC.match(value)) or bool(
                re.fullmatch(r"(?!19|20)\d{6,}", value)
            )
        if secret:
            yield match.span("value")


def _letters(text: str) -> str:
    # Slack's links spell a name in lower case, with underscores for its punctuation.
    return "".join(filter(str.isalnum, text.lower()))
