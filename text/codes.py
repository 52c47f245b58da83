"""Ids, codes and clause numbers, in the normal forms under which they are indexed and looked up."""

import re

# Letters and digits with the separators that people put inside an id. At least one is a digit.
CODE = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z\-‐‑–_/.]{0,40}\d)[A-Za-z\d]+(?:[-‐‑–_/.][A-Za-z\d]+)*")
RUN = re.compile(r"\d+|[A-Za-z]+")
MAX_LENGTH = 64


def terms(text: str) -> list[str]:
    """Extra search terms, so that "SF-50", "SF50" and "SF 50" find one another."""
    found: list[str] = []
    for code in CODE.findall(text):
        runs = RUN.findall(code.lower())
        if len(runs) > 1 and len(code) <= MAX_LENGTH and not code.replace(".", "", 1).isdigit():
            found += {"".join(runs), *runs}.difference(re.split(r"[\W_]", code.lower()))
    return found


def clause_number(label: str) -> str:
    """The label "2.2(a)" as "2.2.a"."""
    return ".".join(RUN.findall(label.lower()))


def clause_terms(number: str) -> list[str]:
    """The search terms for a clause and for those that contain it, the outermost first."""
    parts = number.split(".")
    return ["§" + ".".join(parts[:end]) for end in range(1, len(parts) + 1)]
