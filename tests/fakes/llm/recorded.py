"""Replays model-written replies to the product's prompts. `python -m bench.llm.record` makes them."""

import json
import re

from tests.fakes.llm.fake_llm import entries
from tests.support.sample_company import RECORDINGS

FILE = RECORDINGS / "demo_model_written.jsonl"
VERDICTS = ("Judgement", "Placing", "Reconciling")


class Recorded:
    def __init__(self):
        self.calls = [json.loads(line) for line in FILE.read_text(encoding="utf-8").splitlines()]
        self._verdicts = {
            (_header(call["prompt"]), entries(call["prompt"])[verdict["n"]]): verdict
            for call in self.calls
            if call["step"] in VERDICTS
            for verdict in call["reply"]["verdicts"]
        }

    def __call__(self, request):
        if request.shape in VERDICTS:
            return {"verdicts": [self._verdict(request, e) | {"n": n} for n, e in entries(request.user).items()]}
        calls = [call for call in self.calls if call["step"] == request.shape]
        # Which evidence is shown, and in what order, varies a little with the processor's arithmetic.
        if request.shape in ("Step", "Collection"):
            alike = [call for call in calls if _task(call["prompt"]) == _task(request.user)]
            shown = set(entries(request.user).values())
            call = max(alike, key=lambda call: len(shown & set(entries(call["prompt"]).values())))
            return _renumbered(call["reply"], entries(call["prompt"]), {t: n for n, t in entries(request.user).items()})
        replies = [call["reply"] for call in calls if call["prompt"] == request.user]
        assert replies, f"This prompt has changed; see bench/llm/record.py:\n{request.user}"
        return replies[0]

    def _verdict(self, request, entry):
        key = _header(request.user), entry
        # So does whether a pair of claims is just near enough to be compared.
        return (
            self._verdicts.get(key, {"verdict": "unrelated"}) if request.shape == "Reconciling" else self._verdicts[key]
        )


def _header(prompt):
    return re.split(r"(?m)^(?:##|\[1\] )", prompt)[0]


def _task(prompt):
    return re.findall(r"(?m)^(?:Question|Steps left).*", prompt)


def _renumbered(reply, then, now):
    if isinstance(reply, list):
        return [_renumbered(member, then, now) for member in reply]
    if not isinstance(reply, dict):
        return reply
    return {
        name: [now[then[n]] for n in value if then[n] in now]
        if name in ("evidence", "keep")
        else _renumbered(value, then, now)
        for name, value in reply.items()
    }
