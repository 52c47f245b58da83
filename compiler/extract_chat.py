"""The extractive extract step for a conversation: what was stated, apart from what was only said."""

import re
from collections.abc import Iterator
from dataclasses import replace

from compiler import passages, phrases, sentences
from compiler.vocabulary import FUNCTION_WORDS, GENERIC_WORDS, VAGUE_WORDS
from compiler.words import URL, key_of, words
from schema.derived import Claim, Extraction, Mention
from schema.documents import Block, Hyperlink
from schema.renditions import Rendition, Unit

_LEAD = re.compile(
    r"(?:(?:@[\w.-]+(?: [A-Z][\w'’-]+)*|yes|yeah|yep|ok|okay|oh|so|also|and|btw|fyi)(?:[,:!]+\s*|\s+))*",
    re.IGNORECASE,
)
_NOT_STATED = re.compile(
    r"""
    # greetings, thanks and applause
      ^(hi|hello|hey|good\s(morning|afternoon|evening|night|luck)|morning|welcome|happy|congrat\w*|sorry|wow|whoa
        |nice|cool|awesome|great|love|glad|haha\w*|lol|looks?\s(good|great|like)|sounds|have\sa|hope|wish)\b
    | \b(thanks|thank\syou|thx|cheers|excited|looking\sforward|can.t\swait)\b
    # questions without their mark
    | ^(who|what|why|how|anyone|anybody|does|did|do\s(you|we)|(is|are)\s(there|it|you|we)|(can|could|would|should|shall)\s(we|you|i|some\w+))\b
    # proposals, wishes and guesses
    | \b(let.?s|maybe|perhaps|probably|hopefully|might|what\sif|how\sabout|(we|i|you)\s(could|should)|could\s(be|do|also|use)
        |would\s(be|love|like)|(i|we|it|that).d|propos(e|al)|suggest|wonder\w*|thinking|not\ssure|feel\sfree
        |let\s(me|us)\sknow|if\sany(one|body)|jk|kidding)\b
    | \bi\s(\w+\s)?(think|thought|guess|hope|feel|bet|wish|want|like|love|suppose|believe|agree|know|need)\b
    # RSVPs and personal plans
    | \b(count\sme|see\s(you|y.all|ya)|i.m\s(in|down|going|gonna|coming|running|out|on\smy)|i.ll|i\s(will|can|won.t)
        |make\sit|be\sthere|works\sfor\sme)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PERSONAL = re.compile(
    r"\b(my|his|her|their|our|\w+['’]s) (wife|husband|partner|girlfriend|boyfriend|son|daughter|kids?|baby|mom|mum|dad"
    r"|mother|father|family|wedding|funeral|surgery|doctor|therapist|birthday|diagnosis)\b"
    r"|\b(is|am|was|been|['’]s|['’]m|feeling|got|out|off) (sick(?! (leave|days?|time|pay))|ill|unwell|pregnant|engaged"
    r"|married|divorc\w+|diagnosed|in (the )?hospital|having (a baby|surgery)|on (\w+ )?leave)\b|\bpassed away\b",
    re.IGNORECASE,
)


def extract(unit: Unit) -> Extraction:
    channel = unit.renditions[0].source.path
    known = frozenset(_channel_keys(channel))
    # A reply is about what its thread's opening names.
    opening = unit.renditions[0].document.blocks[:1] if unit.threaded else ()
    inherited = [
        replace(mention, weight=2, named=False)
        for block in opening
        for mention in phrases.mentions(block.text[:300], chat=True, known=known)
        if mention.named or " " in mention.name or mention.name[0].isupper()
    ]
    claims = []
    for rendition in unit.renditions:
        for claim in _claims(rendition):
            found = [*phrases.mentions(claim.text, chat=True, known=known), *inherited]
            if claim.text.startswith(("Channel topic:", "Channel purpose:")):
                found += [Mention(key=key, name=channel, weight=3, named=False) for key in sorted(known)]
            if rendition.id in unit.automated:  # a feed's repetitions do not make a subject
                found = [replace(mention, named=False) for mention in found]
            claims.append((claim, tuple(phrases.strongest(found))))
    return Extraction(
        subject=None,
        claims=tuple(claims),
        passages=tuple(passages.of_chat(unit, [claim for claim, _ in claims])),
        people=frozenset(key for each in unit.renditions if each.id not in unit.automated for key in _people(each)),
    )


def _claims(rendition: Rendition) -> Iterator[Claim]:
    if _PERSONAL.search(rendition.text):
        return
    placed = list(rendition.blocks())
    for index, (offset, block) in enumerate(placed):
        if block.kind not in ("paragraph", "item"):
            continue
        if _is_shared_link(block):
            evidence = rendition.cite(offset, offset + len(block.text))
            yield Claim(evidence=evidence, kind="link", links=block.links, portable=True)
            continue
        for start, end in _facts(block.text):
            links = tuple(
                Hyperlink(start=link.start - start, end=link.end - start, url=link.url)
                for link in block.links
                if start <= link.start and link.end <= end and not link.url.startswith("@")
            )
            if block.text[start:end].endswith(":"):  # a lead-in counts only with its list
                listed = _list_end(placed[index + 1 :])
                if not listed:
                    continue
                end = listed - offset
            if end - start <= 900:
                evidence = rendition.cite(offset + start, offset + end)
                yield Claim(evidence=evidence, kind="statement", links=links, portable=True)


def _list_end(rest: list[tuple[int, Block]]) -> int | None:
    end = None
    for offset, block in rest:
        if block.kind != "item":
            break
        end = offset + len(block.text)
    return end


def _is_shared_link(block: Block) -> bool:
    labelled = sum(link.end - link.start for link in block.links)
    return labelled >= 0.9 * len(block.text) > 0 and not URL.search(block.text) and len(words(block.text)) > 1


def _facts(text: str) -> Iterator[tuple[int, int]]:
    """Each stated sentence, with those after it that lean on it."""
    current: tuple[int, int] | None = None
    for start, end in sentences.sentences(text):
        sentence = text[start:end]
        lead = _LEAD.match(sentence)
        core = URL.sub("", sentence[lead.end() if lead else 0 :]).strip()
        stated = not sentences.is_question(core) and not _NOT_STATED.search(core)
        if current and stated and sentences.leans_back(sentence):
            current = (current[0], end)
            continue
        if current:
            yield current
        current = (start, end) if stated and _is_substantive(core) and not sentences.leans_back(core) else None
    if current:
        yield current


def _is_substantive(text: str) -> bool:
    found = words(re.sub(r"@[\w.-]+(?: [A-Z][\w'’-]+)*", "", text))
    content = [word for word in found if word not in FUNCTION_WORDS and word not in VAGUE_WORDS]
    return len(found) >= 5 and len(content) >= 3


def _channel_keys(channel: str) -> Iterator[str]:
    name = re.sub(r"^(proj|project|team|eng|help|ask|wg|inc)[-_]", "", channel)
    if name.lower() not in GENERIC_WORDS:
        yield key_of(name)


def _people(rendition: Rendition) -> Iterator[str]:
    """No page is made about a person: without a model, work cannot be told from gossip."""
    mentioned = re.findall(r"(?<!\w)@([\w.-]+(?: [A-Z][\w'’-]+)?)", rendition.text)
    for name in [rendition.source.author or "", *mentioned]:
        if name.split():
            yield from (key_of(name), key_of(name.split()[0]))
