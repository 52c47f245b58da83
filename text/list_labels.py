"""Finds the label that opens a clause or a list item, such as "2.1", "(a)" or "Article IV"."""

import re

_COUNT = r"(?:\d{1,3}|[a-zA-Z]{1,2}|[ivxlc]{1,7}|[IVXLC]{1,7})"
_LABEL = re.compile(
    rf"""(?:
      \({_COUNT}\) | {_COUNT}\) | (?:[a-z]|[ivx]{{1,4}})\.
    | \[\d\d:\d\d:\d\d\]  # the time of a line in a transcript
    # These need a capital after them that is no unit, or "2.5 million" and "2.5 GB of" would have labels.
    | (?: (?:\d{{1,3}}|[A-Z])(?:\.\d{{1,3}})+\.? | (?:\d{{1,3}}|[A-Z]|[IVXLC]{{1,7}})\. )
      (?=\ +[^\sa-z\d%])(?!\ [A-Z]{{2,3}}\ [a-z])
    )(?=\s)""",
    re.VERBOSE,
)
# "Article IV" may be the subject of its sentence, so it counts only before a capital.
_NAMED = re.compile(r"(?:§ ?|[A-Z][^\W\d]{2,11} )(?:\d{1,3}(?:\.\d{1,3})*|[IVXLC]{1,7})[.:]?(?= +[A-Z“\"(])")


def leading(text: str, *, named: bool = True) -> str:
    """The label that the text starts with, or "". Without `named`, "Tier 2" and "Article IV" do not count."""
    match = _LABEL.match(text) or (_NAMED.match(text) if named else None)
    return match[0] if match else ""


def without(text: str) -> str:
    """The text after its label. A label with a word in it stays, because "Tier 2" says what the text is about."""
    return text[len(leading(text, named=False)) :].lstrip()
