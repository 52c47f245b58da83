"""Finds the questions in a conversation that got an answer, without a model. When in doubt, it leaves one out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from schema.contributions import AnsweredQuestion
from schema.derived import Claim, Evidence
from schema.documents import Block
from schema.parsed_texts import ParsedText, Unit
from text import chat_statements, sentences
from text.naming.names import PERSON
from text.word_lists import PLEASANTRIES, SMALL_TALK, VAGUE_WORDS
from text.words import URL, terms, words

# Outside a thread, a reply must come within this many messages. Its author may go on for this many seconds.
REPLY_MESSAGES, FOLLOW_UP_SECONDS = 4, 300
MAX_QUESTION, MAX_REPLY, MAX_OPENING, MAX_REPLIES = 300, 700, 200, 3
# An answer has this many telling words, unless it gives a figure, a link, or a plain yes or no.
MIN_TERMS = 4

LEAD_IN = re.compile(
    rf"(?:(?:{PERSON}|(?i:hi|hey|hello|all|team|folks|everyone|so|also|and|but|ok|btw|quick question|question))\b\W+)*"
)
_POINTING = re.compile(
    r"(?i)\b(this|these|those|it|its|they|them|their|above|other|one|same)\b|(?<!\w\w\w\w )\bthat\b|\bthat\W*$"
)
# A question about a person, or about the one who is asked, is no part of a wiki.
_PERSONAL = re.compile(r"(?i)\b(he|she|him|her|his|your?|u|y.all)\b|@|\[redacted\]")
_ASKS_YOU = re.compile(r"(?i)\b(?:(?:do|did|would) you (?:know|recommend|suggest)|how (?:do|would) you)\b")
_OPEN = re.compile(r"(?i)(?:who|what|which|when|where|why|how)\b")
_AUXILIARY = r"(?:is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have)\b"
_CLOSED = re.compile(_AUXILIARY, re.IGNORECASE)
_TO_ALL = re.compile(r"(?i)(?:does )?any(?:one|body)?\b")
# Chat often leaves the question mark out.
_UNMARKED = re.compile(
    rf"(?i)(?:(?:what|when|where|why|how(?: \w+)?|who) {_AUXILIARY}|why not |who \w+s "
    r"|(?:is|are|do|does|can|should) (?:it|i|we|there) )[^\n]*[^.!:]$"
)
_YES_OR_NO = re.compile(r"(?i)(?:yes|yep|yeah|no|nope|correct|of course)\b(?! (?:idea|clue|one))")
_EVASIVE = re.compile(
    r"(?i)\b(?:no (?:idea|clue)|not sure|(?:do not|don.t) know|dunno|(?:i|we)(?:['’]ll| will) (?:check|ask|look|find)"
    r"|let me (?:check|ask|look|find)|same (?:here|question)|me too|also (?:wonder|curious)|dm|lol|jk|ha(?:ha)+)\b|^\+1"
)
_THANKS = re.compile(r"(?i)\b(?:thanks|thank you|thx|cheers)\b")
_IDLE_TERMS = frozenset(terms(" ".join(VAGUE_WORDS | PLEASANTRIES | SMALL_TALK)))


@dataclass(frozen=True)
class Message:
    parsed_text: ParsedText
    account: str | None  # None for a bot

    @cached_property
    def blocks(self) -> list[tuple[int, Block]]:
        """The author's own words, without the previews of links."""
        return list(takewhile(lambda placed: placed[1].kind != "preview", self.parsed_text.blocks()))

    @cached_property
    def text(self) -> str:
        return "\n".join(block.text for _, block in self.blocks)

    @cached_property
    def questions(self) -> list[sentences.Span]:
        if "?" not in self.text and "？" not in self.text:
            return [(0, len(self.text))] if _UNMARKED.match(self.text) and ". " not in self.text else []
        prose = ((at, block.text) for at, block in self.blocks if block.kind != "code")
        spans = ((at + a, at + b) for at, text in prose for a, b in sentences.sentences(text, chat=True))
        return [(start, end) for start, end in spans if sentences.is_question(self.text[start:end])]

    @property
    def question(self) -> str:
        return _without_lead_in(self.text[slice(*self.questions[0])])

    @cached_property
    def terms(self) -> set[str]:
        return telling_terms(self.text)

    @property
    def time(self) -> float:
        return float(self.parsed_text.source.ts or 0)

    def addresses(self, other: "Message") -> bool:
        return bool(other.parsed_text.source.author) and f"@{other.parsed_text.source.author}" in self.text


def messages_of(unit: Unit) -> list[Message]:
    return [
        Message(text, None if text.id in unit.automated else unit.accounts.get(text.id)) for text in unit.parsed_texts
    ]


def telling_terms(text: str) -> set[str]:
    return set(terms(URL.sub("", re.sub(PERSON, "", text)))) - _IDLE_TERMS


def is_about_others(text: str) -> bool:
    """Whether it speaks of a person, and does not only address one."""
    return chat_statements.is_personal(text) or bool(chat_statements.persons(_without_lead_in(text)))


