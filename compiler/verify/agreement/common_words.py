"""Tells an ordinary word from a name where a capital letter proves nothing."""

import re
from functools import lru_cache

from compiler.verify.agreement.normalize import listed
from text.word_lists import CALENDAR, FORM_WORDS, FUNCTION_WORDS, GENERIC_WORDS, PLEASANTRIES, VAGUE_WORDS
from text.words import commonness

# Given names that inflect like ordinary words, or end like them.
_GIVEN = listed(
    """amber bill bob brook carol chase chuck cliff dawn dean don drew earl emily eve faith frank gene glen grace grant
    guy harry heather holly hope hunter iris ivy jack jade jay jean jimmy joy ken kelly lance lily mark martin mason
    matt max mike miles nick pat penny peter ray rick rob robin rose ruby sally sandy sue ted terry tom victor wade
    billy molly alfred fred jared lawrence florence clement ming sterling james charles lucas"""
)
_KNOWN = (FUNCTION_WORDS | VAGUE_WORDS | FORM_WORDS | GENERIC_WORDS | PLEASANTRIES | CALENDAR) | listed(
    "nobody nothing staff personnel children men women leadership internet everybody"
)
_ENDING = re.compile(
    r"..(?:[ts]ion|ment|ness|ity|ship|[ae]nce|[ai]ble|ing|ed|ly|ful|less|ous|ive|ical|ional|ware)s?$"
    r"|....(?:er|or|ee|ist|ant|ent)s$"
)


@lru_cache(maxsize=65536)
def is_ordinary(word: str) -> bool:
    """Word frequencies ignore case, but names take "'s" where ordinary words take other endings."""
    if word in _GIVEN:
        return False
    if word in _KNOWN or _ENDING.search(word) or _inflects(word):
        return True
    bases = [word[:-1], word[:-2], word[:-3] + "y"] if word.endswith("es") else [word[:-1]] if word[-1] == "s" else []
    if any(len(base) > 2 and _inflects(base) for base in bases):
        return True
    if commonness(word) >= 3.3 and commonness(word + "'s") < max(0.1, commonness(word) - 2.6):
        return True
    # A compound such as "timesheets". In the singular it is as likely to name a product.
    if not word.endswith("s"):
        return False
    halves = ((word[:at], word[at:]) for at in range(4, min(len(word), 20) - 3))
    return any(min(commonness(a), commonness(b)) >= 3.8 and is_ordinary(a) and is_ordinary(b) for a, b in halves)


def may_name(word: str) -> bool:
    """True for a word such as "slack" or "wren", which as a bare subject is more often a name than not."""
    abstract = _ENDING.search(word) or (len(word) > 5 and word.endswith(("al", "age", "time")))
    return not (word in _KNOWN or abstract or word.endswith("s"))


def _inflects(word: str) -> bool:
    root = word.removesuffix("e")
    plural = word[:-1] + "ies" if word.endswith("y") else word + ("es" if word.endswith(("s", "ch", "sh")) else "s")
    inflected = max(commonness(form) for form in (plural, root + "ed", root + "ing", word + "ly"))
    return commonness(word) > 0 and inflected >= max(2.0, commonness(word) - 1.5, commonness(word + "'s") + 0.3)
