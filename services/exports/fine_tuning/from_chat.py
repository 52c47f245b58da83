"""Questions that colleagues asked in chat, with the claims that answered them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from inference.reranker import Reranker
from schema.derived import Evidence
from services.exports.fine_tuning import questions
from services.exports.fine_tuning.pairs import PairDraft
from store.wiki import export_queries
from store.wiki.wiki_reader import StoredClaim, WikiReader
from text import chat_statements, sentences
from text.naming.names import PERSON
from text.word_lists import VAGUE_WORDS
from text.words import URL, readable, terms, words

BATCH_SIZE = 200
# Outside a thread, a reply must come within this many messages and seconds.
REPLY_MESSAGES, REPLY_SECONDS = 4, 3600
MIN_ANSWER_LOGIT = 0.0
_ADDRESS = re.compile(
    rf"(?:(?:{PERSON}|(?i:hi|hey|hello|all|team|folks|everyone|so|also|and|but|ok|btw|quick question|question))\b\W+)*"
)
_NEEDS_CONTEXT = re.compile(
    r"(?i)\b(this|these|those|it|its|they|them|their|he|she|him|her|his|here|above|else|other|one|same|your?|y.all)\b"
    r"|(?<!\w\w\w\w )\bthat\b|\bthat\W*$|@|\[redacted\]"
)
_TIME_BOUND = re.compile(
    r"(?i)\b(today|tonight|tomorrow|yesterday|now|next|last|latest|current(ly)?|still|yet|when|did|was|were|\w+day)\b"
)

MessagePieces = list[Evidence]


def drafts(view: WikiReader, load_reranker: Callable[[], Reranker]) -> Iterator[tuple[PairDraft, list[StoredClaim]]]:
    """Yields each question with its answer, and the stored claims that the answer is made of."""
    units = export_queries.chats_with_questions(view.db, view.reader, view.team)
    for group in (units[at : at + BATCH_SIZE] for at in range(0, len(units), BATCH_SIZE)):
        chats = export_queries.chat_texts(view.db, view.reader, view.team, group)
        stated: dict[int, list[StoredClaim]] = defaultdict(list)
        for stored in view.claims_in(group):
            stated[stored.claim.evidence.parsed_text].append(stored)
        for chat in (chats[unit] for unit in group if unit in chats):
            for asked, replies in _exchanges(_messages(chat.pieces), threaded=chat.threaded):
                candidates = [stated[reply[0].parsed_text] for reply in replies if stated[reply[0].parsed_text]]
                answer = _answering(load_reranker(), asked, candidates) if candidates else []
                if answer:
                    claims = tuple(stored.claim for stored in answer)
                    yield PairDraft(kind="reply", question=_worded(asked), claims=claims, asked=asked), answer


def _messages(pieces: set[Evidence]) -> list[MessagePieces]:
    ordered = sorted(pieces, key=lambda piece: (_time(piece), piece.source.item, piece.start))
    return [list(group) for _, group in groupby(ordered, lambda piece: piece.parsed_text)]


def _time(evidence: Evidence) -> float:
    return float(evidence.source.ts or 0)


def _exchanges(messages: Sequence[MessagePieces], *, threaded: bool) -> Iterator[tuple[Evidence, list[MessagePieces]]]:
    """Each self-contained question, with what other people said before the next question."""
    for at, message in enumerate(messages):
        if asked := _question(message):
            after = messages[at + 1 :]
            if not threaded or at:
                after = [
                    reply
                    for reply in after[:REPLY_MESSAGES]
                    if threaded or _time(reply[0]) - _time(asked) <= REPLY_SECONDS
                ]
                after = list(takewhile(lambda reply: not sentences.is_question(reply[-1].quote), after))
            yield asked, [reply for reply in after if reply[0].source.author != asked.source.author]


def _question(message: MessagePieces) -> Evidence | None:
    spans = [(piece, *span) for piece in message for span in sentences.sentences(piece.quote, chat=True)]
    asked = [(piece, start, end) for piece, start, end in spans if sentences.is_question(piece.quote[start:end])]
    if len(asked) != 1 or any(chat_statements.is_personal(piece.quote) for piece in message):
        return None
    piece, start, end = asked[0]
    start += len(lead[0]) if (lead := _ADDRESS.match(piece.quote[start:end])) else 0
    text = piece.quote[start:end]
    open_to_all = re.match(r"(?i)any(one|body)? ", text) and text.endswith("?")
    content_terms = terms(" ".join(word for word in words(text) if word not in VAGUE_WORDS))
    if (
        not (questions.is_asked(text) or open_to_all)
        or _NEEDS_CONTEXT.search(text)
        or URL.search(text)
        or len(text) > 300
    ):
        return None
    return replace(piece, start=piece.start + start, quote=text) if content_terms else None


def _answering(reranker: Reranker, asked: Evidence, replies: Sequence[list[StoredClaim]]) -> list[StoredClaim]:
    """Keeps the replies that answer the question. What follows a question is often about something else."""
    scores = reranker.scores(
        asked.quote, [readable(" ".join(stored.claim.text for stored in group)) for group in replies]
    )
    return [
        stored for group, score in zip(replies, scores, strict=True) if score > MIN_ANSWER_LOGIT for stored in group
    ]


def _worded(asked: Evidence) -> str:
    source, text = asked.source, " ".join(asked.quote.split())
    when = f", on {source.dated}" if source.dated and _TIME_BOUND.search(text) else ""
    return f"In {source.title}{when}: {text[0].upper()}{text[1:]}"
