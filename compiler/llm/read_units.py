"""Has the model read a few documents, or several conversations of one channel, and checks what it says."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from compiler.llm import prompt_parts
from compiler.llm.instructions import Instructions
from compiler.llm.prompt_parts import Part
from compiler.llm.read_chat import ReadChat
from compiler.llm.read_document import ReadDocument
from compiler.llm.reading import Reading
from compiler.llm.reply_schemas import ConversationReading, DocumentReading
from compiler.verify import checker
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry
from schema.derived import Extraction
from schema.errors import ModelError, ReplyError, TooLongError
from schema.parsed_texts import Unit
from store.db import DatabaseUnavailableError
from text import chat_statements

# How often a part that proves too long is halved.
HALVINGS = 2
# Conversations in one prompt, and their tokens. The reply is about twice as long.
MAX_CONVERSATIONS, MAX_CHAT_TOKENS = 8, 1800
Reply = TypeVar("Reply")


class UnitToRead(NamedTuple):
    unit: Unit
    extract: Callable[[Unit], Extraction]  # what code alone finds in it
    previous: str | None = None  # the text of a file's last revision


def worth_reading(unit: Unit) -> list[Part]:
    if not unit.is_chat:
        # A correction stands in the words that were accepted.
        return [] if unit.parsed_texts[0].document.redirect or unit.is_correction else prompt_parts.split(unit)
    return [] if chat_statements.is_small_talk(text.text for text in unit.parsed_texts) else prompt_parts.split(unit)


def is_cached(gateway: Gateway, asked: Instructions, part: Part) -> bool:
    if part.unit.is_chat:
        return gateway.knows_entry(asked.chat, _entry(part))
    return gateway.knows(asked.document, part.prompt)


def read(gateway: Gateway, asked: Instructions, units: Sequence[UnitToRead]) -> list[Extraction | ReplyError]:
    """The units must have one ACL. A failure on one of them holds back no other."""
    try:
        return _read_together(gateway, asked, units)
    except ReplyError as error:
        return [outcome for one in units for outcome in read(gateway, asked, [one])] if units[1:] else [error]


def _read_together(gateway: Gateway, asked: Instructions, units: Sequence[UnitToRead]) -> list[Extraction | ReplyError]:
    try:
        parts = [worth_reading(one.unit) for one in units]
        if (chat := [part for own in parts for part in own if part.unit.is_chat])[1:]:
            with suppress(TooLongError):  # each part is then asked about alone, or in halves
                _ask_chat(gateway, asked, [part for part in chat if not _was_halved(gateway, asked, part)])
        readings = [_reading(gateway, asked, one, own) for one, own in zip(units, parts, strict=True)]
        statements = list(dict.fromkeys(s for one in readings if isinstance(one, Reading) for s in one.statements()))
        verdicts = dict(zip(statements, checker.check_for_wiki(gateway, statements, stated_only=True), strict=True))
        return [one.extraction(verdicts) if isinstance(one, Reading) else one for one in readings]
    except (ModelError, DatabaseUnavailableError):
        raise
    except Exception as error:  # a fault on one unit must not hold back the others, or any retraction
        raise ReplyError(f"The compiler failed on it ({type(error).__name__}); please report this.") from error


def _reading(
    gateway: Gateway, asked: Instructions, one: UnitToRead, parts: Sequence[Part]
) -> Reading | Extraction | ReplyError:
    def replies(ask: Callable[[Part], Reply]) -> list[tuple[Part, Reply]]:
        return [reply for part in parts for reply in _in_halves(gateway, asked, ask, part, HALVINGS)]

    def ask_document(part: Part) -> DocumentReading:
        return gateway.ask(asked.document, part.prompt, part.origin.parsed_texts)

    plain = one.extract(one.unit)
    if not parts:
        return plain
    try:
        if one.unit.is_chat:
            said = replies(lambda part: _ask_chat(gateway, asked, [part])[0])
            return ReadChat(asked.conventions, one.unit, plain, said)
        return ReadDocument(asked.conventions, one.unit, plain, replies(ask_document), one.previous)
    except ReplyError as error:
        return error


def _in_halves(
    gateway: Gateway, asked: Instructions, ask: Callable[[Part], Reply], part: Part, halvings: int
) -> list[tuple[Part, Reply]]:
    if not halvings or not _was_halved(gateway, asked, part):
        try:
            return [(part, ask(part))]
        except TooLongError:
            if not halvings or not part.halves():
                raise
    return [reply for half in part.halves() for reply in _in_halves(gateway, asked, ask, half, halvings - 1)]


def _was_halved(gateway: Gateway, asked: Instructions, part: Part) -> bool:
    """If the halves were needed before, the whole would only fail again."""
    return any(is_cached(gateway, asked, half) for half in part.halves()[:1]) and not is_cached(gateway, asked, part)


def _ask_chat(gateway: Gateway, asked: Instructions, parts: Sequence[Part]) -> list[ConversationReading]:
    entries = [*map(_entry, parts)]
    replies = gateway.ask_each(asked.chat, entries, max_tokens=MAX_CHAT_TOKENS, max_entries=MAX_CONVERSATIONS)
    return [*map(ConversationReading.model_validate, replies)]


def _entry(part: Part) -> Entry:
    return Entry(text="\n  ".join(part.prompt.splitlines()), parsed_texts=part.origin.parsed_texts)
