"""Extracts claims from a conversation without a model. Questions, proposals and small talk are left out."""

import re
from collections.abc import Iterator
from dataclasses import replace

from compiler.chunk import passages
from compiler.extract import title_and_type
from compiler.link import conflicts_and_duplicates
from schema.derived import Claim, Extraction, Mention, MentionWeight
from schema.documents import Block, Hyperlink
from schema.parsed_texts import ParsedText, Unit
from text import chat_statements, sentences
from text.naming import key_phrases
from text.word_lists import GENERIC_WORDS, OPEN_CHANNELS, SOCIAL_CHANNELS
from text.words import URL, key_of, words


def extract(unit: Unit) -> Extraction:
    channel = _channel_subject(unit.parsed_texts[0].source.path)
    social = is_social(unit)
    # A reply is about what its thread's opening names.
    opening = unit.parsed_texts[0].document.blocks[:1] if unit.threaded else ()
    inherited = [
        replace(mention, weight=MentionWeight.CONTEXT, named=False)
        for block in opening
        for mention in key_phrases.mentions(block.text[:300], chat=True)
        if mention.named or " " in mention.name or mention.name[0].isupper()
    ]
    claims = []
    for parsed_text in unit.parsed_texts:
        for claim in _claims(parsed_text):
            found = _mentions(claim)
            specific = claim.kind == "link" or sentences.has_figure(claim.text) or any(m.named for m in found)
            if social or parsed_text.id in unit.automated:  # neither small talk nor a feed makes a subject
                found = [replace(mention, named=False) for mention in found]
            elif channel and specific and not claim.text.lower().startswith(("i ", "i'", "i’")):
                found.append(channel)
            if parsed_text is not unit.parsed_texts[0]:
                found += inherited
            claims.append(
                (
                    claim,
                    tuple(key_phrases.strongest([*found, *conflicts_and_duplicates.duplicate_mentions(claim.text)])),
                )
            )
    return Extraction(
        subject=None,
        claims=tuple(claims),
        passages=tuple(passages.of_chat(unit)),
        people=frozenset(
            key for message in unit.parsed_texts if message.id not in unit.automated for key in _people(message)
        ),
    )


def is_social(unit: Unit) -> bool:
    return "".join(words(unit.parsed_texts[0].source.path)) in SOCIAL_CHANNELS


def _mentions(claim: Claim) -> list[Mention]:
    if claim.kind != "link":
        return key_phrases.mentions(claim.text, chat=True)
    # A web page's words may join a subject, but only what colleagues write makes one.
    return [replace(mention, named=False) for mention in key_phrases.mentions(claim.text.partition("\n")[0], chat=True)]


def _claims(parsed_text: ParsedText) -> Iterator[Claim]:
    if chat_statements.is_personal(parsed_text.text):
        return
    placed = list(parsed_text.blocks())
    for index, (offset, block) in enumerate(placed):
        if block.kind not in ("paragraph", "item"):
            continue
        facts = list(_facts(block.text, linked=bool(block.links) or any(b.kind == "preview" for _, b in placed)))
        shared = _shared_link(block)
        if shared and (not facts or len(words(block.text[: shared.start])) < 4):
            yield _link_claim(parsed_text, offset, block, shared, placed[index + 1 : index + 2])
            continue
        for start, end in facts:
            links = tuple(
                replace(link, start=link.start - start, end=link.end - start)
                for link in block.links
                if start <= link.start and link.end <= end and not link.url.startswith("@")
            )
            if block.text[start:end].endswith(":"):  # a lead-in counts only with its list
                listed = _list_end(placed[index + 1 :])
                if not listed:
                    continue
                end = listed - offset
            if end - start <= 900:
                evidence = parsed_text.cite(offset + start, offset + end)
                yield Claim(evidence=evidence, kind="statement", links=links, portable=True)


def _shared_link(block: Block) -> Hyperlink | None:
    """The link that ends a line, if it has a title."""
    last = block.links[-1] if block.links else None
    if last and last.end == len(block.text) and last.url.startswith("http"):
        title = block.text[last.start :]
        return last if len(title) > 3 and not URL.search(title) and title not in last.url.split("/")[2:3] else None
    return None


def _link_claim(
    parsed_text: ParsedText, offset: int, block: Block, link: Hyperlink, following: list[tuple[int, Block]]
) -> Claim:
    """The link's title, with the first sentence of its preview."""
    end = offset + link.end
    for at, preview in following:
        length = next((b for _, b in sentences.sentences(preview.text)), 0)
        if preview.kind == "preview" and len(block.links) == 1 and 20 <= length <= 300:
            end = at + length
    evidence = parsed_text.cite(offset + link.start, end)
    return Claim(
        evidence=evidence, kind="link", links=(replace(link, start=0, end=link.end - link.start),), portable=True
    )


def _list_end(rest: list[tuple[int, Block]]) -> int | None:
    end = None
    for offset, block in rest:
        if block.kind != "item":
            break
        end = offset + len(block.text)
    return end


def _facts(text: str, *, linked: bool) -> Iterator[tuple[int, int]]:
    """Each stated sentence, with those after it that refer back to it."""
    current: tuple[int, int] | None = None
    for start, end in sentences.sentences(text, chat=True):
        sentence = text[start:end]
        if current and chat_statements.is_stated(sentence) and sentences.refers_back(sentence):
            current = (current[0], end)
            continue
        if current:
            yield current
        current = (start, end) if chat_statements.is_fact(sentence, linked=linked and end == len(text)) else None
    if current:
        yield current


def _channel_subject(channel: str) -> Mention | None:
    name = title_and_type.humanise(re.sub(r"^(proj|project|team|eng|help|ask|wg|inc)[-_]", "", channel))
    if not key_of(name) or name.lower().replace(" ", "") in GENERIC_WORDS | OPEN_CHANNELS:
        return None
    return Mention(key=key_of(name), name=name, weight=MentionWeight.NEARBY, named=False)


def _people(parsed_text: ParsedText) -> Iterator[str]:
    """No page is made about a person: without a model, work cannot be told from gossip."""
    for name in [parsed_text.source.author or "", *chat_statements.persons(parsed_text.text)]:
        if name.split():
            yield from (key_of(name), key_of(name.split()[0]))
