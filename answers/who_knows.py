"""Answers "who knows about X?" with the people who own documents on it, answered questions on it or wrote about it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from answers.drafts import Draft
from answers.extractive import excerpts, quoted_answer
from answers.request_context import RequestContext
from answers.retrieve.search import Hit
from answers.wiki_view import WikiView
from compiler.extract.answered_questions import Message, is_about_others, telling_terms
from compiler.extract.contributions import STATEMENT_TERMS
from compiler.pages.generated.people.roster import Person, Roster
from compiler.verify.checked_text import Piece
from compiler.versions.in_force import Versions
from schema.contributions import VERBS, Contribution
from schema.derived import Evidence
from schema.parsed_texts import ParsedText
from store.people.contributions import ContributionReader, StoredContribution
from store.raw import parsed
from text import chat_statements, sentences
from text.plurals import counted
from text.words import clipped

HITS, MAX_PEOPLE, MAX_REASONS, MAX_QUOTE = 24, 3, 2, 300
# What each kind of evidence is worth. A passing remark alone is too little, and so is a fraction of the best person's.
OWNS_TITLE, ANSWERED, OWNS_PASSAGE, STATED, REMARKED = 5, 4, 2, 2, 1
MIN_SCORE, MIN_SHARE_OF_BEST, MAX_FROM_ONE_SOURCE = 2, 0.25, 6
# The share of the topic's words that a text must have.
MIN_COVERAGE = 0.66

_ON = r"(?:about|on|for|with|regarding|in|at|re|around)"
_APPROACH = r"(?:ask|contact|ping|(?:talk|speak|go|turn|reach out) (?:to|with))"
_QUESTION = re.compile(
    r"(?i)\W*(?:who(?:m|['’]?s)?|which (?:person|people|colleagues?))(?: here| else| (?:at|in|on) (?:the )?\w+)? (?:"
    r"(?:(?:would|might|may) )?knows? (?:(?:(?:the )?most|more|a lot|anything|something) )?(?:about )?"
    rf"|(?:should|can|could|do|would|shall) (?:i|we) {_APPROACH} {_ON} "
    rf"|(?:is )?(?:the )?(?:(?:best|right) )?(?:person )?to {_APPROACH} {_ON} "
    rf"|(?:is |are )?(?:the |our |an? )?(?:experts?|go-to(?: person)?|familiar|knowledgeable) {_ON} "
    rf"|(?:has (?:experience|expertise|worked)|can help(?: me| us)?) {_ON} "
    r")(?P<topic>.+)"
)
_NAMES_A_CONTACT = re.compile(
    r"(?i)\b(?:ask|contacts?|reach out|talk to|speak|e-?mail|go(?:es)? to|own(?:s|er|ed by)|knows|experts?|handles"
    r"|looks after|in charge of|responsible for)\b|[#@]\w"
)


@dataclass(frozen=True, kw_only=True)
class _Reason:
    by: StoredContribution
    score: int
    text: str
    cited: tuple[Evidence, ...]


def topic_of(question: str) -> str | None:
    """What the question asks for people about, if it does."""
    match = _QUESTION.fullmatch(" ".join(question.split()).rstrip(" ?.!"))
    return match["topic"] if match and telling_terms(match["topic"]) else None


def with_people(context: RequestContext, topic: str, draft: Draft) -> Draft:
    """Adds the people to a model's answer. Of a quoted answer, only a sentence that says whom to ask stays."""
    topic = context.spell_corrected(topic)
    hits = context.search(topic, HITS)
    with context.wiki() as wiki:
        people = _ranked(wiki, telling_terms(topic), hits)
    lines = [(_piece(name, reasons),) for name, reasons in people]
    cited = [quote for (piece,) in lines for quote in piece.cited]
    said = draft.lines if draft.mode == "model" or draft.lines else _contacts(telling_terms(topic), hits)[:1]
    kept = [
        line
        for line in said
        if draft.mode == "model"
        or (_NAMES_A_CONTACT.search(line[0].text) and not any(map(line[0].cited[0].overlaps, cited)))
    ]
    behind = {text for _, reasons in people for reason in reasons for text in reason.by.record.parsed_texts}
    if lines or kept:  # these are for a question without an answer
        draft = replace(draft, question_back="", searched=(), people_to_ask=())
    return replace(draft, lines=[*kept, *lines], parsed_texts=draft.parsed_texts | behind)


def _contacts(topic: set[str], hits: Sequence[Hit]) -> list[tuple[Piece]]:
    """The documents' sentences that say whom to ask about the topic."""
    groups = excerpts.eligible(hits[0].query, hits) if hits else []
    found = (excerpt for group in groups for excerpt in group if excerpt.evidence.source.kind == "file")
    return [
        (quoted_answer.as_piece(excerpt, disputed=False),)
        for excerpt in found
        if _covers(topic, excerpt.evidence.quote) and _NAMES_A_CONTACT.search(excerpt.evidence.quote)
    ]


