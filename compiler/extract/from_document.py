"""Extracts a document's key facts without a model, each with the context that it needs."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compiler.chunk import passages
from compiler.extract import title_and_type
from compiler.link import conflicts_and_duplicates
from schema.derived import Claim, ClaimKind, Extraction, Mention, MentionWeight, Passage, Subject, is_address
from schema.documents import Block, Hyperlink
from schema.parsed_texts import ParsedText, Unit
from text import sentences
from text.naming import key_phrases
from text.words import key_of, words

# What one page holds of one document. Search covers the rest.
MAX_CLAIMS, MAX_ROWS, MAX_CLAIM_LENGTH = 250, 60, 1500

_FILLER = re.compile(
    r"(welcome\b|congratulations|thanks|thank you|good luck|read on|let['’]s|we hope"
    r"|we['’]re (so )?(glad|excited|happy)|(still have )?questions\?|table of contents|on this page)",
    re.IGNORECASE,
)
_PAGE_TURN = re.compile(r"(?i)\W*(back|return|jump|next|previous)( to| step:|:| page).{0,100}|.{0,100} [>»→]")
_NAMES = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z]\w|[@#]\w|://")


@dataclass(frozen=True)
class _Passages:
    """Cuts the passages each time that they are wanted, so that those of a long text are never all in memory."""

    parsed_text: ParsedText
    subject: Subject

    def __iter__(self) -> Iterator[Passage]:
        return passages.of_document(self.parsed_text, self.subject)


def extract(unit: Unit) -> Extraction:
    (parsed_text,) = unit.parsed_texts
    claims, omitted = _within_limits(_claims(parsed_text, unit.origin))
    targets = (
        title_and_type.address(link.url, parsed_text.source.path, unit.origin)
        for block in parsed_text.document.blocks
        for link in block.links
    )
    refers = {target for target in targets if target}
    subject = title_and_type.describe(parsed_text, unit.origin, refers=refers, omitted=omitted)
    if subject.redirect:
        return Extraction(subject=subject, claims=(), passages=())
    opening = next((claim for claim in claims if claim.portable), None)
    titled = [
        replace(mention, weight=MentionWeight.CONTEXT)
        for mention in key_phrases.mentions(f"on {subject.name}", chat=False)
        if mention.named
    ]
    return Extraction(
        subject=subject if claims else None,
        claims=tuple((claim, _mentions(claim, titled if claim is opening else [])) for claim in claims),
        passages=_Passages(parsed_text, subject),
    )


def _claims(parsed_text: ParsedText, origin: str) -> Iterator[Claim]:
    previous = None
    found = False
    lead_in = None  # the block above the list that is being read
    for index, ((offset, block, headings), after) in enumerate(
        passages.with_next(passages.under_headings(parsed_text))
    ):
        following = after[1] if after and after[2] == headings else None
        before = previous[0] if previous and previous[1] == headings else None
        previous = block, headings
        lead_in = before if before is None or not before.level else lead_in
        if _is_navigation(block, lead_in) or (index == 0 and key_of(block.text) == key_of(parsed_text.source.title)):
            continue
        for start, end, leads in _key_spans(block, following):
            text = block.text[start:end]
            links = tuple(links_in(block, start, end, parsed_text.source.path, origin))
            found = True
            yield Claim(
                evidence=parsed_text.cite(offset + start, offset + end, block.page),
                kind=kind_of(block),
                headings=headings,
                block=index,
                level=block.level if block.kind != "heading" else 0,
                number=block.number,
                links=links,
                cells=block.cells if (start, end) == (0, len(block.text)) else (),
                portable=not leads and _is_portable(text, block, lead_in, headings),
            )
    if not found and previous:  # every document with content reaches a page
        offset, block, _ = next(passages.under_headings(parsed_text))
        yield Claim(
            evidence=parsed_text.cite(offset, offset + min(len(block.text), MAX_CLAIM_LENGTH)), kind="statement"
        )


def kind_of(block: Block) -> ClaimKind:
    return block.kind if block.kind == "item" or block.kind == "row" or block.kind == "code" else "statement"


def _key_spans(block: Block, following: Block | None) -> Iterator[tuple[int, int, bool]]:
    """The parts of a block that belong on a page, and whether each leads into the next block."""
    text = block.text
    if not words(text):
        return
    introduces = following is not None and (
        following.level > block.level or (block.kind == "paragraph" and following.kind in ("row", "code"))
    )
    if block.kind != "paragraph" and len(text) <= MAX_CLAIM_LENGTH:
        yield 0, len(text), introduces
        return
    spans = list(sentences.short_statements(text, MAX_CLAIM_LENGTH))
    needed = introduces or (following is not None and sentences.refers_back(following.text))
    opening = True
    for index, (start, end) in enumerate(spans):
        statement, last = text[start:end], index == len(spans) - 1
        linked = any(start <= link.start < end for link in block.links)
        specific = linked or sentences.has_figure(statement) or sentences.has_rule(statement)
        if not specific and not (last and needed) and _FILLER.match(statement):
            continue
        if opening or specific or (last and needed) or _NAMES.search(statement) or len(spans) <= 2:
            yield start, end, last and introduces
            opening = opening and sentences.is_question(statement)


def _is_navigation(block: Block, lead_in: Block | None) -> bool:
    if block.kind == "item" and lead_in and lead_in.text.endswith(":") and not _FILLER.match(lead_in.text):
        return False  # its links may lead to sections below, but it completes a sentence
    anchored = sum(link.end - link.start for link in block.links if link.url.startswith("#"))
    return anchored >= 0.9 * len(block.text) or bool(block.links and _PAGE_TURN.fullmatch(block.text))


def links_in(block: Block, start: int, end: int, path: str, origin: str) -> Iterator[Hyperlink]:
    for link in block.links:
        target = title_and_type.address(link.url, path, origin) or link.url
        if link.start < end and link.end > start and not link.url.startswith("@"):
            yield Hyperlink(start=max(link.start, start) - start, end=min(link.end, end) - start, url=target)


def _is_portable(text: str, block: Block, before: Block | None, headings: tuple[str, ...]) -> bool:
    """Whether a claim can be understood on another page, away from its document."""
    if block.kind in ("code", "heading") or block.level > 1 or block.number is not None:
        return False
    if block.kind == "item" and not (text[0].isupper() and (len(words(text)) >= 8 or text.endswith("."))):
        return False
    introduced = before is not None and before.text.endswith(":")
    if block.kind == "item" and introduced and not re.match(r".{1,60} [-–—] ", text):
        return False
    if sum(link.end - link.start for link in block.links) > 0.8 * len(block.text):
        return False
    return not (
        len(text) < 20
        or len(text) > 600
        or text.endswith(":")
        or sentences.is_question(text)
        or sentences.refers_back(text)
        or sentences.points_elsewhere(text)
        or any(map(sentences.is_example, (text, *headings)))
        or (before is not None and introduced and sentences.is_example(before.text))
    )


def _within_limits(claims: Iterable[Claim]) -> tuple[list[Claim], int]:
    """The claims that fit a page, and how many do not.

    Every section keeps its opening before any keeps more, and each is cut only at its end.
    """
    count, depth = 0, Counter[tuple[str, ...]]()

    def ranked() -> Iterator[tuple[int, int, Claim]]:
        nonlocal count
        rows = 0
        for count, claim in enumerate(claims, 1):
            rows = rows + 1 if claim.kind == "row" else 0
            if rows <= MAX_ROWS:
                depth[claim.headings] += 1
                yield depth[claim.headings], count, claim

    chosen = sorted(heapq.nsmallest(MAX_CLAIMS, ranked()), key=lambda kept: kept[1])
    return [claim for _, _, claim in chosen], count - len(chosen)


def _mentions(claim: Claim, inherited: list[Mention]) -> tuple[Mention, ...]:
    if not claim.portable:
        return ()
    found = [
        *key_phrases.mentions(claim.text, chat=False),
        *inherited,
        *conflicts_and_duplicates.duplicate_mentions(claim.text),
    ]
    if claim.kind == "row":  # only its first cell says what a row is about
        first = claim.text[claim.cells[0].start : claim.cells[0].end] if claim.cells else ""
        found = [*inherited, Mention(key=key_of(first), name=first, weight=MentionWeight.CONTEXT, named=False)]
    elif sentences.has_figure(claim.text) or sentences.has_rule(claim.text):
        heading = claim.headings[-1] if claim.headings else ""
        if len(words(heading)) > 1 and not claim.evidence.is_quoted_mail:
            found.append(Mention(key=key_of(heading), name=heading, weight=MentionWeight.CONTEXT, named=False))
        found += [
            Mention(key=link.url, name="", weight=MentionWeight.CONTEXT, named=False)
            for link in claim.links
            if is_address(link.url)
        ]
    return tuple(mention for mention in key_phrases.strongest(found) if mention.key)
