"""Has the model write prose for the sections whose claims have changed, and checks each sentence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from compiler.link import conflicts_and_duplicates
from compiler.llm import check_claims
from compiler.llm.fingerprints import fingerprint
from compiler.llm.reply_schemas import Writing, WrittenSentence
from compiler.pages import prose
from compiler.pages.page_structure import PageMeta
from compiler.pages.prose import ProseBlock
from compiler.verify import checker
from compiler.verify.evidence import EvidenceEntry, Scope, Statement
from inference.llm.gateway import Gateway
from inference.llm.prompts import Prompt, batches, one_line, prompt
from inference.llm.tokens import estimate
from schema.conventions import Conventions
from schema.derived import Prose, RejectedText, Sentence
from schema.errors import ModelError, TooLongError
from text.words import shorten

# Tokens of claims in one prompt.
MOST = 1200
MAX_SENTENCE_LENGTH = 2 * check_claims.LONGEST


@dataclass(frozen=True, kw_only=True)
class Written:
    prose: list[Prose]
    failure: ModelError | None = None


def instructions(conventions: Conventions) -> Prompt[Writing]:
    return prompt(__package__, "write", Writing, conventions=conventions.guidance)


def style(gateway: Gateway, conventions: Conventions) -> str:
    return fingerprint(gateway, instructions(conventions))


def size(block: ProseBlock) -> int:
    return sum(estimate(each.claim.text) + 4 for each in block.statements)


def write(
    gateway: Gateway,
    conventions: Conventions,
    meta: PageMeta,
    blocks: Sequence[ProseBlock],
    made: Mapping[int, frozenset[int]],
) -> Written:
    """`made` gives the parsed texts of each unit."""
    # Blocks share a prompt only if they come from the same units, so that each holds nothing from beyond its own.
    groups = defaultdict(list)
    for block in blocks:
        groups[frozenset(each.at[0] for each in block.statements)].append(block)
    written, failure = [], None
    for units, group in groups.items():
        parsed_texts = {parsed_text for unit in {*units, meta.entities[0].at[0]} for parsed_text in made[unit]}
        waiting = list(batches(group, map(size, group), MOST))
        while waiting:
            batch = waiting.pop(0)
            try:
                written += _write(gateway, conventions, meta, batch, parsed_texts)
            except ModelError as error:
                if isinstance(error, TooLongError) and len(batch) > 1:
                    waiting += [[block] for block in batch]
                else:
                    failure = error
    return Written(prose=written, failure=failure)


def _write(
    gateway: Gateway, conventions: Conventions, meta: PageMeta, blocks: Sequence[ProseBlock], parsed_texts: set[int]
) -> list[Prose]:
    title = prose.title(meta)
    reply = gateway.ask(instructions(conventions), "\n".join(_lines(title, blocks)), parsed_texts)
    drafts, first = [], 1
    for block in blocks:
        numbers = range(first, first := first + len(block.statements))
        draft = Prose(title=title, heading=block.heading, claims=block.claims, style=style(gateway, conventions))
        drafts.append(_drafted(draft, block, numbers, [s for s in reply.sentences if set(s.claims) & set(numbers)]))
    doubted = {
        (at, position): _statement(sentence, block, title)
        for at, (block, draft) in enumerate(zip(blocks, drafts, strict=True))
        for position, sentence in enumerate(draft.sentences)
        if not _repeats(sentence.text, [block.statements[n].claim.text for n in sentence.claims], title)
    }
    scope = Scope(parsed_texts=frozenset(parsed_texts), background=f"Page: {one_line(title)}")
    for (at, position), verdict in zip(
        doubted, checker.check_for_wiki(gateway, [*doubted.values()], scope), strict=True
    ):
        text, sentences = verdict.statement.text, list(drafts[at].sentences)
        if problem := verdict.problem or (check_claims.TOO_LONG if len(text) > MAX_SENTENCE_LENGTH else None):
            drafts[at] = _refused(drafts[at], text, [entry.text for entry in verdict.statement.evidence], problem)
        elif sentences:
            sentences[position] = replace(sentences[position], text=text)
            drafts[at] = replace(drafts[at], sentences=tuple(sentences))
    return drafts


def _statement(sentence: Sentence, block: ProseBlock, title: str) -> Statement:
    """Its evidence is the claims that it cites, which were checked against their quotes."""
    place = f"{title} › {block.heading.removeprefix('§ ')}".removesuffix(" › ")
    evidence = (EvidenceEntry(text=block.statements[n].claim.text, quotes=(), place=place) for n in sentence.claims)
    return Statement(text=sentence.text, evidence=tuple(evidence))


def _repeats(sentence: str, cited: Sequence[str], title: str) -> bool:
    """Whether it is one claim word for word, but perhaps for an "it" where that opens with the page's subject."""
    name, said, claimed = (" ".join(conflicts_and_duplicates.wording(each)) for each in (title, sentence, cited[0]))
    return len(cited) == 1 and said in (claimed, claimed.startswith(f"{name} ") and f"it{claimed.removeprefix(name)}")


def _lines(title: str, blocks: Sequence[ProseBlock]) -> Iterator[str]:
    yield f"Page: {title}"
    n = 0
    for block in blocks:
        yield f"\n## {one_line(block.heading.removeprefix('§ ')) or 'Opening'}"
        for at, each in enumerate(block.statements):
            n += 1
            yield f"[{n}] {one_line(each.claim.text)}" + " (required)" * (block.summary and at < block.required)


def _drafted(draft: Prose, block: ProseBlock, numbers: range, proposed: Sequence[WrittenSentence]) -> Prose:
    sentences: list[Sentence] = []
    for each in proposed:
        text, own = one_line(each.text), sorted({n - numbers.start for n in each.claims if n in numbers})
        cited = [block.statements[at].claim.text for at in own]
        if not text or len(text) > MAX_SENTENCE_LENGTH or text in (earlier.text for earlier in sentences):
            return _refused(draft, text, cited, "it is empty, too long or repeated")
        sentences.append(Sentence(text=text, claims=tuple(own), opens=each.opens))
    return replace(draft, sentences=tuple(sentences))


def _refused(draft: Prose, text: str, cited: Sequence[str], reason: str) -> Prose:
    """The whole block goes: without this sentence, an "it" in the next could point elsewhere."""
    reject = RejectedText(text=shorten(text, check_claims.LONGEST), quotes=tuple(cited), reason=reason)
    return replace(draft, sentences=(), reject=reject)
