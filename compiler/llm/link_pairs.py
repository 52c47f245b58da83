"""Asks the model how pairs of subjects and of claims relate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from compiler.llm.reply_schemas import Linking
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, prompt
from schema.derived import Link, Relation
from store.llm.links import LinkKind

MAX_BATCH_TOKENS = 6000


@dataclass(frozen=True, kw_only=True)
class LinkCandidate:
    kind: LinkKind
    link: Link
    acl_group: int  # whose items the other end was chosen among; see `links.earlier`
    heading: str = ""
    text: str = ""  # empty where code has decided
    is_close: bool = False  # two claims that say nearly the same
    parsed_texts: frozenset[int] = frozenset()
    relation_for: Callable[[str], Relation] | None = None  # what the model's verdict comes to

    @property
    def entry(self) -> Entry:
        return Entry(heading=self.heading, text=self.text, parsed_texts=self.parsed_texts)


def instructions() -> Prompt[Linking]:
    return prompt(__package__, "link", Linking)


def decide(gateway: Gateway, pairs: Sequence[LinkCandidate]) -> list[LinkCandidate]:
    """Whoever may see the link of one of these pairs must be able to read all the others, as they share prompts."""
    ordered = sorted(pairs, key=lambda pair: pair.kind)
    entries = [pair.entry for pair in ordered]
    replies = gateway.ask_each(instructions(), entries, max_tokens=MAX_BATCH_TOKENS, otherwise={"verdict": "unrelated"})
    return [
        replace(pair, link=replace(pair.link, relation=pair.relation_for(reply["verdict"])))
        for pair, reply in zip(ordered, replies, strict=True)
        if pair.relation_for
    ]
