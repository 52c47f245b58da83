"""Questions that colleagues asked in chat, with the claims that answered them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from inference.reranker import Reranker
from schema.derived import Evidence
from services.exports.fine_tuning import questions
from services.exports.fine_tuning.pairs import Draft
from store.wiki import export_queries
from store.wiki.wiki_reader import StoredClaim, WikiReader
from text import chat_statements, sentences
from text.key_phrases import PERSON
from text.word_lists import VAGUE_WORDS
from text.words import URL, readable, terms, words

AT_ONCE = 200
# Outside a thread, the messages and seconds within which a reply comes. The logit from which it answers.
FOLLOWING, SECONDS, ANSWERS = 4, 3600, 0.0
_ADDRESS = re.compile(
    rf"(?:(?:{PERSON}|(?i:hi|hey|hello|all|team|folks|everyone|so|also|and|but|ok|btw|quick question|question))\b\W+)*"
)
_LEANING = re.compile(
    r"(?i)\b(this|these|those|it|its|they|them|their|he|she|him|her|his|here|above|else|other|one|same|your?|y.all)\b"
    r"|(?<!\w\w\w\w )\bthat\b|\bthat\W*$|@|\[redacted\]"
)
_FLEETING = re.compile(
    r"(?i)\b(today|tonight|tomorrow|yesterday|now|next|last|latest|current(ly)?|still|yet|when|did|was|were|\w+day)\b"
)

Message = list[Evidence]


def drafts(view: WikiReader, load_reranker: Callable[[], Reranker]) -> Iterator[tuple[Draft, list[StoredClaim]]]:
    """Each with its claims as they are stored."""
    units = export_queries.chats_with_questions(view.db, view.reader, view.team)
    for some in (units[at : at + AT_ONCE] for at in range(0, len(units), AT_ONCE)):
        chats = export_queries.chat_texts(view.db, view.reader, view.team, some)
        stated: dict[int, list[StoredClaim]] = defaultdict(list)
        for held in view.held_in(some):
            stated[held.claim.evidence.parsed_text].append(held)
        for chat in (chats[unit] for unit in some if unit in chats):
            for asked, replies in _exchanges(_messages(chat.pieces), threaded=chat.threaded):
                candidates = [stated[each[0].parsed_text] for each in replies if stated[each[0].parsed_text]]
                answer = _answering(load_reranker(), asked, candidates) if candidates else []
                if answer:
                    claims = tuple(each.claim for each in answer)
                    yield Draft(kind="reply", question=_worded(asked), claims=claims, asked=asked), answer


def _messages(pieces: set[Evidence]) -> list[Message]:
    ordered = sorted(pieces, key=lambda each: (_time(each), each.source.item, each.start))
    return [list(some) for _, some in groupby(ordered, lambda each: each.parsed_text)]


def _time(evidence: Evidence) -> float:
    return float(evidence.source.ts or 0)


def _exchanges(messages: Sequence[Message], *, threaded: bool) -> Iterator[tuple[Evidence, list[Message]]]:
    """Each question that stands alone, with what others said before the next one was asked."""
    for at, message in enumerate(messages):
        if asked := _question(message):
            after = messages[at + 1 :]
            if not threaded or at:
                after = [each for each in after[:FOLLOWING] if threaded or _time(each[0]) - _time(asked) <= SECONDS]
                after = list(takewhile(lambda each: not sentences.is_question(each[-1].quote), after))
            yield asked, [each for each in after if each[0].source.author != asked.source.author]


def _question(message: Message) -> Evidence | None:
    spans = [(piece, *span) for piece in message for span in sentences.sentences(piece.quote, chat=True)]
    asked = [(piece, start, end) for piece, start, end in spans if sentences.is_question(piece.quote[start:end])]
    if len(asked) != 1 or any(chat_statements.is_personal(piece.quote) for piece in message):
        return None
    piece, start, end = asked[0]
    start += len(lead[0]) if (lead := _ADDRESS.match(piece.quote[start:end])) else 0
    text = piece.quote[start:end]
    open_to_all = re.match(r"(?i)any(one|body)? ", text) and text.endswith("?")
    telling = terms(" ".join(word for word in words(text) if word not in VAGUE_WORDS))
    if not (questions.is_asked(text) or open_to_all) or _LEANING.search(text) or URL.search(text) or len(text) > 300:
        return None
    return replace(piece, start=piece.start + start, quote=text) if telling else None


def _answering(reranker: Reranker, asked: Evidence, replies: Sequence[list[StoredClaim]]) -> list[StoredClaim]:
    """What follows a question is often about something else."""
    scores = reranker.scores(asked.quote, [readable(" ".join(each.claim.text for each in some)) for some in replies])
    return [each for some, score in zip(replies, scores, strict=True) if score > ANSWERS for each in some]


def _worded(asked: Evidence) -> str:
    source, text = asked.source, " ".join(asked.quote.split())
    when = f", on {source.dated}" * bool(source.dated and _FLEETING.search(text))
    return f"In {source.title}{when}: {text[0].upper()}{text[1:]}"
