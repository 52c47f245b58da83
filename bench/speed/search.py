"""Times candidate search in a large generated index, and compares its results with exact search.

python -m bench.speed.search [PASSAGES]

Documents of ten passages have a topic, which shapes their words and vectors, and one of 10,000 ACLs, which
mostly keeps to three topics. Half of a reader's questions are about something that they can read, and half about any.
"""

import hashlib
import random
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from wordfreq import get_frequency_dict

from answers.retrieve import candidates
from answers.retrieve.rankers import EmbeddedQuery
from bench.support.generated_slack import Zipf
from bench.support.homes import temporary_home
from compiler.index import keyword_weights
from inference.embedder import ENGLISH
from schema.derived import Passage
from schema.settings import Settings
from services.evaluation import p95
from store.acl.access import Reader
from store.db import Connection
from store.db.database import Store, open_store
from store.db.queries import column
from store.search import embeddings, vector_index
from store.search.keyword_index import add_index
from store.search.ranking import PassageRanker
from text.words import terms

ACLS, TOPICS, DOCUMENT, WORDS, SIZE, LATENT = 10_000, 2000, 10, 90, 384, 64
SHARES, QUESTIONS, TOP, BATCH, MODEL = (1, 3, 10, 100), 100, 20, 2000, ENGLISH.repository
PREPARE = f"""
INSERT INTO audiences (id, key, label) OVERRIDING SYSTEM VALUE
SELECT n, 'generated:' || n, '' FROM generate_series(1, {ACLS}) n;
INSERT INTO grants SELECT n, 'group:share:' || share
FROM generate_series(1, {ACLS}) n, unnest(ARRAY{[*SHARES]}) share WHERE mod(n, 100) < share;
INSERT INTO grants SELECT n, 'email:' || mod(n * k, 9973)
FROM generate_series(1, {ACLS}) n, generate_series(1, 5) k ON CONFLICT DO NOTHING
"""
DOCUMENTS = f"""
WITH item AS (
    INSERT INTO items (id, public_id, key, kind, origin, scope, live, team_id, audience_id) OVERRIDING SYSTEM VALUE
    SELECT n, n, n, 'file', '', '', true, 1, audience FROM unnest(%s::bigint[]) WITH ORDINALITY AS new (audience, n)
    RETURNING id
), unit AS (
    INSERT INTO units (id, team_id, item_id, keys, since, arrival) OVERRIDING SYSTEM VALUE
    SELECT id, 1, id, '{{}}', current_date, id FROM item RETURNING id
)
INSERT INTO passages (id, unit_id, record) OVERRIDING SYSTEM VALUE
SELECT (id - 1) * {DOCUMENT} + n, id, to_jsonb(repeat('-', 1200)) FROM unit, generate_series(0, {DOCUMENT - 1}) n
"""


