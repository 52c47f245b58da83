"""Automatic numbering: counts the items of a list, and writes their labels as the author saw them."""

import re
from dataclasses import replace

from schema.documents import Block

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "αβγδεζηθικλμνξοπρστυφχψω", "абвгдежзиклмнопрстуфхцчшщыэюя")
_SEQUENCES = ("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", "甲乙丙丁戊己庚辛壬癸", "アイウエオカキクケコ", "가나다라마바사아자차카타파하")
_WORDS = (
    "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen"
    " Eighteen Nineteen Twenty",
    "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth Fourteenth"
    " Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth",
)
_SERIES = {series[0]: series for series in (*_SEQUENCES, *map(str.split, _WORDS))}
_LETTERS = {letters[0]: letters for alphabet in _ALPHABETS for letters in (alphabet, alphabet.upper())}
_MAX_COUNT = 3999  # past which letters and numerals give way to digits
_PLAIN = re.compile(r"([1-9][0-9]{0,8}|0)[.)]")
_MAX_HEADING, _MAX_HEADING_WORDS = 150, 5


def numeral(count: int, first: str, *, doubled: bool = True) -> str:
    """Writes a count in the series that begins with `first`, such as "1", "01", "a" or "I".

    After "z", word processors go on with aa, bb, which is `doubled`, and browsers with aa, ab.
    """
    if not 0 < count <= _MAX_COUNT or (first.isascii() and first.isdigit()):
        return str(count).zfill(len(first) if first.isdigit() else 1)
    if first in ("i", "I"):
        roman = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            roman += letters * times
        return roman.upper() if first == "I" else roman
    if alphabet := _LETTERS.get(first):
        rounds, index = divmod(count - 1, len(alphabet))
        if doubled or not rounds:
            return alphabet[index] * (rounds + 1)
        return numeral(rounds, first, doubled=False) + alphabet[index]
    if first == "1st":
        return f"{count}{'th' if 10 < count % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(count % 10, 'th')}"
    if first == "一" and count < 100:
        tens, ones = (" 一二三四五六七八九"[digit].strip() for digit in divmod(count, 10))
        return f"{tens.strip('一')}十{ones}" if tens else ones
    series = _SERIES.get(first, ())
    return series[count - 1] if count <= len(series) else str(count)


def labelled(block: Block, label: str) -> Block:
    """Starts the block's text with its label. An item that is plainly "7." gets that as its `number` instead."""
    label = " ".join(label.split())
    if not label:
        return block
    if block.kind == "heading" and _is_clause(block.text):
        block = replace(block, kind="item")
    if block.kind == "item" and block.text and (plain := _PLAIN.fullmatch(label)):
        return replace(block, number=int(plain[1]))
    return prefixed(block, label)


def prefixed(block: Block, mark: str) -> Block:
    """Puts a mark and a space before the block's text."""
    shift = len(mark) + 1
    links = tuple(replace(link, start=link.start + shift, end=link.end + shift) for link in block.links)
    formatting = block.formatting and block.formatting.moved(lambda offset: offset + shift)
    return replace(block, text=f"{mark} {block.text}".strip(), links=links, formatting=formatting)


def _is_clause(text: str) -> bool:
    """Contracts number whole clauses with heading styles."""
    return len(text) > _MAX_HEADING or (len(text.split()) > _MAX_HEADING_WORDS and text.endswith((".", ":", ";", ",")))
