"""Puts right-to-left text, which a PDF stores as it is seen, in the order in which it is read."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f4\u0620-\u064a\u066e-\u06d3\u06fa-\u08bd\ufb1d-\ufdff\ufe70-\ufefc]")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
_FORMS = {unicodedata.normalize("NFKD", chr(code)) for code in (*range(0xFB1D, 0xFB50), *range(0xFDF0, 0xFEFD))}
_FORMS |= {unicodedata.normalize("NFC", form) for form in _FORMS}
_BACKWARDS = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=[\w%.])[(\[](?![^\s.,:;،])")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")
# Over one letter per glyph: L, R, D for a digit, S for what parts digits, T for a unit, and N for the rest.
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}
_LEFTWARD = re.compile(r"R(?:[^L]*R)?")
_RIGHTWARD = re.compile(r"(?:T*D+(?:SD+)*T*)?L(?:[^R]*[LD])?|T*D+(?:SD+)*T*")


def mostly_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def unreversed(letters: str) -> str:
    """Restores the order of a right-to-left ligature's letters. PDFium reverses all but presentation forms."""
    return letters[::-1] if len(letters) > 1 and RIGHT_TO_LEFT.search(letters) and letters not in _FORMS else letters


def logical(glyphs: Sequence[str], *, right_to_left: bool) -> str:
    """Puts glyphs, given from left to right, in reading order. `right_to_left` is the paragraph's direction."""
    kinds = "".join(_KINDS.get(unicodedata.bidirectional(glyph[0]), "N") for glyph in glyphs)
    spans = [(0, len(kinds))] if right_to_left else [match.span() for match in _LEFTWARD.finditer(kinds)]
    ordered = list(glyphs)
    for start, end in spans:
        kept = {index for run in _RIGHTWARD.finditer(kinds, start, end) for index in range(*run.span())}
        runs = [
            [glyphs[index] for index in run] if keep else [glyphs[index].translate(_MIRRORED) for index in run][::-1]
            for keep, run in groupby(range(start, end), key=kept.__contains__)
        ]
        ordered[start:end] = [glyph for run in reversed(runs) for glyph in run]
    text = _SHAPED.sub(lambda match: unicodedata.normalize("NFKC", match[0]), "".join(ordered))
    # Writers and PDFium may each have mirrored a bracket already, but its place shows which way it faces.
    return _BACKWARDS.sub(lambda match: match[0].translate(_MIRRORED), text) if spans else text
