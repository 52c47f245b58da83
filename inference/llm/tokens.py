"""Counts tokens without a tokenizer, as every server has its own."""

import re
from dataclasses import dataclass
from itertools import islice

# About what a server counts for an image of the size that we send.
IMAGE_TOKENS = 1600
# Each match is about one token. A lone space joins the word after it.
_TOKEN = re.compile(
    r"""
    [A-Za-z][a-z]{1,8} | [A-Z]{1,4} | [a-z]
    | [0-9]{1,3}
    | [-=*_.\#~]{3,16} | [!-/:-@\[-`{-~]{1,2}
    | [\u00c0-\u06ff]{1,4}  # accented Latin, Greek, Cyrillic, Hebrew, Arabic
    | [\u0900-\u0eff]{1,2}  # Indic scripts, Thai
    | \s{2,16} | [^ ]       # CJK costs a token a character
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, kw_only=True)
class Usage:
    """The tokens of one reply, estimated when the server reports none. `cached` is part of `sent`."""

    sent: int = 0
    cached: int = 0
    received: int = 0


def estimate(text: str) -> int:
    return len(_TOKEN.findall(text))


def cut(text: str, max_tokens: int) -> str:
    """The start of the text that is estimated at `max_tokens` tokens or fewer."""
    beyond = next(islice(_TOKEN.finditer(text), max_tokens, None), None)
    return text[: beyond.start()] if beyond else text
