"""Turns a model's replies about a document into claims. They are its own sentences, filed and dated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from compiler.chunk import questions
from compiler.llm.check_subjects import Filed, Named
from compiler.llm.prompt_parts import Part, PromptLine
from compiler.llm.reading import Reading, Verdicts, dated
from compiler.llm.reply_schemas import DocumentReading, ProposedFact, ProposedQuestion
from compiler.verify import cited_text
from compiler.verify.evidence import EvidenceEntry, Statement
from inference.llm.prompts import one_line
from schema.conventions import Conventions
from schema.derived import Claim, DocumentStatus, Evidence, Extraction, Sentence
from schema.parsed_texts import Unit
from text.words import words

MAX_LEAD_SENTENCES, MAX_QUESTIONS, MAX_QUESTION_LENGTH = 3, 12, 200
_STATUS_TEXTS = {"draft": "This document is a draft or a proposal.", "replaced": "This document no longer applies."}


class _Fact(NamedTuple):
    proposed: ProposedFact
    lines: Sequence[PromptLine]
    about: Filed
    copy: Statement | None  # for the judge, if it is to change another source or is filed where it may do harm


class ReadDocument(Reading):
    def __init__(
        self,
        conventions: Conventions,
        unit: Unit,
        plain: Extraction,
        replies: Sequence[tuple[Part, DocumentReading]],
        previous: str | None,
    ) -> None:
        """`previous` is the text of the file's last revision."""
        super().__init__(conventions, unit, plain, (part for part, _ in replies))
        self._previous = previous
        self._facts: list[_Fact] = []
        self._questions = [found for part, reply in replies for found in _located(part, reply.questions)]
        for part, reply in replies:
            named = self.subjects.of_document(reply.subjects, plain.subject.type if plain.subject else "topic")
            for fact in reply.facts:
                if lines := part.cited(fact.lines):
                    entries = tuple(map(part.entry, lines))
                    text = " ".join(entry.text for entry in entries)
                    copy = Statement(text=text, kind="copied", evidence=entries[:1], origin=part.origin)
                    about = self.subjects.filed(fact.about, named, entries)
                    is_risky = fact.changes or any(self._needs_judge(subject, entries) for subject in about)
                    self._facts.append(_Fact(fact, lines, about, copy if is_risky else None))
        first, reply = replies[0]
        blocks = cited_text.parse(reply.lead, {n: first.entry(line) for n, line in enumerate(first.lines, 1)})
        lead = (s for block in blocks if block.kind == "paragraph" for s in block.statements if s.kind == "stated")
        self._lead = [replace(statement, origin=first.origin) for statement in lead][:MAX_LEAD_SENTENCES]
        self._lines = {line.evidence: line for part, _ in replies for line in part.lines}
        self._status: dict[Statement, DocumentStatus] = {}
        if reply.status and (cited := tuple(map(first.entry, first.cited([reply.status.line])))):
            said = Statement(text=_STATUS_TEXTS[reply.status.verdict], evidence=cited, origin=first.origin)
            self._status[said] = reply.status.verdict

    def _needs_judge(self, subject: Named, entries: Sequence[EvidenceEntry]) -> bool:
        """A quote that names its subject could reach that page with no model. A person's page is another matter."""
        return subject.type == "person" or not self.subjects.is_named_in(subject, entries)

    def statements(self) -> list[Statement]:
        return [*self._own_statements(), *self.subjects.statements()]

    def _own_statements(self) -> list[Statement]:
        return [*self._lead, *self._status, *(fact.copy for fact in self._facts if fact.copy)]

    def extraction(self, verdicts: Verdicts) -> Extraction:
        for statement in self._own_statements():
            if problem := verdicts[statement].problem:
                self.reject(statement, problem)
        # Without one sentence, an "it" in the next could point elsewhere.
        lead = [verdicts[s].statement for s in takewhile(lambda s: not verdicts[s].problem, self._lead)]
        status = next((said for said in self._status if verdicts[said].has_passed(said)), None)
        facts = [fact for fact in self._facts if not (fact.copy and verdicts[fact.copy].problem)]
        wanted = [line.evidence for fact in facts for line in fact.lines]
        wanted += [entry.quotes[0] for said in (*lead, *filter(None, [status])) for entry in said.evidence]
        claims = self._claims(wanted)
        positions = {quote: [at for at, c in enumerate(claims) if c.evidence.overlaps(quote)] for quote in wanted}
        for fact in facts:
            cited = [line.evidence for line in fact.lines]
            for at in (at for quote in cited for at in positions[quote]):
                claims[at] = dated(claims[at], fact.proposed, cited)
                # What a draft proposes is no fact about anything else, and nor is a word that only opens a paragraph.
                if not status and len(words(claims[at].text)) > 2:
                    self.subjects.place(at, fact.about)
        self.subjects.place_on_main(len(claims))

        def cited_by(statement: Statement) -> tuple[int, ...]:
            return tuple(at for entry in statement.evidence for at in positions[entry.quotes[0]])

        entities = [replace(entity, verbatim=True) for entity in self.subjects.entities(verdicts, self.plain.subject)]
        own = {
            "lead": tuple(Sentence(text=statement.text, claims=cited_by(statement)) for statement in lead),
            "status": status and (self._status[status], cited_by(status)[0]),
        }
        return replace(
            self.plain,
            claims=tuple((claim, ()) for claim in claims),
            entities=tuple(replace(entity, **own) if entity.main else entity for entity in entities),  # type: ignore[arg-type]
            passages=tuple(questions.attached(self.plain.passages, self._questions)),
            rejects=(*self.subjects.rejects, *self.rejects),
        )

    def _claims(self, wanted: Sequence[Evidence]) -> list[Claim]:
        """Those that code found, so that a model's slip loses none, and any other line that the model used."""
        claims = [claim for claim, _ in self.plain.claims]
        missing = [quote for quote in dict.fromkeys(wanted) if not any(c.evidence.overlaps(quote) for c in claims)]
        claims += [self._lines[quote].claim(self.unit.origin) for quote in missing]
        return [
            replace(claim, revised=self._previous is not None and claim.text not in self._previous)
            for claim in sorted(claims, key=lambda claim: claim.evidence.start)
        ]


def _located(part: Part, proposed: Sequence[ProposedQuestion]) -> Iterator[questions.Answered]:
    known = {word for line in part.lines for text in (line.text, *line.headings) for word in words(text)}
    for question in proposed[:MAX_QUESTIONS]:
        text = one_line(question.text)
        # A number or code that the source lacks must not come to match it.
        invents = any(word not in known for word in words(text) if not word.isalpha())
        if words(text) and len(text) <= MAX_QUESTION_LENGTH and text.isprintable() and not invents:
            yield from ((line.evidence, text) for line in part.cited([question.line]))
