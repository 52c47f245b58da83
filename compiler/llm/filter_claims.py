"""Runs one reply's claims through the code checks and the judge, and quotes the facts that a document lost."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from compiler.llm import check_claims, judge
from compiler.llm.check_claims import Checked, ClaimRejectedError
from compiler.llm.locate_quotes import Finder, Quote
from compiler.llm.prompt_parts import Part
from compiler.llm.reply_schemas import ProposedClaim
from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry
from schema.derived import Claim, Evidence, RejectedText
from text import chat_statements, sentences
from text.words import shorten, terms

# A misquoted sentence has this share of the quote's terms. A reply that uses less than this share of a
# document's rules and figures has not chosen among them, but failed.
MISQUOTED, COVERED = 0.6, 0.5


@dataclass(kw_only=True)
class Admitted:
    claims: list[tuple[int | None, Claim]] = field(default_factory=list)  # by proposal; None for a stand-in
    rejects: list[RejectedText] = field(default_factory=list)
    unfit: list[Evidence] = field(default_factory=list)  # not to be published in any words


def admit(
    gateway: Gateway, part: Part, proposals: Sequence[tuple[ProposedClaim, Sequence[str]]], plain: Sequence[Claim]
) -> Admitted:
    """Each proposal has the names that its quotes may leave to the context. `plain` are the extractive claims."""
    finder, outcome, origin = Finder(part.lines), Admitted(), part.unit.origin
    checked: dict[int, Checked] = {}
    misstated: list[Quote] = []
    for number, (proposal, names) in enumerate(proposals):
        try:
            checked[number] = check_claims.check(proposal, finder, names, origin)
        except ClaimRejectedError as error:
            outcome.rejects.append(_reject(proposal, str(error)))
            misstated += error.quotes or _misquoted(proposal, finder, plain)
    for (number, each), reason in zip(checked.items(), _objections(gateway, part, [*checked.values()]), strict=True):
        if reason is None:
            outcome.claims += [(number, claim) for claim in each.claims]
            continue
        outcome.rejects.append(_reject(proposals[number][0], reason))
        if reason == judge.UNSUPPORTED:
            misstated += each.quotes
        else:
            outcome.unfit += [quote.evidence for quote in each.quotes]
    if not part.unit.is_chat:
        _stand_in(gateway, part, [*misstated, *_skipped(part, finder, plain, outcome)], outcome)
    return outcome


def _stand_in(gateway: Gateway, part: Part, quotes: Sequence[Quote], outcome: Admitted) -> None:
    """A model's slip must not cost the page a fact, so the document's own sentences are offered instead."""
    copies = [
        Checked(claims=check_claims.verbatim([quote], part.unit.origin), quotes=[quote])
        for evidence, quote in {each.evidence: each for each in quotes}.items()
        if not any(map(evidence.overlaps, outcome.unfit))
        if not check_claims.is_order(quote.line.text) and not chat_statements.is_personal(evidence.quote)
    ]
    for each, reason in zip(copies, _objections(gateway, part, copies), strict=True):
        if reason:
            outcome.unfit.append(each.quotes[0].evidence)
        else:
            outcome.claims.append((None, each.claims[0]))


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


def _objections(gateway: Gateway, part: Part, checked: Sequence[Checked]) -> list[str | None]:
    judged, parsed_texts = [each for each in checked if each.needs_judge], [each.id for each in part.unit.parsed_texts]
    if part.unit.is_chat:
        # Only the whole conversation shows what was taken back. With it there, the quotes need not be repeated.
        cited = [dict.fromkeys(quote.line.parsed_text.id for quote in each.quotes) for each in judged]
        ordered = [each for each in parsed_texts if any(each in some for some in cited)]
        labels = {parsed_text: f"(m{n}) " for n, parsed_text in enumerate(ordered, 1)}
        texts = (
            f"{e.claims[0].text} {''.join(map(labels.__getitem__, c))}" for e, c in zip(judged, cited, strict=True)
        )
        entries, header = [judge.entry(text, [], parsed_texts) for text in texts], part.conversation(labels)
    else:
        entries, header = (
            [_entry(each, parsed_texts) for each in judged],
            judge.header(part.lines[0].parsed_text.source),
        )
    verdicts = iter(judge.objections(gateway, entries, header))
    return [next(verdicts) if each.needs_judge else None for each in checked]


def _entry(checked: Checked, parsed_texts: Sequence[int]) -> Entry:
    lines = [quote.line for quote in checked.quotes]
    heading = " › ".join(lines[0].headings)
    if not any(claim.wording for claim in checked.claims):
        copied = shorten(" ".join(claim.text for claim in checked.claims), 2 * check_claims.MAX_QUOTED)
        return judge.entry(f"(copied) {copied}", [], parsed_texts, heading)
    quoted = [quote.evidence.quote for quote in checked.quotes]
    lead_ins = [line.lead_in for line in lines if not any(line.lead_in in each for each in quoted)]
    return judge.entry(checked.claims[0].text, [" ".join(dict.fromkeys([*lead_ins, *quoted]))], parsed_texts, heading)


def _reject(proposal: ProposedClaim, reason: str) -> RejectedText:
    quotes = tuple(shorten(quote, check_claims.LONGEST) for quote in proposal.quotes[:10])
    return RejectedText(text=shorten(proposal.text or "", check_claims.LONGEST), quotes=quotes, reason=reason)