class Corpus:
    """Passages are numbered from 0."""

    def __init__(self, size: int) -> None:
        self._chance, self._normal = random.Random(0), np.random.default_rng(0).standard_normal
        frequencies = dict(islice(((w, f) for w, f in get_frequency_dict("en").items() if w.isalpha()), 80_000))
        self._english = Zipf(self._chance, list(frequencies), list(frequencies.values()))
        self._jargon = [Zipf(self._chance, self._chance.sample(self._english.values[300:], 40)) for _ in range(TOPICS)]
        self.acls = [self._chance.randrange(ACLS) + 1 for _ in range(size // DOCUMENT)]
        topics = np.repeat([self._topic(acl) for acl in self.acls], DOCUMENT)
        self.texts = [" ".join([*self._english.some(WORDS), *self._jargon[topic].some(WORDS // 8)]) for topic in topics]
        # Real embeddings vary along far fewer directions than they have dimensions.
        self._basis = self._normal((LATENT, SIZE), np.float32) / LATENT**0.5
        self._latent = self._normal((TOPICS, LATENT))[topics] + self._normal((len(topics), LATENT))
        self._latent += 0.7 * np.repeat(self._normal((len(self.acls), LATENT)), DOCUMENT, axis=0)
        self.vectors = self._embedded(self._latent)

    def question(self, passage: int) -> EmbeddedQuery:
        words = [*self._chance.sample(self.texts[passage].split(), 9), *self._english.some(4)]
        vector = self._embedded(self._latent[[passage]] + 1.5 * self._normal((1, LATENT)))[0]
        return EmbeddedQuery(text=" ".join(words), typed=" ".join(words), vectors={MODEL: vector.tolist()})

    def _topic(self, acl: int) -> int:
        own = random.Random(acl).sample(range(TOPICS), 3)
        return self._chance.choice(own) if self._chance.random() < 0.8 else self._chance.randrange(TOPICS)

    def _embedded(self, latent: np.ndarray) -> np.ndarray:
        made = latent.astype(np.float32) @ self._basis + 0.5 * self._normal((len(latent), SIZE), np.float32)
        return made / np.linalg.norm(made, axis=1, keepdims=True)


@dataclass(frozen=True)
class Trial:
    milliseconds: float
    vector_recall: float
    keyword_recall: float


def fill(db: Connection, corpus: Corpus) -> None:
    db.execute(PREPARE)
    db.execute(DOCUMENTS, [corpus.acls])
    for start in range(0, len(corpus.texts), BATCH):
        entries = [
            keyword_weights.entry(Passage(context=text, pieces=())) for text in corpus.texts[start : start + BATCH]
        ]
        add_index(db, list(enumerate(entries, start)))
        digests = [hashlib.sha256(entry.probe.encode()).digest() for entry in entries]
        embeddings.add(db, MODEL, dict(zip(digests, corpus.vectors[start : start + BATCH].tolist(), strict=True)))
    began = time.monotonic()
    vector_index.keep_indexed(db, MODEL)
    print(f"The vector index took {time.monotonic() - began:.0f} s.", flush=True)
    db.execute("VACUUM ANALYZE")


def trials(store: Store, corpus: Corpus, share: int) -> Iterator[Trial]:
    reader, chance = Reader(principals=frozenset({f"group:share:{share}"})), random.Random(share)
    own = np.flatnonzero(np.repeat(corpus.acls, DOCUMENT) % 100 < share)
    asked = [corpus.question(chance.choice(own if n % 2 else range(len(corpus.texts)))) for n in range(QUESTIONS)]
    times = []
    for query in asked:
        began = time.perf_counter()
        with store.reading() as db:
            candidates.find(PassageRanker(db=db, reader=reader, team=None), query)
        times.append((time.perf_counter() - began) * 1000)
    among, readable = own.tolist(), corpus.vectors[own]
    for query, milliseconds in zip(asked, times, strict=True):
        with store.reading() as db:
            finder = PassageRanker(db=db, reader=reader, team=None)
            near, words = finder.by_vector(MODEL, query.local, candidates.DEPTH), finder.weigh(terms(query.text))
            matching = finder.by_keywords(words, candidates.DEPTH)
            best = column(db, "ranking.keywords_among", among=among, weights=words.weights, limit=TOP)
        if not np.isin([*near, *matching], own).all():
            sys.exit("A reader was given a passage that they cannot read.")
        nearest = own[np.argsort(-(readable @ np.array(query.local, np.float32)))[:TOP]]
        yield Trial(milliseconds, np.isin(nearest, near[:TOP]).mean(), np.isin(best, matching[:TOP]).mean())


def report(store: Store, corpus: Corpus) -> None:
    print("Reader of  Median  p95     Vector recall@20  Keyword recall@20")
    for share in SHARES:
        tried = list(trials(store, corpus, share))
        times = [trial.milliseconds for trial in tried]
        by_vector = statistics.fmean(trial.vector_recall for trial in tried)
        by_keyword = statistics.fmean(trial.keyword_recall for trial in tried)
        print(
            f"{share:8}%  {statistics.median(times):3.0f} ms  {p95(times):3} ms  {by_vector:16.3f}  {by_keyword:17.3f}"
        )


def main(size: int) -> None:
    corpus = Corpus(size)
    with temporary_home() as home, open_store(Settings(home=home, database_url=None)) as store:
        with store.pool.connection() as db:
            fill(db, corpus)
        report(store, corpus)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 250_000)
