"""The checks that code can make of a sentence against its evidence. Whether it means the same is a model's to judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from compiler.verify.agreement.addresses import unknown_address, without_addresses
from compiler.verify.agreement.amounts import Amounts
from compiler.verify.agreement.dates import read_dates
from compiler.verify.agreement.names import unknown_name
from compiler.verify.agreement.negation import changed_negation
from compiler.verify.agreement.normalize import plain
from compiler.verify.agreement.timeline import Timeline, implied_dates
from compiler.verify.agreement.units import changed_period
from text.words import terms

# The least share of a sentence's words that its evidence must have. Faithful ones have about twice this.
SHARED = 1 / 3


@dataclass(frozen=True, kw_only=True)
class EvidenceText:
    quotes: Sequence[str]  # whole sentences, list items or table rows
    context: Sequence[str] = ()  # where they stand: titles, headings, a list's lead-in, the channel, the author
    dates: Sequence[date] = ()  # when the quotes were written, if known


def disagreement(sentence: str, sources: EvidenceText) -> str | None:
    """Why a paraphrase does not agree with its evidence, or None if it does."""
    quotes, context = ([_prose(text) for text in some] for some in (sources.quotes, sources.context))
    return (
        _details(sentence, sources, label=False)
        or changed_negation(_prose(sentence), quotes, context)
        or _unrelated(_prose(sentence), [*quotes, *context])
    )


def unknown_details(label: str, sources: EvidenceText) -> str | None:
    """The same for a title or a label, whose capitals mean nothing and which affirms nothing."""
    return _details(label, sources, label=True)


def stated_dates(text: str, written: date | None) -> set[date]:
    """The full dates that a text states or implies: both, where "3/2/2026" or "on Friday" can mean two."""
    return implied_dates(_prose(text), written)


def _unrelated(sentence: str, evidence: Sequence[str]) -> str | None:
    """Without this, an invention with no name or figure in it would rest on the judge alone."""
    own = {term for term in terms(sentence) if term.isalpha()}
    shared = own.intersection(terms(" ".join(evidence)))
    return "too few of its words are in the evidence" if len(own) >= 3 and len(shared) < SHARED * len(own) else None


def _prose(text: str) -> str:
    return without_addresses(plain(text))


def _details(text: str, sources: EvidenceText, *, label: bool) -> str | None:
    evidence = "\n".join(plain(part) for part in (*sources.quotes, *sources.context))
    timeline = Timeline(without_addresses(evidence), sources.dates)
    prose = _prose(text)
    stated, rest = read_dates(prose)
    return (
        unknown_address(plain(text), evidence)
        or timeline.unknown(stated)
        or (None if label else timeline.passing(prose, stated))
        or Amounts(timeline).unknown(rest)
        or changed_period(prose, evidence)
        or unknown_name(rest, evidence, label=label)
    )
