"""Hashes names and words with the installation's salt, and finds them again among known ones."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from schema.ledger import HashedPhrase
from store.db import Connection
from store.db.queries import value

# Matches wherever an erasure's pattern can begin, and in some other places too.
_STARTS = re.compile(r"(?<![a-zA-Z0-9])\S")


class Hasher:
    def __init__(self, db: Connection) -> None:
        self._salt: bytes = value(db, "blocklist.salt")

    def __call__(self, plain: str | bytes) -> str:
        data = plain if isinstance(plain, bytes) else plain.encode(errors="replace")
        return hashlib.sha256(self._salt + data).hexdigest()

    @property
    def installation(self) -> str:
        """Identifies the installation. Its id would not do, since the salt can be worked out from that."""
        return self("installation")

    def all(self, names: Iterable[str | bytes]) -> list[str]:
        return sorted({self(name) for name in names})

    def among(self, hashes: Collection[str], names: Iterable[str]) -> list[str]:
        """The names whose hash is one of these."""
        wanted = set(hashes)
        return sorted({name for name in names if self(name) in wanted})

    def phrase(self, text: str) -> HashedPhrase:
        text = _normalised(text)
        return HashedPhrase(digest=self(text.casefold()), length=len(text))

    def search(self, phrases: Collection[HashedPhrase], texts: Iterable[str]) -> dict[HashedPhrase, str]:
        """Recovers the words of each hashed phrase that occurs in one of these texts."""
        wanted: dict[int, dict[str, HashedPhrase]] = defaultdict(dict)
        for phrase in phrases:
            wanted[phrase.length][phrase.digest] = phrase
        found = {}
        for text in map(_normalised, texts if phrases else ()):
            for start in _STARTS.finditer(text):
                for length, digests in wanted.items():
                    words = text[start.start() : start.start() + length]
                    if match := digests.pop(self(words.casefold()), None):
                        found[match] = words
            wanted = {length: digests for length, digests in wanted.items() if digests}
            if not wanted:
                break
        return found


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
