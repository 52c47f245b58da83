"""Finds signs that a document holds people's pay, health or identity numbers. They prompt a look, and prove nothing."""

import re
from typing import Literal

from schema.documents import Block, Document

Sign = Literal["pay", "health", "identity numbers"]

_PAY_FILE = re.compile(r"(?i)(?<![a-z])(salaries|pay ?(slip|stub)s?|offer[ _-]letter)(?![a-z])")
_PAY = re.compile(
    r"(?i)\b(salary|salaries|compensation|(base|gross|net|annual) pay|bonus|wages?|severance|earns|is paid|pay rise)\b"
)
_AMOUNT = re.compile(r"[$€£¥₹] ?\d[\d,. ]{3,}|\b\d{2,3}([,. ]?\d{3}|k)\b")
_HEALTH = re.compile(
    r"(?i)\b(diagnosed with|(diagnosis|medications?|medical conditions?|allergies|patient( name| id)?) ?:|"
    r"(is|was|been) (prescribed \w+ for|hospitali[sz]ed|treated for|in rehab|pregnant)|"
    r"(his|her|my) (chemotherapy|surgery|diagnosis|depression|disability|miscarriage|therapist)|signed off sick)"
)
_NUMBERS = re.compile(
    r"\b(?!000|666|9)\d{3}-(?!00)\d{2}-(?!0000)\d{4}\b"  # a US social security number
    r"|\b[A-CEGHJ-PR-TW-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]\b"  # a UK national insurance number
    r"|(?i:\b(passport|ssn|social security|national id|driver['’]?s licen[cs]e|tax id)( (number|no\.?))?)"
    r"[ :#]+[A-Z]{0,2}\d[\d -]{5,}"
    r"|(?i:\b(date of birth|dob)\b)[ :]+([A-Z][a-z]+ )?\d"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b")
_CARD = re.compile(r"\b[3-6]\d{3}(?:[ -]?\d{4}){3}\b")


def signs(name: str, document: Document) -> list[Sign]:
    lines = [_with_headers(block) for block in document.blocks]
    text = "\n".join(lines)
    amounts = [line for line in lines if _AMOUNT.search(line)]
    found: dict[Sign, object] = {
        "pay": any(map(_PAY.search, amounts)) or (amounts and _PAY_FILE.search(name)),
        "health": _HEALTH.search(text),
        "identity numbers": _NUMBERS.search(text)
        or any(map(_is_iban, _IBAN.findall(text)))
        or any(map(_is_card, _CARD.findall(text))),
    }
    return [sign for sign, present in found.items() if present]


def _with_headers(block: Block) -> str:
    return "; ".join(f"{cell.header}: {block.text[cell.start : cell.end]}" for cell in block.cells) or block.text


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4])) % 97 == 1


def _is_card(text: str) -> bool:
    digits = [int(each) for each in reversed(text) if each.isdigit()]
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0
