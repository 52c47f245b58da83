"""Measures how well paraphrases of a question are told from near misses by their wording, on model-labelled pairs.

It uses the local embedder that the settings name. The product also requires that both answers quote the same text.
"""

import argparse
import json
from pathlib import Path

from inference import embedder
from schema.settings import load
from services.proposals import likeness


def measure(local: embedder.Embedder, path: Path, *, misses: bool) -> None:
    labels, judged, by_vectors = [], [], []
    for pair in map(json.loads, path.read_text("utf-8").splitlines()):
        texts = pair["one"], pair["other"]
        vectors = [local.embed_question(text) for text in texts]
        one, other = (likeness.signature(text, vector, ()) for text, vector in zip(texts, vectors, strict=True))
        labels.append(pair["same"])
        judged.append(bool(likeness.worded_alike(local, one, [other])))
        by_vectors.append(local.similarities(vectors[0], vectors[1][None])[0] >= likeness.ALIKE)
        if misses and judged[-1] != labels[-1]:
            print(f"  {'missed' if labels[-1] else 'confused'}: {texts[0]} | {texts[1]}")
    for method, verdicts in (("the product", judged), ("similarity alone", by_vectors)):
        alike = [label for label, verdict in zip(labels, verdicts, strict=True) if verdict]
        print(
            f"{path.parent.name}, {method}: {alike.count(True)} of {labels.count(True)} paraphrases "
            f"and {alike.count(False)} of {labels.count(False)} near misses are judged alike"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="also print the pairs that are judged wrongly")
    options = parser.parse_args()
    for name in ("tuning", "held-out"):
        path = Path(__file__).with_name("questions") / name / "question-pairs.jsonl"
        measure(embedder.load(load()), path, misses=options.misses)


if __name__ == "__main__":
    main()
