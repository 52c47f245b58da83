"""Reads the settings that site generators keep at the top of a Markdown file."""

import html
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import BaseHandler, YAMLHandler

from parsers.line_builder import LineBuilder
from schema.documents import Block, Document

Fields = Mapping[str, object]

_FIELD = re.compile(r"^([\w-]+)[ \t]*[:=](.*)$", re.MULTILINE)
_MARKUP = re.compile(r"</?(?:a|abbr|b|code|em|i|small|span|strong|sub|sup|u)\b[^<>]*>", re.IGNORECASE)
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
# The most telling first: when a rule applies matters more than when its file was written.
_DATE_KEYS = (
    *("effective", "effective_date", "date_effective", "date_approved", "approved"),
    *("updated", "last_updated", "last_modified_at", "lastmod", "modified", "date", "published"),
)
_READERS_KEYS = {"author", "contact", "help", "maintainer", "owner", "question", "status", "version"}
_MAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
# No all-numeric day and month forms: their order cannot be known.
_DATE_FORMATS = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")


class _Yaml(YAMLHandler):
    FM_BOUNDARY = re.compile(r"^(?:---|(?<=\n)\.\.\.)[ \t]*$", re.MULTILINE)  # Pandoc may end it with dots

    def load(self, fm: str, **_: object) -> Any:
        # The base loader keeps every scalar as written: a title of "No" or "1.10" stays that.
        return super().load(fm, Loader=yaml.BaseLoader)


class _Toml(BaseHandler):
    """The library's own TOML handler needs the unmaintained `toml` package."""

    FM_BOUNDARY = re.compile(r"^\+\+\+[ \t]*$", re.MULTILINE)

    def load(self, fm: str) -> dict[str, object]:
        return tomllib.loads(fm)


def split(source: str) -> tuple[Fields, str]:
    """Returns the fields and the body. Text between two rules that holds no fields stays in the body."""
    if handler := frontmatter.detect_format(source.lstrip(), [_Yaml(), _Toml()]):
        with suppress(ValueError):  # it is never closed
            front, body = handler.split(source.lstrip())
            if (fields := _load(handler, front)) is not None:
                return {key.lower().replace("-", "_"): value for key, value in fields.items()}, body
    return {}, source


def describe(fields: Fields) -> Document:
    """Returns a document without blocks that holds what the fields say: its title, dates, addresses and the like."""
    keywords = (word.strip() for entry in _strings(fields, "keywords", "tags") for word in entry.split(","))
    return Document(
        blocks=(),
        title=_plain(" ".join(_strings(fields, "title"))) or None,
        description=_plain(next(iter(_strings(fields, "description", "summary", "excerpt")), "")),
        keywords=tuple(dict.fromkeys(filter(None, keywords))),
        addresses=tuple(dict.fromkeys(_strings(fields, "permalink", "redirect_from"))),
        redirect=next(iter(_strings(fields, "redirect_to")), None),
        effective=next(filter(None, map(_date, _strings(fields, *_DATE_KEYS))), None),
        outdated=any(flag.lower() not in ("false", "no", "off", "0") for flag in _strings(fields, "outdated")),
    )


def for_readers(fields: Fields) -> list[Block]:
    """The fields that a site shows beside the text, such as whom to ask, as a closing section."""
    blocks = []
    for key, value in fields.items():
        line, entries = LineBuilder(), value if isinstance(value, list) else [value]
        line.add(f"{key.replace('_', ' ').capitalize()}: ")
        found = [said for entry in entries if (said := _entry(entry))[0]]
        for at, (text, url) in enumerate(found):
            line.add(", " if at else "")
            line.add(text, url=url)
        if found and ({key, key.removesuffix("s")} & _READERS_KEYS or any(_MAIL.fullmatch(text) for text, _ in found)):
            blocks.append(Block(kind="paragraph", text=line.value().text, links=line.value().links))
    # Under a heading of their own, or they would be cited as part of the last section.
    return [Block(kind="heading", text="About this document", level=1), *blocks] if blocks else []


def _entry(entry: object) -> tuple[str, str | None]:
    """Its text and its link."""
    parts = entry if isinstance(entry, dict) else {"text": entry}
    text = next(iter(_strings(parts, "text", "name", "title", "email")), "")
    return _plain(text), next(iter(_strings(parts, "url", "link", "href")), None)


def _load(handler: BaseHandler, text: str) -> Fields | None:
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        loaded: object = handler.load(text)
        if isinstance(loaded, dict):
            return loaded
        if loaded is None:
            return None if text.strip() else {}
    return _read_invalid(text)


def _read_invalid(text: str) -> Fields | None:
    """Reads invalid front matter one field at a time. People often leave a colon in a title unquoted."""
    starts = list(_FIELD.finditer(text))
    if not starts or text[: starts[0].start()].strip() or re.search(r"\n\n(?![\w-]+ ?[:=])\S", text):
        return None
    fields: dict[str, object] = {}
    for field, end in zip(starts, [*(start.start() for start in starts[1:]), len(text)], strict=True):
        entries = re.findall(r"^[ \t]*- (.+)$", text[field.end() : end], re.MULTILINE)
        fields[field[1]] = [entry.strip(" \t\"'[]") for entry in (field[2], *entries)]
    return fields


def _strings(fields: Fields, *keys: str) -> list[str]:
    found: list[str] = []
    for value in map(fields.get, keys):
        entries = value if isinstance(value, list) else [value]
        found += [str(entry).strip() for entry in entries if isinstance(entry, str | int | date)]
    return [text for text in found if text not in ("", "~", "null")]


def _plain(title: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", _BREAK.sub(" ", title))).split())


def _date(text: str) -> date | None:
    if numeric := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text):
        with suppress(ValueError):
            return date(*map(int, numeric.groups()))
    words = " ".join(re.sub(r"(?<=\d)(?:st|nd|rd|th)|[,.]", " ", text).split())
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()  # noqa: DTZ007 (a day has no time zone)
    return None
