"""The ids, numbers, years and clauses that a query asks about. Models take one for the next, so code compares them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from schema.derived import Evidence, Passage
from text import codes, list_labels
from text.naming import acronyms
from text.word_lists import CALENDAR, FUNCTION_WORDS
from text.words import URL, terms

MAX_IDENTIFIERS = 6
_YEAR = re.compile(r"(?<![\d$€£¥.,])(?:19[5-9]|20[0-6])\d(?![\d%]|[.,]\d)|(?<![A-Za-z])(?i:FY) ?['’]?(\d\d)(?!\d)")
_PERIOD = re.compile(r"(?i)(?:[-/_]?(?:[FC]Y(?:\d\d){1,2}|Q[1-4]|H[12]|(?:19|20)\d\d))+(?:[-/–]\d\d)?")
# A date, a range, or an amount with its unit or a word after it.
_QUANTITY = re.compile(
    r"\d{4}-\d\d(?:-\d\d)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|[\d.]{1,5}[A-Za-z]{0,3}(?:[-–/][\d.]{1,5}[A-Za-z]{0,3})?"
    r"(?:[-/][A-Za-z]+)*|\d*00[A-Za-z]{0,3}"
)
_LONG_NUMBER = re.compile(r"\d{5,}(?<!00)")
_CLAUSE = re.compile(
    r"(?:\b(?i:(?:sub)?(?:clause|section)|article|paragraph|para\.?|step) |§ ?|(?<![\w.])(?=\d+\.[\d.]+\([a-z]))"
    r"((?:\d{1,3}|[IVX]{1,5}|[A-Z](?=\.\d))(?:\.\d{1,3})*(?: ?\([a-z]{1,4}\))*)(?![\w-])"
)
_LABELLED = re.compile(r"(?:\b([^\W\d_]{2,}) (?:#|no\.? |number )?|(?<!\w)#)(\d{1,6}(?:\.\d+)?)(?![\w%:-]|[.,]\d)")
_BETWEEN = r"(?:[^\W\d_]{0,2}\W{1,3}(?:(?:no|number|id)\W{1,3})?)"


@dataclass(frozen=True, kw_only=True)
class Identifier:
    kind: Literal["code", "clause", "number", "year"]
    value: str
    same: re.Pattern[str]
    similar: re.Pattern[str]  # another of its sort

    @property
    def is_strict(self) -> bool:
        """Whether only a text that has it can answer."""
        return self.kind in ("code", "clause")

    @property
    def terms(self) -> list[str]:
        """Terms that a passage with it is indexed under."""
        own = codes.clause_terms(self.value)[-1:] if self.kind == "clause" else codes.terms(self.value)
        return [*own, *terms(self.value)]

    def is_in(self, passage: Passage) -> bool:
        numbered = any(self._includes(number) for _, number in passage.clauses)
        return numbered or bool(self.same.search(f"{passage.text}\n{passage.names}"))

    def marks(self, passage: Passage, statement: Evidence) -> bool:
        """Whether the statement is the row or the clause that has this identifier."""
        pieces = {piece.start for piece in passage.pieces if statement.starts_in(piece)}
        if self.kind == "clause":
            typed = codes.clause_number(list_labels.leading(statement.quote, named=False))
            return any(map(self._includes, [typed, *(number for at, number in passage.clauses if at in pieces)]))
        is_key = self.kind == "code" or (self.kind == "number" and len(self.value) > 2)
        return is_key and not pieces.isdisjoint(passage.rows) and bool(self.same.search(statement.quote))

    def rules_out(self, passage: Passage, statement: str) -> bool:
        """Whether a statement in this passage is about something else of the same sort."""
        if self.same.search(f"{passage.context}\n{statement}"):
            return False
        if self.kind != "clause" and self.similar.search(statement):
            return True
        return not self.is_in(passage) and (self.is_strict or self._has_other(passage))

    def _has_other(self, passage: Passage) -> bool:
        # A channel's context has the date of the message, which may be about another year.
        return passage.pieces[0].source.kind == "file" and bool(self.similar.search(passage.context))

    def _includes(self, number: str) -> bool:
        return self.kind == "clause" and f"{number}.".startswith(f"{self.value}.")


def find(query: str) -> list[Identifier]:
    found = [_clause(match[1]) for match in _CLAUSE.finditer(query)]
    rest = _CLAUSE.sub(" ", URL.sub(" ", query))
    for code in _codes(rest):
        found.append(_code(code))
        rest = rest.replace(code, " ")
    found += [_year(f"20{match[1]}" if match[1] else match[0]) for match in _YEAR.finditer(rest)]
    labelled = _LABELLED.findall(_YEAR.sub(" ", rest))
    found += [_number(*pair) for pair in labelled if pair[0].lower() not in FUNCTION_WORDS | CALENDAR]
    return list({identifier.value: identifier for identifier in found}.values())[:MAX_IDENTIFIERS]


def _codes(query: str) -> Iterator[str]:
    for match in codes.CODE.finditer(query):
        # As in "SF-50-related".
        code = re.sub(r"(?<=\d)(?:-[a-z]{3,})+$", "", match[0])
        if len(code) > codes.MAX_LENGTH or query[: match.start()].endswith(tuple("$€£¥,:")) or _PERIOD.fullmatch(code):
            continue
        first, *others = codes.RUN.findall(code)
        if first.isdigit():
            is_code = bool(_LONG_NUMBER.fullmatch(code)) or not _QUANTITY.fullmatch(code)
        elif len(first) > 2 and not first.isupper() and acronyms.is_word(first):  # "mid-2025", "Top-10"
            is_code = len(others) > 1 or (
                len(others[0]) > 2 and not others[0].endswith("00") and not _YEAR.search(code)
            )
        else:
            is_code = sum(map(str.isdigit, code)) > 1 or "-" in code
        if is_code:
            yield code


def _code(code: str) -> Identifier:
    runs = codes.RUN.findall(code)

    def pattern(parts: list[str]) -> re.Pattern[str]:
        body = r"[-‐‑–_/. ]?".join(parts)
        return re.compile(rf"(?i)(?<![A-Za-z\d])(?<!\d[.,]){body}(?![A-Za-z\d]|[-‐‑_/.,]\d|-(?-i:[A-Z])\b)")

    shape = [(r"\d+" if runs[1:] else rf"\d{{{len(run)}}}") if run.isdigit() else run for run in runs]
    # Typed without separators, it may have had them anywhere.
    return Identifier(
        kind="code", value=code, same=pattern([*code] if code.isalnum() and runs[1:] else runs), similar=pattern(shape)
    )


def _clause(label: str) -> Identifier:
    # A law's "Section 508" is a name in the text, and no clause of the document.
    named = rf"(?i:clause|section|article|paragraph|step|§) ?{re.escape(label)}(?!\w|\.\d)"
    # Markdown runs clauses that are typed on adjacent lines into one paragraph.
    typed = rf"(?:^|[.:;\n]\s*)(?<!\d\.)(?=\d+\.\d){re.escape(label)} [A-Z]"
    same = re.compile(f"{named}|{typed}")
    return Identifier(kind="clause", value=codes.clause_number(label), same=same, similar=_CLAUSE)


def _year(year: str) -> Identifier:
    short = year[2:]
    same = re.compile(rf"(?<!\d){year}(?!\d)|(?:(?i:FY) ?|['’]|\b\d{{4}}[-–/]|\b\d\d?/\d\d?/){short}(?!\d)")
    return Identifier(kind="year", value=year, same=same, similar=_YEAR)


def _number(label: str, number: str) -> Identifier:
    beside = rf"\b{label}{_BETWEEN}\d" if label else r"#\d"
    # A row's key, under whatever header.
    key = rf"|^[^:;\d]{{1,30}}: #?\d{{{len(number)}}};" if len(number) > 2 else ""
    same = re.compile(rf"(?<!\d)(?<!\d[.,])0*{re.escape(number)}(?!\d|[.,]\d)")
    return Identifier(kind="number", value=number, same=same, similar=re.compile(f"(?im){beside}{key}"))
