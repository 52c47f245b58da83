"""Has the model read one document or thread and propose claims, and keeps those that pass the checks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from compiler.chunk import questions
from compiler.link import conflicts_and_duplicates
from compiler.llm import check_questions, check_subjects, prompt_parts
from compiler.llm.check_subjects import Named, Names
from compiler.llm.filter_claims import admit
from compiler.llm.prompt_parts import Part
from compiler.llm.reply_schemas import Reading
from compiler.verify import judge
from compiler.verify.evidence import EvidenceEntry, Scope, Statement, Verdict
from inference.llm.gateway import Gateway
from inference.llm.prompts import Prompt, prompt
from schema.conventions import SUMMARY, Conventions
from schema.derived import Claim, Evidence, Extraction, Placement, RejectedText
from schema.errors import TooLongError
from schema.parsed_texts import Unit
from text import chat_statements
from text.word_lists import FUNCTION_WORDS
from text.words import key_of, shorten, words

# How often a part that proves too long is halved, and on how many pages a claim may stand.
HALVINGS, MAX_SUBJECTS = 2, 3
About = Sequence[tuple[Named, str | None]]


def instructions(conventions: Conventions) -> Prompt[Reading]:
    """The instructions for claims. A stored reading stays valid for as long as these are the same."""
    types = []
    for name, template in conventions.templates.items():
        sections = (f"{heading} ({advice})" if advice else heading for heading, advice in template.sections.items())
        types.append(f"- {name}: {template.purpose} Sections: {'; '.join(sections) or 'none'}")
    return prompt(__package__, "extract", Reading, conventions=conventions.guidance, types="\n".join(types))


def with_questions(asked: Prompt[Reading]) -> Prompt[Reading]:
    return replace(asked, system=f"{asked.system}\n\n{prompt(__package__, 'questions', Reading).system}")


def is_cached(gateway: Gateway, asked: Prompt[Reading], part: Part) -> bool:
    return gateway.knows(_prompt_for(gateway, asked, part), part.prompt)


def _prompt_for(gateway: Gateway, asked: Prompt[Reading], part: Part) -> Prompt[Reading]:
    """A reply that was stored without questions serves again, because they are not worth a second reading."""
    return asked if gateway.knows(asked, part.prompt) else with_questions(asked)


def worth_reading(unit: Unit) -> list[Part]:
    if not unit.is_chat:
        # A correction stands in the words that were accepted.
        return [] if unit.parsed_texts[0].document.redirect or unit.is_correction else prompt_parts.split(unit)
    return [] if chat_statements.is_small_talk(each.text for each in unit.parsed_texts) else prompt_parts.split(unit)


def read(gateway: Gateway, conventions: Conventions, unit: Unit, plain: Extraction, previous: str | None) -> Extraction:
    """`plain` is the unit's extractive reading, and `previous` the text of a file's last revision."""
    asked = instructions(conventions)
    replies = [reply for part in worth_reading(unit) for reply in _proposals(gateway, asked, part, HALVINGS)]
    if not replies:
        return plain
    reader = _Reader(gateway, conventions, unit, plain, [part for part, _ in replies])
    for part, reading in replies:
        reader.take(part, reading)
    extraction = reader.finish(previous)
    noted = [found for part, reading in replies for found in check_questions.located(part, reading.questions)]
    if not noted or not extraction.by_model:  # nothing is taken from a reply whose claims all failed
        return extraction
    return replace(extraction, passages=tuple(questions.attached(extraction.passages, noted)))


def _proposals(gateway: Gateway, asked: Prompt[Reading], part: Part, halvings: int) -> list[tuple[Part, Reading]]:
    halves = part.halves() if halvings else []
    # If the halves were needed before, the whole would only fail again.
    if not halves or not is_cached(gateway, asked, halves[0]) or is_cached(gateway, asked, part):
        sources = [each.id for each in part.unit.parsed_texts]
        try:
            return [(part, gateway.ask(_prompt_for(gateway, asked, part), part.prompt, sources))]
        except TooLongError:
            if not halves:
                raise
    return [reply for half in halves for reply in _proposals(gateway, asked, half, halvings - 1)]


class _Reader:
    def __init__(
        self, gateway: Gateway, conventions: Conventions, unit: Unit, plain: Extraction, read: Sequence[Part]
    ) -> None:
        self.gateway, self.conventions, self.unit, self.plain = gateway, conventions, unit, plain
        self.source = unit.parsed_texts[0].source
        self.parsed_texts = [each.id for each in unit.parsed_texts]
        self.names = Names([line for part in read for line in part.lines], conventions)
        self.main: Named | None = None
        self.kept: list[tuple[Claim, About]] = []
        self.rejects: list[RejectedText] = []
        self.unfit: list[Evidence] = []
        self.passed = False

    def take(self, part: Part, reading: Reading) -> None:
        subjects, abouts, proposals = self._subjects(reading), [], []
        for proposal in reading.claims:
            chosen = {subjects[key]: a.section for a in proposal.about if (key := key_of(a.subject)) in subjects}
            abouts.append(list(chosen.items())[:MAX_SUBJECTS])
            # Who did a thing must be in its quotes. What it was done to may be left to the context.
            implied = [name for each, _ in abouts[-1] if each.type != "person" for name in (each.name, *each.aliases)]
            proposals.append((proposal, [*filter(self.names.stands, implied)]))
        outcome = admit(self.gateway, part, proposals, [claim for claim, _ in self.plain.claims])
        self.kept += [(claim, [] if number is None else abouts[number]) for number, claim in outcome.claims]
        self.passed = self.passed or any(number is not None for number, _ in outcome.claims)
        self.rejects += outcome.rejects
        self.unfit += outcome.unfit

    def finish(self, previous: str | None) -> Extraction:
        # Only of a conversation may a model find that it holds nothing. Otherwise the extractive reading stays.
        if not self.passed and (self.rejects or not self.unit.is_chat):
            fit = tuple(
                (claim, mentions)
                for claim, mentions in self.plain.claims
                if not any(map(claim.evidence.overlaps, self.unfit))
            )
            return replace(
                self.plain, subject=self.plain.subject if fit else None, claims=fit, rejects=(*self.rejects,)
            )
        found: list[Claim] = []
        for claim, about in _distinct(self.kept):
            revised = previous is not None and any(each.quote not in previous for each in claim.quotes)
            self._place(len(found), claim, about)
            found.append(replace(claim, revised=revised))
        housed = self.main is not None and self.main.type != "source"
        entities = [
            check_subjects.entity(
                each, self.source, None if each is not self.main else self.plain.subject, aside=housed
            )
            for each in self._vetted(found)
        ]
        return replace(
            self.plain,
            claims=tuple((claim, ()) for claim in found),
            by_model=True,
            entities=tuple(entities),
            rejects=tuple(self.rejects),
        )

    def _subjects(self, reading: Reading) -> dict[str, Named]:
        """By the keys that this reply's claims may call them."""
        found: dict[str, Named] = {}
        for position, proposed in enumerate(reading.subjects):
            leading = position == 0 and not self.unit.is_chat
            if proposed.type == "source":
                proposed = proposed.model_copy(update={"name": self.source.title} if leading else {"type": "topic"})
            named = self.main if leading and self.main else self.names.add(proposed)
            if isinstance(named, str):
                self.rejects.append(
                    RejectedText(text=f"Subject: {shorten(proposed.name, 200)}", quotes=(), reason=named)
                )
            else:
                self.main = named if leading else self.main
                called = (*proposed.aliases, named.name, reading.subjects[position].name)
                found = {key_of(name): named for name in called} | found | {key_of(called[-1]): named}
        if self.main is None and not self.unit.is_chat:
            titled = Named(name=self.source.title, type=self.plain.subject.type if self.plain.subject else "topic")
            self.main = self.names.all.setdefault(key_of(titled.name), titled)
        return found

    def _place(self, position: int, claim: Claim, about: About) -> None:
        sections = {named: section for named, section in about if claim.portable or named is self.main}
        if self.main:
            sections.setdefault(self.main, None)
        for rank, (named, section) in enumerate(sections.items()):
            known = {each.casefold(): each for each in (SUMMARY, *self.conventions.template(named.type).sections)}
            heading = known.get((section or "").strip().casefold())
            said = claim.said if self.unit.is_chat else None
            named.placements.append(Placement(position=position, section=heading, primary=rank == 0, said=said))

    def _may_assert(self, named: Named) -> bool:
        """A plain name cannot. A phrase can, even a copied one: "Bo is fired" is in "it is false that Bo is fired"."""
        if key_of(named.name) == key_of(self.source.title):
            return False
        phrase = len(words(named.name)) > 4 or FUNCTION_WORDS.intersection(words(named.name)) - {"of", "and", "the"}
        return bool(phrase) or named.type == "decision" or not self.names.stands(named.name)

    def _vetted(self, found: Sequence[Claim]) -> Iterator[Named]:
        """The subjects with claims, once the judge has seen each title that may say something, and each alias."""
        used = [each for each in self.names.all.values() if each.placements]
        doubts: list[tuple[Named, str | None, Statement]] = []
        for named in used:
            if named.type != "overview" and self._may_assert(named):
                facts = self._evidence(found[placement.position].text for placement in named.placements[:4])
                doubts.append((named, None, Statement(text=named.name, kind="label", evidence=facts)))
            for alias, former in named.aliases.items():
                if former or not check_subjects.abbreviates(alias, named.name):
                    text = f"“{alias}” is {'a former' if former else 'another'} name for {named.name}."
                    uses = self._evidence(shorten(use, 400) for use in islice(self.names.sentences_with(alias), 2))
                    doubts.append((named, alias, Statement(text=text, evidence=uses)))
        # Code has held these names to the whole source already.
        unjudged = [Verdict(statement=statement) for _, _, statement in doubts]
        verdicts = judge.review(self.gateway, unjudged, Scope(parsed_texts=frozenset(self.parsed_texts)))
        for (named, doubted, statement), verdict in zip(doubts, verdicts, strict=True):
            if verdict.problem:
                text = statement.text if doubted else f"Subject: {statement.text}"
                self.rejects.append(RejectedText(text=text, quotes=(), reason=verdict.problem))
                if doubted:
                    del named.aliases[doubted]
                elif named is self.main:
                    named.name = self.source.title
                else:
                    named.placements.clear()
        return (each for each in used if each.placements)

    def _evidence(self, texts: Iterable[str]) -> tuple[EvidenceEntry, ...]:
        return tuple(EvidenceEntry(text=text, quotes=(), place=self.source.title) for text in texts)


def _distinct(kept: Sequence[tuple[Claim, About]]) -> list[tuple[Claim, About]]:
    """In the source's order, without repeats, and without a quote that lies inside one already copied."""
    found: dict[tuple[object, ...], tuple[Claim, About]] = {}
    copied_to = 0
    for claim, about in sorted(kept, key=lambda pair: (pair[0].order, -len(pair[0].evidence.quote))):
        end = claim.evidence.start + len(claim.evidence.quote)
        if not claim.wording and claim.voice == "document":
            if end <= copied_to:
                continue
            copied_to = end
        scope = () if claim.portable and claim.number is None else (claim.evidence.start,)
        found.setdefault((claim.headings, *scope, *conflicts_and_duplicates.wording(claim.text)), (claim, about))
    return list(found.values())
