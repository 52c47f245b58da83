"""Runs one reply's claims through the checker, and quotes the facts that a document lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from compiler.llm import check_claims
from compiler.llm.check_claims import Candidate, ClaimRejectedError
from compiler.llm.locate_quotes import Finder, Quote
from compiler.llm.prompt_parts import Part
from compiler.llm.reply_schemas import ProposedClaim
from compiler.verify import checker
from compiler.verify.evidence import Scope, Statement
from inference.llm.gateway import Gateway
from schema.derived import Claim, Evidence, RejectedText
from schema.parsed_texts import Unit
from text import chat_statements, sentences
from text.words import shorten, terms

# A misquoted sentence has this share of the quote's terms. A reply that uses less than this share of a
# document's rules and figures has not chosen among them, but failed.
MISQUOTED, COVERED = 0.6, 0.5
_CORRECTS = "This says outright that something stated earlier was wrong, has changed or no longer holds."


@dataclass(kw_only=True)
class Admitted:
    claims: list[tuple[int | None, Claim]] = field(default_factory=list)  # by proposal; None for a stand-in
    rejects: list[RejectedText] = field(default_factory=list)
    unfit: list[Evidence] = field(default_factory=list)  # not to be published in any words


def admit(
    gateway: Gateway, part: Part, proposals: Sequence[tuple[ProposedClaim, Sequence[str]]], plain: Sequence[Claim]
) -> Admitted:
    """Each proposal has the names that its quotes may leave to the context. `plain` are the extractive claims."""
    finder, outcome, people = Finder(part.lines), Admitted(), _people(part.unit)
    candidates: dict[int, Candidate] = {}
    misstated: list[Quote] = []
    for number, (proposal, names) in enumerate(proposals):
        try:
            candidates[number] = check_claims.candidate(proposal, finder, names, people)
        except ClaimRejectedError as error:
            outcome.rejects.append(_reject(proposal, str(error)))
            misstated += error.quotes or _misquoted(proposal, finder, plain)
    verdicts = checker.check_for_wiki(gateway, [found.statement for found in candidates.values()], _scope(part))
    passed: dict[int, Candidate] = {}
    for (number, found), verdict in zip(candidates.items(), verdicts, strict=True):
        grew = verdict.statement != found.statement and len(verdict.statement.text) > check_claims.LONGEST
        if not verdict.problem and not grew:
            passed[number] = replace(found, statement=verdict.statement)
            continue
        outcome.rejects.append(_reject(proposals[number][0], verdict.problem or check_claims.TOO_LONG))
        if verdict.quotable:
            misstated += found.quotes
        else:
            outcome.unfit += [quote.evidence for quote in found.quotes]
    corrections = _corrections(gateway, part, {n: found for n, found in passed.items() if proposals[n][0].corrects})
    for number, found in passed.items():
        proposal = proposals[number][0].model_copy(update={"corrects": number in corrections})
        outcome.claims += [(number, claim) for claim in check_claims.records(proposal, found, part.unit.origin)]
    if not part.unit.is_chat:
        _stand_in(gateway, part, [*misstated, *_skipped(part, finder, plain, outcome)], outcome)
    return outcome


def _scope(part: Part) -> Scope:
    # Only the whole conversation shows what was taken back.
    background = part.prompt if part.unit.is_chat else ""
    return Scope(parsed_texts=frozenset(text.id for text in part.unit.parsed_texts), background=background)


def _people(unit: Unit) -> tuple[str, ...]:
    if not unit.is_chat:
        return ()
    names = (name for text in unit.parsed_texts for name in (text.source.author, *chat_statements.persons(text.text)))
    return tuple(dict.fromkeys(name for name in names if name))


def _corrections(gateway: Gateway, part: Part, claimed: Mapping[int, Candidate]) -> set[int]:
    """A correction can supersede another claim, so the judge must agree that it is one."""
    asked = [
        Statement(text=_CORRECTS, kind="concluded", evidence=found.statement.evidence) for found in claimed.values()
    ]
    verdicts = checker.check(gateway, asked, _scope(part))
    return {number for number, verdict in zip(claimed, verdicts, strict=True) if not verdict.problem}


def _stand_in(gateway: Gateway, part: Part, quotes: Sequence[Quote], outcome: Admitted) -> None:
    """A model's slip must not cost the page a fact, so the document's own sentences are offered instead."""
    offered = [
        quote
        for evidence, quote in {quote.evidence: quote for quote in quotes}.items()
        if not any(map(evidence.overlaps, outcome.unfit)) and not chat_statements.is_personal(evidence.quote)
    ]
    verdicts = checker.check(gateway, [check_claims.copy_of([quote]).statement for quote in offered], _scope(part))
    for quote, verdict in zip(offered, verdicts, strict=True):
        if verdict.problem:
            outcome.unfit.append(quote.evidence)
        else:
            outcome.claims.append((None, check_claims.verbatim([quote], part.unit.origin)[0]))


def _misquoted(proposal: ProposedClaim, finder: Finder, plain: Sequence[Claim]) -> list[Quote]:
    said = set(terms(" ".join(proposal.quotes)))
    nearest = max(plain, key=lambda claim: len(said.intersection(terms(claim.text))), default=None)
    alike = nearest and len(said) >= 3 and len(said.intersection(terms(nearest.text))) >= MISQUOTED * len(said)
    return finder.find(nearest.text) or [] if nearest and alike else []


def _skipped(part: Part, finder: Finder, plain: Sequence[Claim], outcome: Admitted) -> list[Quote]:
    start, end = part.lines[0].offset + part.lines[0].start, part.lines[-1].offset + part.lines[-1].end
    within = (each for each in plain if each.portable and start <= each.evidence.start < end)
    facts = [each for each in within if sentences.has_figure(each.text) or sentences.has_rule(each.text)]
    used = [*(quote for _, claim in outcome.claims for quote in claim.quotes), *outcome.unfit]
    unused = [each for each in facts if not any(map(each.evidence.overlaps, used))]
    if len(facts) - len(unused) >= COVERED * len(facts):
        return []
    return [quote for each in unused for quote in finder.find(each.text) or ()]


def _reject(proposal: ProposedClaim, reason: str) -> RejectedText:
    quotes = tuple(shorten(quote, check_claims.LONGEST) for quote in proposal.quotes[:10])
    return RejectedText(text=shorten(proposal.text or "", check_claims.LONGEST), quotes=quotes, reason=reason)
