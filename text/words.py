"""Normal forms of words: slugs, subject keys and search terms."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

from text.word_lists import ARTICLES, FUNCTION_WORDS

# `\w` leaves out the vowel marks of Hebrew, Arabic, Indic and Thai scripts.
_MARKS = "".join(chr(code) for code in range(0x590, 0x1100) if unicodedata.category(chr(code)).startswith("M"))
WORD = re.compile(rf"[^\W_]+(?:[{_MARKS}]+[^\W_]*)*")
URL = re.compile(r"\b(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"”]")
UNSPACED = re.compile(r"([\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_CONTRACTION = re.compile(r"['’](?:s|ll|re|ve|d|m)\b")
_CANNOT, _NOT = re.compile(r"\b(can|won)['’]t\b"), re.compile(r"n['’]t\b")
_LETTERS = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}  # which Unicode does not take apart
_LETTER, _ACCENT = re.compile(f"[{''.join(_LETTERS)}]"), re.compile(r"[\u0300-\u036f]")
_RAISED = re.compile(r"[⁰¹²³⁴-⁹⁺⁻]+")
SIGNS = (
    dict.fromkeys("✓✔✅", "yes") | dict.fromkeys("✗✘✖❌", "no") | dict.fromkeys("☑☒", "(done)") | {"☐": "(not done)"}
)
SIGN = re.compile(f"[{''.join(SIGNS)}]")
_stemmers = threading.local()


def superscripts_apart(text: str) -> str:
    """Marks off superscript digits, which Unicode's normal forms would join to their neighbours: 10² is not 102."""
    return _RAISED.sub(r"^\g<0> ", text)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", superscripts_apart(text))).casefold()
    return unicodedata.normalize("NFC", _LETTER.sub(lambda letter: _LETTERS[letter[0]], bare))


def words(text: str) -> list[str]:
    plain = fold(text)
    if "'" in plain or "’" in plain:
        plain = _CONTRACTION.sub("", _NOT.sub(" not", _CANNOT.sub("cannot", plain)))
    return WORD.findall(plain)


def slugify(name: str) -> str:
    if name.isascii() and name.replace(" ", "").isalnum():  # as most are
        slug = "-".join(name.lower().split())
    else:
        spelled = re.sub(r"(?<=\b[a-z])#", " sharp", fold(name).replace("++", " plus plus").replace("&", " and "))
        slug = "-".join(WORD.findall(re.sub(r"['’]", "", spelled)))
    # File systems count bytes.
    return slug.encode()[:100].decode(errors="ignore").strip("-")


@lru_cache(maxsize=65536)
def key_of(name: str) -> str:
    """Equal for spelling variants ("Data jams", "the datajam"), and for a name and its slug."""
    parts = slugify(name).split("-")
    key = "".join(parts[1:] if parts[0] in ARTICLES and len(parts) > 1 else parts)
    key = key.removesuffix("js") if len(key) > 3 else key  # as in "d3.js"
    if len(key) > 5 and key.endswith("ies"):
        return key[:-3] + "y"
    return key[:-1] if len(key) > 4 and key.endswith("s") and not key.endswith("ss") else key


@lru_cache(maxsize=65536)
def stem(word: str, language: str = "english") -> str:
    own = vars(_stemmers)  # a stemmer may not be shared between threads
    if language not in own:
        own[language] = Stemmer.Stemmer(language)
    return str(own[language].stemWord(word))


def terms(text: str) -> list[str]:
    """What keyword search matches. Scripts without spaces are cut into overlapping pairs."""
    return [term for word in words(text) for term in _terms_of(word)]


@lru_cache(maxsize=65536)
def _terms_of(word: str) -> tuple[str, ...]:
    found = []
    for index, part in enumerate(UNSPACED.split(word)):
        if index % 2:
            found += [part[at : at + 2] for at in range(max(1, len(part) - 1))]
        elif part and part not in FUNCTION_WORDS:
            found.append(stem(part[:60]))
    return tuple(found)


@lru_cache(maxsize=65536)
def commonness(word: str) -> float:
    """The Zipf scale of general English: 6 for "the"-like words, 4 for everyday ones, under 3 for rare ones."""
    from wordfreq import freq_to_zipf, get_frequency_dict

    frequency = get_frequency_dict("en").get(word.lower())
    return float(freq_to_zipf(frequency)) if frequency else 0.0


def readable(text: str) -> str:
    """Replaces each URL with its words, since punctuation and ids only cost a model tokens.

    Ticks and boxes become words too. To the search models they are all the same unknown sign.
    """

    def spell(match: re.Match[str]) -> str:
        parts = WORD.findall(re.sub(r"^(https?://)?(www\.)?|[?#].*", "", match[0]))
        return " ".join([part for part in parts if len(part) <= 20][:12])

    return SIGN.sub(lambda sign: SIGNS[sign[0]], URL.sub(spell, text))


def shorten(text: str, limit: int) -> str:
    """A prefix that ends with a whole word."""
    if len(text) <= limit:
        return text
    head = text[: limit + 1]
    return (head.rsplit(None, 1)[0] if " " in head.strip() else head[:limit]).rstrip(" ,;:")


def clipped(text: str, limit: int) -> str:
    """On one line, with an ellipsis if it had to be shortened."""
    text = " ".join(text.split())
    return shorten(text, limit) + "…" if len(text) > limit else text


def spaced(text: str) -> str:
    """Its words with a space on each side, so that `in` matches whole words only."""
    return f" {' '.join(words(text))} "