def find(messages: Sequence[Message], *, threaded: bool) -> Iterator[AnsweredQuestion]:
    people = [message for message in messages if message.account and message.text]
    for at, asked in enumerate(people):
        is_opening = asked is messages[0] or not threaded
        question = _question(asked, alone=is_opening)
        opening = None if is_opening or not question else _opening(messages[0])
        if not question or not (is_opening or opening):
            continue
        # All of a thread replies to its opening, but later questions begin exchanges of their own.
        after = people[at + 1 :] if threaded and is_opening else people[at + 1 : at + 1 + REPLY_MESSAGES]
        after = _before_other_questions(asked, after)
        for position, reply in enumerate(after):
            if reply.account == asked.account or not _is_answer(asked, reply):
                continue
            if _replies_to(asked, position, after, starter=messages[0] if threaded else None):
                replies = tuple(map(_claim, _with_follow_ups(after[position:])))
                yield AnsweredQuestion(question=question, replies=replies, opening=opening)
                break


def _before_other_questions(asked: Message, after: Sequence[Message]) -> list[Message]:
    return list(takewhile(lambda later: later.account == asked.account or not later.questions, after))


def _without_lead_in(text: str) -> str:
    return text[len(lead[0]) :] if (lead := LEAD_IN.match(text)) else text


def _question(message: Message, *, alone: bool) -> Evidence | None:
    """The message up to its one question, if a reader can understand that. With `alone`, nothing else explains it."""
    if len(message.questions) != 1 or is_about_others(message.text):
        return None
    end = message.questions[0][1]
    asked, whole = message.question, _without_lead_in(message.text[:end])
    # Applause and the like before the question say nothing.
    if len(telling_terms(whole.removesuffix(asked))) < 2:
        whole = asked
    if len(words(asked)) < 3 or asked.endswith("!") or (alone and not _is_worded_as_question(asked)):
        return None
    if len(whole) > MAX_QUESTION or _PERSONAL.search(_ASKS_YOU.sub("", whole)):
        return None
    is_introduced = len(telling_terms(whole.removesuffix(asked))) >= MIN_TERMS and not sentences.refers_back(whole)
    if len(telling_terms(whole)) < 1 + alone or (alone and not is_introduced and _POINTING.search(asked)):
        return None
    return message.parsed_text.cite(end - len(whole), end)


def _is_worded_as_question(text: str) -> bool:
    return bool(_OPEN.match(text) or _CLOSED.match(text) or _TO_ALL.match(text))


def _opening(message: Message) -> Evidence | None:
    if not message.text or is_about_others(message.text):
        return None
    return message.parsed_text.cite(*next(sentences.pieces(message.text, MAX_OPENING)))


def _says_yes_or_no(asked: Message, reply: Message) -> bool:
    return not _OPEN.match(asked.question) and bool(_YES_OR_NO.match(_without_lead_in(reply.text)))


def _has_link(message: Message) -> bool:
    return any(link.url.startswith("http") for _, block in message.blocks for link in block.links)


def _is_quotable(reply: Message) -> bool:
    return not _EVASIVE.search(reply.text) and not is_about_others(reply.text)


def _is_answer(asked: Message, reply: Message) -> bool:
    # A remark with a question mark is often a joke, and so is a short reply to it.
    needed = MIN_TERMS if _is_worded_as_question(asked.question) else MIN_TERMS + 2
    is_specific = (
        len(reply.terms - asked.terms) >= needed - len(reply.terms & asked.terms) // 2
        or sentences.has_figure(reply.text)
        or _has_link(reply)
    )
    return _is_quotable(reply) and (is_specific or _says_yes_or_no(asked, reply))


def _replies_to(asked: Message, position: int, after: Sequence[Message], starter: Message | None) -> bool:
    """Whether something ties a message to the question. What follows one is often about something else."""
    reply = after[position]
    shared = len(telling_terms(asked.question) & reply.terms)
    if further := [message for message in after[:position] if message.questions]:
        return shared >= 2 and all(len(message.terms & reply.terms) < shared for message in further)
    if reply.addresses(asked):
        return True
    if reply.text.startswith("@"):
        return False
    is_first = all(earlier.account == asked.account for earlier in after[:position])
    is_thanked = any(
        later.account == asked.account and _THANKS.search(later.text) for later in after[position + 1 : position + 4]
    )
    if is_first and (asked.addresses(reply) or _says_yes_or_no(asked, reply) or is_thanked):
        return True
    if is_first and starter and starter.account in (asked.account, reply.account):
        return True
    return shared >= (1 if is_first else 2)


def _with_follow_ups(messages: Sequence[Message]) -> list[Message]:
    """The first message, and what its author added straight away."""
    first = messages[0]

    def continues(message: Message) -> bool:
        is_soon = message.account == first.account and message.time - first.time <= FOLLOW_UP_SECONDS
        has_substance = len(message.terms) >= MIN_TERMS or _has_link(message)
        return is_soon and has_substance and _is_quotable(message) and not message.text.startswith("@")

    return [first, *takewhile(continues, messages[1:MAX_REPLIES])]


def _claim(message: Message) -> Claim:
    start = len(lead[0]) if (lead := re.match(rf"(?:{PERSON}[:,]\s+)+(?=\S)", message.text)) else 0
    end = start + next(sentences.pieces(message.text[start:], MAX_REPLY))[1]
    links = (
        replace(link, start=at + link.start - start, end=at + link.end - start)
        for at, block in message.blocks
        for link in block.links
        if start <= at + link.start and at + link.end <= end and not link.url.startswith("@")
    )
    return Claim(evidence=message.parsed_text.cite(start, end), kind="statement", links=tuple(links))
