"""Plants false claims in a model's readings, and counts how many the claim checker rejects."""

import copy
import json
from collections import Counter
from random import Random

from tests.support.false_sentences import corrupt


def worded(readings):
    return [(prompt, claim) for prompt, reply in readings.items() for claim in reply["claims"] if claim.get("text")]


def plant(readings, count, seed):
    """The readings with corrupted claims in place of their originals, and the kind of each corruption."""
    random, changed = Random(seed), copy.deepcopy(readings)
    names = sorted({s["name"] for reply in readings.values() for s in reply["subjects"] if s["name"].istitle()})
    options = [
        (prompt, claim, kind, text)
        for prompt, claim in worded(changed)
        for kind, text in corrupt(claim["text"], names, random).items()
    ]
    kinds = {}
    for prompt, claim, kind, text in random.sample(options, count):
        claims = changed[prompt]["claims"]
        at = next(at for at, other in enumerate(claims) if other["quotes"] is claim["quotes"])
        claims[at : at + (claims[at] is claim)] = [claim | {"text": text}]
        kinds[text] = kind
    return changed, kinds


def rejected(store):
    with store.reading() as db:
        records = (json.loads(row["record"]) for row in db.execute("SELECT record::text FROM rejects"))
        return {record["text"]: record["reason"] for record in records}


def caught(kinds, rejects):
    return Counter(kind for text, kind in kinds.items() if text in rejects)
