"""The research loop: a model calls tools as the asker, until it answers, asks back or finds nothing."""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from answers.agent import compose, instructions
from answers.agent.evidence_log import EvidenceLog
from answers.agent.reply_schemas import Step, ToolCall
from answers.caveats import DISPUTED
from answers.drafts import Draft
from answers.request_context import RequestContext
from answers.retrieve.search import Hit
from answers.tools import read_page, search
from answers.tools.registry import TOOLS
from compiler.verify import checker, code_checks
from compiler.verify.evidence import Statement, Verdict
from compiler.versions import in_force
from inference.llm.gateway import Gateway
from inference.llm.prompts import one_line
from inference.llm.tokens import estimate
from schema.api import responses
from schema.errors import NotFoundError, ReplyError, TooLongError, UsageError
from text.words import shorten, terms

MAX_STEPS, MIN_STEPS, MAX_EVIDENCE_TOKENS = 12, 5, 60_000
# Tokens of the first prompt's evidence and of one step's results, where the context has room for them.
OPENING_TOKENS, STEP_TOKENS = 5000, 10_000
PAGES_SHARE = 0.35  # of the first prompt's evidence
# Prompts of the largest size that must still fit a cap on tokens: the last step, the check and the repair.
RESERVED_PROMPTS = 2.5
MAX_NOTE_CHARACTERS, MAX_SEARCHES_SHOWN, MAX_PEOPLE = 500, 6, 3
_NAME = re.compile(r"[^\W\d_]+(?:(?:\.? |['’-])[^\W\d_]+){0,3}")


