"""What code can say of a statement: it cites something, its calculations hold, and its details are in its evidence."""

from collections.abc import Iterable, Iterator

from compiler.verify.calculations import Calculation, CalculationError, calculate
from compiler.verify.details import unknown_detail
from compiler.verify.evidence import EvidenceEntry, Scope, Statement, Verdict
from compiler.verify.known_values import KnownValues


def check(statement: Statement, scope: Scope, people: Iterable[str] = ()) -> Verdict:
    """`people` are the full names that the writer may have seen, in this evidence or in any other."""
    if not statement.text.strip():
        return Verdict(statement=statement, problem="it is empty", quotable=False, repairable=False)
    if statement.kind != "label" and not statement.evidence:
        return Verdict(statement=statement, problem="it cites no evidence", quotable=False, repairable=False)
    if statement.kind == "copied":
        return Verdict(statement=statement)
    texts = [scope.question, *(text for entry in statement.evidence for text in _texts(entry))]
    written = [quote.source.dated for entry in statement.evidence for quote in entry.quotes]
    dates = [day for day in (*written, scope.today) if day]
    done: list[Calculation] = []
    try:
        for expression in statement.calculations:
            known = KnownValues([*texts, *(earlier.result for earlier in done)], dates)
            done.append(calculate(expression, known, today=scope.today, count=statement.list_length))
        results = list(_stated_results(statement.text, done))
    except CalculationError as error:
        return Verdict(statement=statement, problem=str(error))
    if statement.list_length is not None:
        results.append(str(statement.list_length))
    problem = unknown_detail(statement.text, KnownValues([*texts, *results], dates), people)
    return Verdict(statement=statement, problem=problem, working=tuple(calculation.working for calculation in done))


def people_in(entries: Iterable[EvidenceEntry]) -> set[str]:
    names = ((*entry.people, *(quote.source.author for quote in entry.quotes)) for entry in entries)
    return {name for group in names for name in group if name}


def _stated_results(sentence: str, calculations: list[Calculation]) -> Iterator[str]:
    for position, calculation in enumerate(calculations):
        stated = calculation.stated_in(sentence)
        is_step = any(calculation.result in later.expression for later in calculations[position + 1 :])
        if not stated and not is_step:
            raise CalculationError(f"{calculation.working}, which is not what the sentence says")
        yield from stated


def _texts(entry: EvidenceEntry) -> Iterator[str]:
    yield from (entry.text, entry.place, entry.lead_in, entry.working, *people_in([entry]))
    yield from (link.url for link in entry.links)
    if entry.number is not None:
        yield str(entry.number)
    for quote in entry.quotes:
        yield quote.source.title
