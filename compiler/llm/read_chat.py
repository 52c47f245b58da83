"""Turns a model's replies about a conversation into claims: its outcomes, in the model's checked words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from compiler.link import conflicts_and_duplicates
from compiler.llm.check_subjects import Filed
from compiler.llm.prompt_parts import Part, PromptLine
from compiler.llm.reading import MAX_CLAIM_LENGTH, Reading, Verdicts, dated
from compiler.llm.reply_schemas import ConversationReading, ProposedClaim
from compiler.verify.checked_text import carried_links
from compiler.verify.evidence import EvidenceEntry, Statement, Verdict
from inference.llm.prompts import one_line
from schema.conventions import Conventions
from schema.derived import Claim, Extraction
from schema.parsed_texts import Unit
from text import sentences


class _Proposal(NamedTuple):
    proposed: ProposedClaim
    lines: Sequence[PromptLine]
    about: Filed
    statement: Statement


class ReadChat(Reading):
    def __init__(
        self,
        conventions: Conventions,
        unit: Unit,
        plain: Extraction,
        replies: Sequence[tuple[Part, ConversationReading]],
    ) -> None:
        super().__init__(conventions, unit, plain, (part for part, _ in replies))
        self._proposals: list[_Proposal] = []
        for part, reply in replies:
            named = self.subjects.of_chat(reply.subjects)
            for proposed in reply.claims:
                lines = part.cited(proposed.lines)
                entries = tuple(map(part.entry, lines))
                about = self.subjects.filed(proposed.about, named, entries)
                # Who did a thing must be in its quotes. What it was done to may be left to the conversation.
                implied = self.subjects.written_names(subject for subject in about if subject.type != "person")
                evidence = tuple(_naming(entry, implied) for entry in entries)
                statement = Statement(text=one_line(proposed.text), evidence=evidence, origin=part.origin)
                self._proposals.append(_Proposal(proposed, lines, about, statement))

    def statements(self) -> list[Statement]:
        return [*(proposal.statement for proposal in self._proposals), *self.subjects.statements()]

    def extraction(self, verdicts: Verdicts) -> Extraction:
        found: dict[tuple[str, ...], tuple[Claim, Filed]] = {}
        for proposal in self._proposals:
            for claim in self._claims(proposal, verdicts[proposal.statement]):
                found.setdefault(conflicts_and_duplicates.wording(claim.text), (claim, proposal.about))
        ordered = sorted(found.values(), key=lambda pair: pair[0].order)
        for position, (claim, about) in enumerate(ordered):
            self.subjects.place(position, about, claim.said)
        entities = tuple(self.subjects.entities(verdicts, None))
        return replace(
            self.plain,
            claims=tuple((claim, ()) for claim, _ in ordered),
            entities=entities,
            rejects=(*self.subjects.rejects, *self.rejects),
        )

    def _claims(self, proposal: _Proposal, verdict: Verdict) -> Iterator[Claim]:
        text, own = verdict.statement.text, [line.claim(self.unit.origin) for line in proposal.lines]
        if problem := verdict.problem or (len(text) > MAX_CLAIM_LENGTH and "it is too long for one statement"):
            self.reject(proposal.statement, problem)
            # The source's own words stand in, so that the fact is not lost.
            quotes = (claim for claim in own if verdict.quotable and not sentences.is_question(claim.text))
            yield from (replace(claim, portable=False) for claim in quotes)
            return
        # A quote that only supplies a name says less of the claim than the one that holds its fact.
        said = set(conflicts_and_duplicates.wording(text))
        base = max(own, key=lambda claim: len(said.intersection(conflicts_and_duplicates.wording(claim.text))))
        entries = [EvidenceEntry(text=claim.text, quotes=(), place="", links=claim.links) for claim in own]
        worded = Claim(
            evidence=base.evidence,
            kind="statement",
            block=base.block,
            wording="" if text == base.text else text,
            support=tuple(claim.evidence for claim in own if claim is not base),
            links=tuple(carried_links(text, entries)),
            portable=True,
        )
        yield dated(worded, proposal.proposed, worded.quotes)


def _naming(entry: EvidenceEntry, names: Sequence[str]) -> EvidenceEntry:
    return replace(entry, place=f"{entry.place}, which also names {', '.join(names)}") if names else entry