def _ranked(wiki: WikiView, topic: set[str], hits: Sequence[Hit]) -> list[tuple[str, list[_Reason]]]:
    reader = ContributionReader(wiki.db, wiki.reader, wiki.team)
    found = [one for one in reader.in_units({hit.unit for hit in hits}) if one.record.account and one.record.weight]
    replaced = Versions(wiki.view).set_aside({one.unit for one in found if not one.record.origin})
    found = [one for one in found if one.unit not in replaced]
    reasons = [*_in_documents(topic, hits, found), *_in_chat(wiki, topic, hits, found)]
    known = Roster(reader).of_accounts({reason.by.record.account or "" for reason in reasons})
    by_person: dict[Person | str, list[_Reason]] = defaultdict(list)
    for reason in sorted(reasons, key=lambda reason: -reason.score):
        person, record = known.get(reason.by.record.account or ""), reason.by.record
        if record.kind != "sender" or (person and person.has_footprint):
            by_person[person or record.name].append(reason)
    scores = {person: _score(own) for person, own in by_person.items()}
    # Somebody who has left cannot be asked, so they are named only if nobody else knows.
    enough = [person for person in scores if scores[person] >= MIN_SCORE]
    enough = [person for person in enough if isinstance(person, str) or not person.has_left] or enough
    best = sorted(enough, key=lambda person: -scores[person])[:MAX_PEOPLE]
    best = [person for person in best if scores[person] >= MIN_SHARE_OF_BEST * scores[best[0]]]
    return [(_described(wiki, person), by_person[person]) for person in best]


def _score(reasons: Sequence[_Reason]) -> int:
    by_unit: dict[int, int] = defaultdict(int)
    for reason in reasons:
        by_unit[reason.by.unit] += reason.score
    return sum(min(score, MAX_FROM_ONE_SOURCE) for score in by_unit.values())


def _covers(topic: set[str], *texts: str) -> bool:
    return len(topic & telling_terms(" ".join(texts))) >= MIN_COVERAGE * len(topic)


def _in_documents(topic: set[str], hits: Sequence[Hit], found: Sequence[StoredContribution]) -> Iterator[_Reason]:
    for one in found:
        record = one.record
        if record.origin or not record.evidence or record.evidence.source.outdated:
            continue
        title = record.evidence.source.title
        text = f"{VERBS[record.kind].lower()} “{title}”"
        own = (hit.passage for hit in hits if hit.unit == one.unit)
        pieces = [piece for passage in own for piece in passage.pieces if _covers(topic, passage.context, piece.quote)]
        pieces = [piece for piece in dict.fromkeys(pieces) if not (piece.is_quoted_mail or piece.picture)]
        if _covers(topic, title) and record.kind != "sender":
            yield _Reason(by=one, score=OWNS_TITLE, text=text, cited=(record.evidence,))
        elif pieces:
            score = OWNS_PASSAGE if pieces[1:] else REMARKED
            yield _Reason(by=one, score=score, text=f"{text}, which mentions it", cited=(record.evidence, pieces[0]))


def _in_chat(
    wiki: WikiView, topic: set[str], hits: Sequence[Hit], found: Sequence[StoredContribution]
) -> Iterator[_Reason]:
    answers: set[int] = set()
    for one in found:
        if not (answered := one.record.answered):
            continue
        question, reply = answered.question, answered.replies[0].evidence
        # A bare yes or no shows little of what its author knows.
        if _covers(topic, question.quote, reply.quote) and len(telling_terms(reply.quote)) > 1:
            answers.update(claim.evidence.parsed_text for claim in answered.replies)
            text = f"answered {_quoted(question)} {_place(one.record)}: {_quoted(reply)}"
            yield _Reason(by=one, score=ANSWERED, text=text, cited=(question, reply))
    authors = {text: one for one in found if one.record.kind == "messages" for text in one.record.parsed_texts}
    pieces: dict[int, Evidence] = {}
    for piece in (piece for hit in hits for piece in hit.passage.pieces):
        if piece.parsed_text in authors.keys() - answers and _covers(topic, piece.quote):
            pieces.setdefault(piece.parsed_text, piece)
    documents = parsed.documents(wiki.db, list(pieces))
    for at, piece in pieces.items():
        one, document = authors[at], documents[at]
        message = Message(ParsedText(id=at, source=piece.source, document=document), one.record.account)
        # Asking about a thing is not knowing it, and a link's preview is not its sender's own words.
        if message.questions or piece.start >= len(message.text) or is_about_others(message.text):
            continue
        spans = sentences.sentences(piece.quote, chat=True)
        is_stated = len(message.terms) > STATEMENT_TERMS or any(
            chat_statements.is_fact(piece.quote[start:end]) for start, end in spans
        )
        text = f"wrote {_place(replace(one.record, day=piece.source.dated))}: {_quoted(piece)}"
        yield _Reason(by=one, score=STATED if is_stated else REMARKED, text=text, cited=(piece,))


def _place(record: Contribution) -> str:
    return f"in #{record.path} on {record.day}"


def _quoted(quote: Evidence) -> str:
    return f"“{clipped(quote.quote, MAX_QUOTE)}”"


def _described(wiki: WikiView, person: Person | str) -> str:
    if isinstance(person, str):
        return person
    notes = [clipped(person.title, 100), "account deactivated" if person.has_left else ""]
    note = "; ".join(filter(None, notes)) if wiki.reader.status == "employee" else ""
    return f"{person.name} ({note})" if note else person.name


def _piece(name: str, reasons: Sequence[_Reason]) -> Piece:
    """The best reasons, each from another source."""
    firsts = list({reason.by.unit: reason for reason in reversed(reasons)}.values())
    shown = sorted(firsts, key=reasons.index)[:MAX_REASONS]
    others = len(firsts) - len(shown)
    more = f" That is {MAX_REASONS} of {counted(len(firsts), 'source')} found." if others else ""
    text = f"{name} {', and '.join(reason.text for reason in shown)}"
    return Piece(
        text=(text if text.endswith((".”", "!”")) else f"{text}.") + more,
        cited=[quote for reason in shown for quote in reason.cited],
        opens="bullet",
        level=1,
        attributed=True,
    )