@dataclass(kw_only=True)
class Research:
    """`context` must read only what may be sent to the model."""

    gateway: Gateway
    context: RequestContext
    log: EvidenceLog = field(default_factory=EvidenceLog)
    _searches: list[str] = field(default_factory=list)
    _keep: Sequence[int] = ()

    def run(self, hits: Sequence[Hit]) -> Generator[responses.Step, None, Draft]:
        """Yields each step as it begins, and returns the draft."""
        self.log.parsed_texts |= self.context.earlier_texts
        self._open(hits)
        question = self.context.question
        left = min(MAX_STEPS, max(MIN_STEPS, self._evidence_tokens // 2500))
        while True:
            is_near_cap = self.gateway.tokens_left < RESERVED_PROMPTS * self._next_prompt_tokens
            left = 0 if is_near_cap else left - 1
            step = self._ask(left, hits)
            if self.context.history and step.question.strip():
                question = shorten(one_line(step.question), responses.MAX_CHARACTERS)
            if step.action != "research":
                return (yield from self._finish(step, question))
            if not left or not step.calls:
                raise ReplyError("It used all of its steps without answering.")
            yield from self._call_tools(step)

    @property
    def _today(self) -> date:
        return self.context.reader.as_of or in_force.today()

    @property
    def _header(self) -> str:
        lines = [f"Today: {self._today:%A} {self._today}"]
        if not self.context.filters.is_empty:
            lines.append(f"The asker limited the sources to: {one_line(self.context.filters.described)}")
        for question, reply in self.context.history:
            lines += [f"Earlier question: {one_line(question)}", f"Its answer: {one_line(reply) or '(not shown)'}"]
        return "\n".join([*lines, f"Question: {one_line(self.context.question)}"])

    @property
    def _fixed_tokens(self) -> int:
        return estimate(instructions.research().system + self._header) + 20

    @property
    def _evidence_tokens(self) -> int:
        """A quarter of a large context, since every step pays for all of it again, and most of a small one."""
        room = self.gateway.prompt_tokens - self._fixed_tokens
        return max(0, min(room, max(room // 4, 2 * OPENING_TOKENS), MAX_EVIDENCE_TOKENS))

    @property
    def _next_prompt_tokens(self) -> int:
        return self._fixed_tokens + estimate(self.log.text(self._evidence_tokens, self._keep))

    def _open(self, hits: Sequence[Hit]) -> None:
        self._searches = [self.context.question]
        room = min(OPENING_TOKENS, self._evidence_tokens * 2 // 3)
        for page in read_page.openings(self.context, hits, int(room * PAGES_SHARE)):
            self.log.add(page)
        self.log.add(search.from_hits(self.context, hits, room - estimate(self.log.text(room))))

    def _ask(self, left: int, hits: Sequence[Hit]) -> Step:
        while True:
            room = self._evidence_tokens
            ending = f"Steps left after this one: {left}" + ("" if left else ". Do not research any more.")
            user = "\n\n".join([self._header, self.log.text(room, self._keep), ending])
            try:
                return self.gateway.ask(instructions.research(), user)
            except TooLongError:
                # The gateway has now learned that the model's context is smaller.
                if not 0 < self._evidence_tokens < room:
                    raise
                if len(self._searches) == 1:
                    self.log = EvidenceLog(parsed_texts=self.log.parsed_texts)
                    self._open(hits)

    def _call_tools(self, step: Step) -> Generator[responses.Step, None, None]:
        calls = step.calls[: instructions.MAX_CALLS]
        self._keep = step.keep
        if step.plan.strip():
            self.log.note(f"Your plan: {shorten(step.plan, MAX_NOTE_CHARACTERS)}")
        for call in calls:
            yield responses.Step(step=TOOLS[call.tool].progress)
            self._call_tool(call, min(STEP_TOKENS, self._evidence_tokens * 2 // 3) // len(calls))
        if len(calls) < len(step.calls):
            self.log.note(f"Only your first {len(calls)} calls were made.")

    def _call_tool(self, call: ToolCall, max_tokens: int) -> None:
        arguments = call.arguments.model_dump_json(exclude_defaults=True)
        self.log.note(f"You called: {call.tool} {shorten(arguments, MAX_NOTE_CHARACTERS)}")
        self._searches += [*getattr(call.arguments, "queries", ()), *getattr(call.arguments, "strings", ())]
        try:
            self.log.add(TOOLS[call.tool].run(self.context, call.arguments, max_tokens))
        except (UsageError, NotFoundError) as error:
            self.log.note(f"That failed: {error}")

    def _finish(self, step: Step, question: str) -> Generator[responses.Step, None, Draft]:
        def check(statements: Sequence[Statement]) -> list[Verdict]:
            return checker.check_and_repair(
                self.gateway, statements, question=question, today=self._today, parsed_texts=self.log.parsed_texts
            )

        searched = self._searches_to_show()
        if step.action == "not_found":
            people = self._known_people(step.people)
            return Draft(mode="model", searched=searched, people_to_ask=people)
        if step.action == "clarify":
            return compose.question_back(step.text, self.log.entries, check)
        yield responses.Step(step="Checking the answer against its evidence")
        where = "by searching for " + ", ".join(f"“{shorten(words, 80)}”" for words in searched)
        draft = compose.compose(step.text, self.log.entries, check, where)
        return (
            replace(draft, notices=[DISPUTED, *draft.notices]) if step.disputed and len(draft.citations) > 1 else draft
        )

    def _searches_to_show(self) -> list[str]:
        """No check has passed a query, so it is shown only if all its words come from the question or the evidence."""
        known = set(terms(" ".join([self._header, *(f"{e.place} {e.text}" for e in self.log.entries.values())])))
        searches = dict.fromkeys(one_line(words) for words in self._searches if known.issuperset(terms(words)))
        return [words for words in searches if words][:MAX_SEARCHES_SHOWN]

    def _known_people(self, names: Sequence[str]) -> list[str]:
        """Only names that stand in the evidence, since a model may invent one."""
        entries = self.log.entries.values()
        people = code_checks.people_in(entries)
        # A result repeats the model's own arguments.
        shown = "\n".join([*people, *(entry.text for entry in entries if entry.kind != "result")])

        def is_written(name: str) -> bool:
            whole = rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])"
            return bool(_NAME.fullmatch(name) and not name.islower() and re.search(whole, shown))

        return [name for name in dict.fromkeys(names) if name in people or is_written(name)][:MAX_PEOPLE]
