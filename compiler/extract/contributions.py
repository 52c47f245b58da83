"""Finds who wrote in a conversation and who owns a document, without a model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from compiler.extract import answered_questions
from compiler.extract.answered_questions import Message
from schema.contributions import AnsweredQuestion, Contribution, ContributionKind, name_account
from schema.derived import Evidence
from schema.events import email_principal
from schema.parsed_texts import ParsedText, Unit
from text import chat_statements
from text.word_lists import SOCIAL_CHANNELS
from text.words import key_of, shorten, words

# The weight that earns a page: one document, or a few statements and answers.
FOOTPRINT = 3
# A statement has this many telling words. Beyond a few in one conversation, they add no weight.
STATEMENT_TERMS, MAX_STATEMENTS = 5, 3
# A document names its owner within this many blocks.
OPENING_BLOCKS = 15
PURPOSE = "Channel purpose: "
SETTINGS = (PURPOSE, "Channel topic: ")

_NAME = r"[^\W\d_a-z](?:\.|[\w'’-]*)(?: (?:(?:van|von|de[lnr]?|d[ai]|al|bin) )*[^\W\d_a-z][\w'’-]*){1,3}"
_BYLINE = re.compile(
    r"(?:^|[.;|·] )(?P<quote>(?i:(?:(?:document|policy|process|page) )?"
    r"(?:(?P<owner>owners?:|maintainers?:|(?:owned|maintained) by:?)|authors?:|(?:written|prepared) by:?))"
    rf" (?P<names>{_NAME}(?:(?:,| and| &) {_NAME})*))(?=$|[.,;]| [|·(<])"
)
_SENDER = re.compile(r"From: [^<>;]*?<?(?P<address>[^\s<>;]+@[^\s<>;]+)>?")


def of_unit(unit: Unit) -> list[Contribution]:
    if unit.is_correction:
        return []
    return list(_of_chat(unit) if unit.is_chat else _of_file(unit))


def _of_chat(unit: Unit) -> Iterator[Contribution]:
    is_work = "".join(words(unit.parsed_texts[0].source.path)) not in SOCIAL_CHANNELS
    messages = answered_questions.messages_of(unit)
    by_account: dict[str | None, list[Message]] = defaultdict(list)
    for message in messages:
        by_account[message.account].append(message)
        if message.text.startswith(PURPOSE):
            stated = message.parsed_text.cite(len(PURPOSE), len(message.text))
            yield _in_chat(unit, "purpose", None, [message.parsed_text], evidence=stated)
    for account, own in by_account.items():
        weight = len([*islice(filter(_is_statement, own), MAX_STATEMENTS)]) if account and is_work else 0
        yield _in_chat(unit, "messages", account, [message.parsed_text for message in own], weight=weight)
    texts = {text.id: text for text in unit.parsed_texts}
    for found in answered_questions.find(messages, threaded=unit.threaded) if is_work else ():
        quotes = [*(reply.evidence for reply in found.replies), found.question, *filter(None, [found.opening])]
        quoted = [texts[quote.parsed_text] for quote in quotes]
        yield _in_chat(unit, "answer", unit.accounts[quoted[0].id], quoted, weight=1, answered=found)


def _is_statement(message: Message) -> bool:
    if message.questions or message.text.startswith(SETTINGS):
        return False
    return len(message.terms) >= STATEMENT_TERMS and not chat_statements.is_personal(message.text)


def _in_chat(
    unit: Unit,
    kind: ContributionKind,
    account: str | None,
    texts: Sequence[ParsedText],
    *,
    weight: int = 0,
    evidence: Evidence | None = None,
    answered: AnsweredQuestion | None = None,
) -> Contribution:
    source = texts[0].source
    # An answer is shown as of a day only once all of it has been said.
    dated = answered.replies[-1].evidence.source if answered else source
    return Contribution(
        kind=kind,
        account=account,
        name=source.author or "",
        weight=weight,
        parsed_texts=tuple(text.id for text in texts),
        item=source.item,
        path=source.path,
        origin=unit.origin,
        ts=source.ts,
        day=dated.dated,
        evidence=evidence,
        answered=answered,
    )


def _of_file(unit: Unit) -> Iterator[Contribution]:
    (text,) = unit.parsed_texts
    opening = list(islice(text.blocks(), OPENING_BLOCKS))
    if not opening or text.document.redirect:
        return
    first, author = opening[0][1], text.source.author
    if author and (owner := unit.accounts.get(text.id)):
        yield _in_file("owner", owner, author, text.cite(0, len(shorten(first.text, 80)), first.page))
    if first.mail:
        if first.mail.author and (sender := _SENDER.match(first.text)):
            account = email_principal(sender["address"].lower())
            yield _in_file("sender", account, first.mail.author, text.cite(0, sender.end()))
        return
    # A table with an owner in each row is about other things than the document.
    is_list = sum(bool(block.cells and _BYLINE.search(block.text)) for _, block in opening) > 1
    bylines: dict[ContributionKind, tuple[Evidence, str]] = {}
    for offset, block in opening:
        if block.kind == "code" or len(block.cells) > 2 or (block.cells and is_list):
            continue
        for match in _BYLINE.finditer(block.text[:500]):
            quote = text.cite(offset + match.start("quote"), offset + match.end("quote"), block.page)
            bylines.setdefault("owner" if match["owner"] else "author", (quote, match["names"]))
    for kind, (quote, names) in bylines.items():
        for name in re.split(r", | and | & ", names):
            yield _in_file(kind, name_account(key_of(name)), name, quote)


def _in_file(kind: ContributionKind, account: str, name: str, evidence: Evidence) -> Contribution:
    return Contribution(
        kind=kind,
        account=account,
        name=name,
        weight=1 if kind == "sender" else FOOTPRINT,
        parsed_texts=(evidence.parsed_text,),
        item=evidence.source.item,
        path=evidence.source.path,
        day=evidence.source.dated,
        evidence=evidence,
    )
