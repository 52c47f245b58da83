"""Has the model suggest a new wording for each passage that chat has newly overtaken, and checks it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from answers.wiki_view import WikiView
from compiler.link import conflicts_and_duplicates
from compiler.verify import checker
from compiler.verify.evidence import EvidenceEntry, Origin, Statement
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, one_line, prompt
from schema.derived import Claim
from schema.errors import ModelError, ReplyError
from schema.logs import Loggable
from schema.progress import Progress
from schema.settings import Settings
from services.overtaken import passages
from services.overtaken.passages import Overtaken
from store.acl import access
from store.db import Connection, session
from store.db.database import changing_items
from store.wiki import overtaken
from store.wiki.overtaken import Pair, UnwordedPair

# Passages in one call, so that the reply fits a small model's output.
MAX_PASSAGES, MAX_BATCH_TOKENS = 30, 6000
_BACKGROUND = "New wordings for passages of documents. Each passage holds except where its messages change it."


class Wording(BaseModel):
    n: int
    text: str | None = None


class Wordings(BaseModel):
    wordings: list[Wording]


@dataclass(frozen=True, kw_only=True)
class _Batch:
    """The documents of one ACL and the chat of one ACL. Whoever can read one of its pairs can read them all."""

    pairs: Sequence[UnwordedPair]
    to_reword: Sequence[Overtaken]


def instructions() -> Prompt[Wordings]:
    return prompt(__package__, "suggest", Wordings)


def suggest_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    """After an outage the work stays pending. After an unusable reply it does too, but owners are told meanwhile."""
    for batch, outcome in gateway.each(
        lambda batch: _reword(gateway, batch.to_reword), _batches(db, settings, gateway)
    ):
        if isinstance(outcome, ReplyError):
            progress.announce(Loggable("Warning: no wording was suggested for an overtaken document. %s", outcome))
        elif isinstance(outcome, ModelError):
            continue
        wordings = {} if isinstance(outcome, ModelError) else outcome
        with changing_items(db):
            overtaken.save_wordings(db, batch.pairs, wordings, failed=isinstance(outcome, ReplyError))


def _batches(db: Connection, settings: Settings, gateway: Gateway) -> Iterator[_Batch]:
    by_acls = defaultdict(list)
    for unworded in overtaken.unworded(db):
        by_acls[unworded.document_acl, unworded.chat_acl].append(unworded)
    for acls, pairs in by_acls.items():
        if gateway.halted:
            return
        news = {one.pair: one.document for one in pairs if one.is_news}
        with db.transaction():
            session.read_snapshot(db)
            # What a third ACL says must not decide whether these readers get a wording.
            reader = replace(access.unrestricted_reader(db), within=acls, ignore_expiry=True)
            found = passages.find(WikiView(db=db, reader=reader, team=None), items={*news.values()}) if news else []
            units = {unit for pair in news for unit, _ in pair}
            sendable = access.sendable_among(db, access.outbound(db, settings), units)
        wanted = (one for one in found if one.pair in news and one.can_be_reworded)
        yield _Batch(pairs=pairs, to_reword=[one for one in wanted if {unit for unit, _ in one.pair} <= sendable])


def _reword(gateway: Gateway, found: Sequence[Overtaken]) -> dict[Pair, str]:
    if not found:
        return {}
    entries = [*map(_entry, found)]
    replies = gateway.ask_each(
        instructions(), entries, max_tokens=MAX_BATCH_TOKENS, max_entries=MAX_PASSAGES, otherwise={"text": None}
    )
    proposed = [
        (one, Statement(text=text, evidence=_evidence(one), origin=_origin(entry)))
        for one, entry, reply in zip(found, entries, replies, strict=True)
        if _is_new(text := one_line(reply["text"] or ""), one.passage.claim)
    ]
    verdicts = checker.check_for_wiki(gateway, [statement for _, statement in proposed], stated_only=True)
    return {
        one.pair: verdict.statement.text
        for (one, _), verdict in zip(proposed, verdicts, strict=True)
        if not verdict.problem and _is_new(verdict.statement.text, one.passage.claim)
    }


def _entry(one: Overtaken) -> Entry:
    """It has the sources' own words, so the stored reply still serves when the model words the claim anew."""
    passage, *messages = _evidence(one)
    lines = [f"Passage: {passage.text}", f"From: {passage.place}"]
    for message in messages:
        source = message.quotes[0].source
        lines.append(f"> {source.author or 'Someone'}, {source.dated}: {message.text}")
    parsed_texts = frozenset(quote.parsed_text for quote in one.quotes)
    return Entry(text="\n  ".join(map(one_line, lines)), parsed_texts=parsed_texts)


def _evidence(one: Overtaken) -> tuple[EvidenceEntry, ...]:
    old = one.passage.claim
    # Without the file's date and author, an edit elsewhere in it costs no new check.
    quote = replace(old.evidence, source=replace(old.evidence.source, dated=None, author=None))
    place = " › ".join([quote.source.title, *old.headings])
    said = sorted(one.statement.claim.quotes, key=lambda quote: (quote.source.ts or "", quote.start))
    return (
        EvidenceEntry(text=quote.quote, quotes=(quote,), place=place, links=old.links, note="before the change"),
        *(EvidenceEntry(text=quote.quote, quotes=(quote,), place="chat", kind="message") for quote in said),
    )


def _origin(entry: Entry) -> Origin:
    return Origin(parsed_texts=entry.parsed_texts, background=_BACKGROUND)


def _is_new(text: str, passage: Claim) -> bool:
    return bool(text) and conflicts_and_duplicates.wording(text) != conflicts_and_duplicates.wording(passage.text)
