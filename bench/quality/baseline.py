"""A plain RAG pipeline to measure against: 900-character chunks, BM25, MiniLM, rank fusion and a reranked top 20.

It reads the same parsed text as the product, and runs the same two models as they were published, in 32-bit floats.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

from compiler import batches
from compiler.chunk import passages
from compiler.parse import originals
from inference import embedder, reranker
from inference.local import bert_graph
from inference.local.runtime import ModelRelease, Network, map_in_parallel
from schema.api import responses
from schema.parsed_texts import Unit
from schema.progress import SILENT
from store.db.database import Store
from store.wiki import pending_work
from text import sentences

SIZE, DEPTH, RERANKED, RRF = 900, 50, 20, 60


@dataclass(frozen=True)
class Chunk:
    heading: str
    body: str
    source: responses.Source

    @property
    def text(self) -> str:
        return f"{self.heading}\n{self.body}"


class Baseline:
    def __init__(self, store: Store) -> None:
        self._chunks = [chunk for unit in _units(store) for chunk in _chunks(unit)]
        self._encoder = _network(embedder.ENGLISH, bert_graph.encoder, 256)
        self._reranker = _network(reranker.ENGLISH, bert_graph.classifier, 512)
        texts, began = [chunk.text for chunk in self._chunks], time.perf_counter()
        self._vectors = np.array(map_in_parallel(self._embed, texts, len))
        self.embedding_seconds = time.perf_counter() - began
        self._bm25 = bm25s.BM25()
        self._bm25.index(_tokens(texts), show_progress=False)

    def search(self, question: str) -> responses.Results:
        found = [chunk for _, chunk in self._ranked(question)]
        return responses.Results(
            results=[responses.Result(text=c.text, sources=[c.source], start=0, end=0) for c in found]
        )

    def ask(self, question: str) -> responses.Answer:
        """The best chunk, unless the reranker thinks it more likely wrong than right."""
        logit, best = self._ranked(question)[0]
        cited = responses.Citation.model_construct(source=best.source)
        return responses.Answer.model_construct(answered=logit > 0, answer=best.body, citations=[cited])

    def _ranked(self, question: str) -> list[tuple[float, Chunk]]:
        known = [word for word in _tokens([question])[0] if word in self._bm25.vocab_dict]
        fused = Counter[int]()
        for scores in (self._vectors @ self._embed(question), *([self._bm25.get_scores(known)] if known else [])):
            for rank, at in enumerate(np.argsort(-scores)[:DEPTH], 1):
                fused[at] += 1 / (RRF + rank)
        best = [self._chunks[at] for at, _ in fused.most_common(RERANKED)]
        logits = map_in_parallel(
            lambda text: float(self._reranker.run((question, text))[0]), [c.text for c in best], len
        )
        return sorted(zip(logits, best, strict=True), key=lambda pair: -pair[0])

    def _embed(self, text: str) -> np.ndarray:
        mean = self._encoder.run(text).mean(axis=0)
        return mean / np.linalg.norm(mean)


def _network(release: ModelRelease, build: Callable[..., bytes], max_tokens: int) -> Network:
    with tempfile.NamedTemporaryFile() as graph:
        Path(graph.name).write_bytes(build(release.file("model.safetensors", SILENT), exact=True))
        return Network(Path(graph.name), release.file("tokenizer.json", SILENT), max_tokens)


def _tokens(texts: Sequence[str]) -> list[list[str]]:
    return bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)


def _units(store: Store) -> Iterator[Unit]:
    with store.reading() as db:
        for row in db.execute("SELECT id FROM units WHERE until IS NULL ORDER BY id").fetchall():
            yield batches.load(db, pending_work.unit_members(db, row["id"], originals.VERSION))


def _chunks(unit: Unit) -> Iterator[Chunk]:
    """Whole sentences under one heading on one page, or of one conversation."""
    source = unit.parsed_texts[0].source
    lines = [
        ((headings, block.page), (f"{parsed.source.author}: " if unit.is_chat else "") + block.text[start:end])
        for parsed in unit.parsed_texts
        for _, block, headings in passages.under_headings(parsed)
        for start, end in sentences.pieces(block.text, SIZE)
    ]
    for (headings, page), placed in groupby(lines, lambda line: line[0]):
        bodies: list[str] = []
        for _, line in placed:
            if bodies and len(bodies[-1]) + len(line) < SIZE:
                bodies[-1] += f"\n{line}"
            else:
                bodies.append(line)
        cited = responses.Source.model_construct(path=source.path, page=page)
        yield from (Chunk(" > ".join((source.title, *headings)), body, cited) for body in bodies)
