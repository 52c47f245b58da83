"""Has the model write pages from their briefs, and checks every sentence. A failed one gives way to its claims."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from pydantic import BaseModel

from compiler.articles import briefs
from compiler.articles.briefs import Brief, BriefClaim
from compiler.link import timing
from compiler.llm.check_subjects import names_without_type
from compiler.llm.reading import rejected
from compiler.verify import calculations, checked_text, checker, cited_text, judge
from compiler.verify.checked_text import Line, Piece
from compiler.verify.cited_text import TextBlock
from compiler.verify.evidence import EvidenceEntry, Origin, Statement, Verdict
from inference.llm.gateway import Gateway
from inference.llm.prompts import Prompt, one_line, prompt
from inference.llm.tokens import estimate
from schema.conventions import Conventions
from schema.derived import Article, Evidence, Fact
from schema.errors import ReplyError, TooLongError

MAX_FACTS, HALVINGS = 8, 2


class ProposedFactRow(BaseModel):
    label: str
    value: str


class Writing(BaseModel):
    lead: str
    facts: list[ProposedFactRow] = []
    body: str = ""


@dataclass(frozen=True, kw_only=True)
class Assignment:
    brief: Brief
    blank: Article  # with what the page has now, and no text
    renames: Mapping[str, Sequence[Evidence]]  # see briefs.renames


def instructions(conventions: Conventions) -> Prompt[Writing]:
    parts = {"guide": cited_text.GUIDE, "calculations": calculations.GUIDE, "conventions": conventions.guidance}
    return prompt(__package__, "write", Writing, **parts)  # type: ignore[arg-type]


def style(gateway: Gateway, conventions: Conventions) -> str:
    return gateway.fingerprint(instructions(conventions), replace(judge.instructions(), system=""))


def room(gateway: Gateway, asked: Prompt[Writing], brief: Brief) -> int:
    """The tokens of claims that fit the prompt."""
    return gateway.prompt_tokens - estimate("\n".join([asked.system, *brief.header]))


class Draft:
    """One page's reply, before the check."""

    def __init__(self, gateway: Gateway, asked: Prompt[Writing], assignment: Assignment) -> None:
        self._brief, self._blank = assignment.brief, assignment.blank
        self._renames = assignment.renames
        claims, reply = self._ask(gateway, asked)
        self._entries = briefs.evidence(claims)
        self._claims = dict(zip(self._entries.values(), claims, strict=True))
        self._origin = Origin(parsed_texts=self._blank.parsed_texts, background=one_line(self._brief.header[0]))
        self._lead = [block for block in self._parse(reply.lead) if block.kind == "paragraph"]
        self._body = self._parse(reply.body)
        self._facts = list(dict.fromkeys(self._fact(row) for row in reply.facts[:MAX_FACTS]))

    def _ask(self, gateway: Gateway, asked: Prompt[Writing]) -> tuple[list[BriefClaim], Writing]:
        """A reply that is cut off is asked for again from fewer claims."""
        choices = [self._brief.fitted(room(gateway, asked, self._brief))]
        for _ in range(HALVINGS):
            choices += filter(None, [self._brief.fitted(sum(one.size for one in choices[-1]) // 2)])
        prompts = [briefs.prompt(self._brief, claims) for claims in choices]
        first = next((at for at, user in enumerate(prompts) if gateway.knows(asked, user)), 0)
        for claims, user in [*zip(choices, prompts, strict=True)][first:-1]:
            try:
                return claims, gateway.ask(asked, user, self._blank.parsed_texts)
            except TooLongError:
                continue
        return choices[-1], gateway.ask(asked, prompts[-1], self._blank.parsed_texts)

    def _parse(self, markdown: str) -> list[TextBlock]:
        return [
            replace(block, statements=[replace(statement, origin=self._origin) for statement in block.statements])
            for block in cited_text.parse(markdown, self._entries)
        ]

    def _fact(self, row: ProposedFactRow) -> Statement:
        """The label is checked with its value."""
        blocks = self._parse(f"{one_line(row.label).rstrip(':').replace(': ', ', ')}: {one_line(row.value)}")
        joined = cited_text.joined([statement for block in blocks for statement in block.statements])
        return replace(joined, kind="stated" if joined.kind == "label" else joined.kind, origin=self._origin)

    def statements(self) -> list[Statement]:
        found = [*checked_text.to_check([*self._lead, *self._body]), *self._facts]
        return [statement for statement in found if not self._is_schemas_heading(statement)]

    def _is_schemas_heading(self, statement: Statement) -> bool:
        return statement.kind == "label" and not statement.read_with and statement.text in self._brief.headings

    def article(self, checked: Mapping[Statement, Verdict]) -> Article:
        own = [*checked_text.to_check([*self._lead, *self._body]), *self._facts]
        verdicts = {statement: checked.get(statement) or Verdict(statement=statement) for statement in own}
        verdicts = checked_text.with_dependants_failed(self._body, verdicts)
        lead, body = (self._lines(blocks, verdicts) for blocks in (self._lead, self._body))
        facts = list(self._passed_facts(verdicts))
        citations = checked_text.citations_of([*lead, *((piece,) for _, piece, _ in facts), *body])
        values = checked_text.as_sentences(((piece,) for _, piece, _ in facts), citations)
        return replace(
            self._blank,
            lead=checked_text.as_sentences(lead, citations),
            facts=tuple(
                _dated(Fact(label=label, value=value), cited)
                for (label, _, cited), (value,) in zip(facts, values, strict=True)
            ),
            body=checked_text.as_sentences(body, citations),
            citations=tuple(citations),
            rejects=tuple(rejected(said, verdict.problem) for said, verdict in verdicts.items() if verdict.problem),
        )

    def _lines(self, blocks: Sequence[TextBlock], verdicts: Mapping[Statement, Verdict]) -> list[Line]:
        lines = checked_text.lines(blocks, verdicts, self._stand_in)
        return [tuple(map(self._with_renames, line)) for line in lines] if checked_text.citations_of(lines) else []

    def _with_renames(self, piece: Piece) -> Piece:
        """Where a sentence has a new name and its sources the former, it also cites the change of name."""
        cited = (one for one in self._claims.values() if one.claim.evidence in piece.cited)
        pages = (page for one in cited for _, page in one.renamed)
        used = (
            page.name for page in pages if briefs.has_name(piece.text, names_without_type(page.name, page.type)[-1])
        )
        return replace(piece, cited=[*piece.cited, *(quote for name in used for quote in self._renames.get(name, ()))])

    def _stand_in(self, entry: EvidenceEntry) -> Piece | None:
        """What no longer holds is left to the list of evidence, which says so."""
        one = self._claims[entry]
        if one.replaced_by or one.relations or one.state == timing.ENDED:
            return None
        return Piece(text=entry.text, cited=entry.quotes, links=entry.links, quoted=not one.claim.wording)

    def _passed_facts(self, verdicts: Mapping[Statement, Verdict]) -> Iterator[tuple[str, Piece, list[BriefClaim]]]:
        for verdict in (verdicts[statement] for statement in self._facts):
            label, _, value = verdict.statement.text.partition(": ")
            if not verdict.problem and value:
                (piece,) = checked_text.pieces_of(
                    replace(verdict, statement=replace(verdict.statement, text=value)), self._stand_in
                )
                yield label, self._with_renames(piece), [self._claims[entry] for entry in verdict.statement.evidence]


def _dated(fact: Fact, cited: Sequence[BriefClaim]) -> Fact:
    """By the latest of its claims that holds today."""
    current = [one.claim for one in cited if one.is_current]
    days = [(claim.starts or claim.said, bool(claim.starts)) for claim in current]
    day, is_start = max(days or [(one.claim.said, False) for one in cited], key=lambda d: (d[0] or date.min, d[1]))
    return replace(fact, day=day, is_start=is_start)


def check(gateway: Gateway, drafts: Sequence[Draft]) -> list[Article | ReplyError]:
    """Checks the pages of one team together. A failure on one of them holds back no other."""
    statements = list(dict.fromkeys(statement for draft in drafts for statement in draft.statements()))
    try:
        verdicts = dict(zip(statements, checker.check_for_wiki(gateway, statements, stated_only=False), strict=True))
    except ReplyError as error:
        return [outcome for draft in drafts for outcome in check(gateway, [draft])] if drafts[1:] else [error]
    return [draft.article(verdicts) for draft in drafts]
