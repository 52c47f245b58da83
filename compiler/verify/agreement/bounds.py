"""Which side of a figure or a date a text means: at least or at most, before or after."""

import re

from compiler.verify.agreement.normalize import after, before

_MORE = r"(?:more|greater|longer|higher|larger|older|bigger|heavier)"
_LESS = r"(?:less|fewer|shorter|lower|smaller|younger|lighter)"
_FILLER = r"(?: (?:of|is|are|to|at|a|an|the|about|age|on))* ?$"
_LEADING = {
    "over": rf"(?:\b(?:at least|{_MORE} than|over|above|exceed(?:s|ed|ing)?|in excess|beyond|minimum|min)|>=?|≥)",
    "under": rf"(?:\b(?:at most|{_LESS} than|under|below|up to|within|maximum|max|capped|limited)|<=?|≤)",
    "before": r"\b(?:before|by|until|till|through|prior to|ahead of|earlier than|sooner than)",
    "after": r"\b(?:after|since|from|starting|beginning|later than)",
}
_BEFORE = {side: re.compile(pattern + _FILLER) for side, pattern in _LEADING.items()}
_AFTER = {
    "over": re.compile(rf"\+|(?: [\w-]+){{0,2}} (?:or (?:{_MORE}|above|over)|minimum)\b"),
    "under": re.compile(rf"(?: [\w-]+){{0,2}} (?:or (?:{_LESS}|below|under)|maximum|at most)\b"),
}
_OFFSET = re.compile(r"(?: [\w-]+){1,2}? (?:(before|ahead|prior|in advance|earlier)|after|later|following)\b")
_NEGATED = re.compile(r"\b(?:no|not|never|cannot|without|unless|nobody)\b|n't\b")
_DENIED = re.compile(r"(?:\b(?:no|not|never|cannot)|n't)(?: be| to)? $")
_OPPOSITE = {"over": "under", "under": "over", "before": "after", "after": "before"}


def amount_bound(text: str, start: int, end: int) -> str:
    if bound := _leading(before(text, start), ("over", "under")):
        return bound
    following = after(text, end)
    if _NEGATED.search(before(text, start) + following):
        return ""
    return next((side for side, pattern in _AFTER.items() if pattern.match(following)), "")


def time_bound(text: str, start: int) -> str:
    return _leading(before(text, start), ("before", "after"))


def offset(text: str, start: int, end: int) -> str:
    """For a length of time: "two weeks ahead", "ten days after"."""
    match = _OFFSET.match(after(text, end))
    if not match or _NEGATED.search(before(text, start)):
        return ""
    return "before" if match[1] else "after"


def flipped(bound: str, others: list[str]) -> bool:
    return bool(bound and others) and all(other == _OPPOSITE[bound] for other in others)


def _leading(clause: str, sides: tuple[str, str]) -> str:
    for side in sides:
        if match := _BEFORE[side].search(clause[-40:]):
            head = clause[: len(clause) - len(match[0])]
            if _DENIED.search(head) and re.match(r"\w+ than|exceed", match[0]):
                return _OPPOSITE[side]
            # "Not open until May" and "open from May" agree, so a negated bound is not plain.
            return "" if _NEGATED.search(head) else side
    return ""
