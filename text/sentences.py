"""Cuts text into sentences and statements, and tells what kind each is."""

import re
from collections.abc import Iterator

from text import list_labels
from text.word_lists import ABBREVIATIONS

Span = tuple[int, int]

_END = re.compile(r"[.!?]{1,4}[\"”’)\]]{0,3}(?:\[\d{1,3}\]|[⁰¹²³⁴-⁹]{1,3})*\s+|[。！？]\s*")
_DEPENDENT = re.compile(
    r"""\W*(?:
      (?:this|that)\b(?!\s+(?:week|month|year|quarter|\w+day|morning|evening)\b)
    | (?:these|those|it|its|they|their|he|she|his|her|such|both|either|here|however|but|otherwise|except|unless|also
      |and|or|so|then|instead|therefore|thus|additionally|furthermore|moreover|alternatively|similarly|likewise
      |again|yes|no[,.]|which
      |if\s(?:so|not|it|they|this|that)|in\s(?:that|this|these|those|addition|other\swords)|for\s(?:example|instance)
      |as\s(?:a\sresult|such)|the\s(?:only\s)?exception|(?:after|once|because\sof)\s(?:that|this)|e\.g)(?:\b|(?<=[,.]))
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTING = re.compile(
    r"\b(above|below|following|as follows|(this|these) \w+|previous(ly)? (step|section)|next step)\b",
    re.IGNORECASE,
)
_REFERRAL = re.compile(
    r"^\W*(please )?(see|read|refer to|learn|visit|check out|review|view|go to|find out)\b"
    r"|\b(for more|more (info|details)|learn more|read more|check out)",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"\b(examples?|for instance|suppose|imagine|let['’]s say|scenarios?|sample)\b", re.IGNORECASE)
_RULE = re.compile(
    r"\b(must|shall|should|cannot|can|may|only|never|always|not|need|needs|requires?|required|entitled|eligible"
    r"|allowed|prohibited|responsible|deadline|due|approv\w+)\b|n['’]t\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(?<![\w.-])\d[\d,.:]*(?:%|st|nd|rd|th|[ap]m|k)?(?![^\W\d])", re.IGNORECASE)


def sentences(text: str, *, chat: bool = False) -> Iterator[Span]:
    start = len(text) - len(text.lstrip())
    for match in _END.finditer(text, start + len(list_labels.leading(text[start : start + 40]))):
        before = text[max(start, match.start() - 12) : match.start()].rsplit(" ", 1)[-1].lstrip("(").lower()
        following = text[match.end() : match.end() + 1]
        initial = re.fullmatch(r"([a-z]\.)*[a-z]", before) and before not in ("a.m", "p.m")
        if match[0][0] == "." and (before in ABBREVIATIONS or initial):
            continue
        # Chat often goes on in lower case, but so does a sentence after "etc." or "a.m."
        if following.islower() and (not chat or "." in before or before == "etc" or match[0].startswith("..")):
            continue
        yield start, match.start() + len(match[0].rstrip())
        start = match.end()
    if text[start:].strip():
        yield start, len(text.rstrip())


def statements(text: str, *, chat: bool = False) -> list[Span]:
    """Sentences, each joined by those after it that refer back to it: a rule keeps its exception."""
    found: list[Span] = []
    for start, end in sentences(text, chat=chat):
        sentence = text[start:end]
        if found and (refers_back(sentence) or sentence.startswith("(") or len(sentence) < 20):
            found[-1] = (found[-1][0], end)
        else:
            found.append((start, end))
    return found


def pieces(text: str, limit: int) -> Iterator[Span]:
    """Runs of whole sentences no longer than `limit`. A longer sentence is cut between words."""
    run: Span | None = None
    for start, end in sentences(text):
        if run and end - run[0] <= limit:
            run = (run[0], end)
            continue
        if run:
            yield run
        while end - start > limit:
            space = text.rfind(" ", start + limit // 2, start + limit)
            cut = space if space > 0 else start + limit
            yield start, cut
            start = next(at for at in range(cut, end) if not text[at].isspace())
        run = (start, end)
    if run:
        yield run


def short_statements(text: str, limit: int, *, chat: bool = False) -> Iterator[Span]:
    """Statements, with any that is longer than `limit` cut into pieces."""
    for start, end in statements(text, chat=chat):
        yield from ((start + a, start + b) for a, b in pieces(text[start:end], limit))


def refers_back(text: str) -> bool:
    """Whether the text opens with a word that refers to what came before, such as "this" or "however"."""
    return bool(_DEPENDENT.match(text))


def points_elsewhere(text: str) -> bool:
    return bool(_POINTING.search(text) or _REFERRAL.search(text))


def is_example(text: str) -> bool:
    return bool(_EXAMPLE.search(text))


def is_question(text: str) -> bool:
    return text.rstrip(" \"”')!").endswith(("?", "？"))


def has_figure(text: str) -> bool:
    return bool(_FIGURE.search(list_labels.without(text)))


def has_rule(text: str) -> bool:
    return bool(_RULE.search(text))
