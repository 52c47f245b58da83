"""Extra search terms beyond `words.terms`: German, French and Spanish stems, and single East Asian characters."""

import unicodedata
from collections import Counter

from text.word_lists import FUNCTION_WORDS
from text.words import UNSPACED, WORD, fold, stem, terms, words

# Frequent in one language, and no words of English. They are folded.
_MARKER_WORDS = {
    "german": "und der das ist nicht mit den von zu fur ein eine einen im auf dem des sind werden wird bei oder pro",
    "french": "le les des et du une est pour dans sur par au aux qui sont avec pas ou ce chaque doit vous nous leur",
    "spanish": "el los las del y que es por para una con se al su sus como mas cada deben debe este esta tienen",
}
_MARKERS = {language: frozenset(signs.split()) for language, signs in _MARKER_WORDS.items()}
_ACCENTS = {"german": "äöüß", "french": "àâçèéêëîôùûœ", "spanish": "áéíóúñ¿¡"}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def of_passage(text: str) -> list[str]:
    """The extra terms to index for a passage."""
    singles = [sign for run in UNSPACED.findall(unicodedata.normalize("NFKC", text)) if run[1:] for sign in run]
    stems = [term for language in _languages(text) for term in _stems(text, language)]
    return [*terms(_spelled_out(text)), *singles, *stems]


def variants(text: str) -> list[str]:
    """The extra terms for a query. A query is too short to tell its language, so every language is tried."""
    return [*terms(_spelled_out(text)), *(term for language in _MARKERS for term in _stems(text, language))]


def _languages(text: str) -> list[str]:
    said, lower = Counter(WORD.findall(fold(text))), unicodedata.normalize("NFC", text).lower()
    english = sum(said[word] for word in FUNCTION_WORDS.intersection(said))
    counts = {
        language: sum(said[word] for word in signs) + any(letter in lower for letter in _ACCENTS[language])
        for language, signs in _MARKERS.items()
    }
    return [language for language, count in counts.items() if count > english / 2 and count == max(counts.values())]


def _stems(text: str, language: str) -> list[str]:
    said = [*words(text), *words(_spelled_out(text) if language == "german" else "")]
    own = (word[:60] for word in said if word.isalpha() and word.isascii() and word not in _MARKERS[language])
    # Without its accent, the stemmer does not know the French ending -ée.
    return [f"{language[0]}:{stem(word, language).rstrip('e')}" for word in own]


def _spelled_out(text: str) -> str:
    """The words with an umlaut, as they are typed without one."""
    said = () if text.isascii() else WORD.findall(unicodedata.normalize("NFC", text).lower())
    return " ".join(spelled for word in said if (spelled := word.translate(_UMLAUTS)) != word)
