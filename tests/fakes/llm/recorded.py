"""Replays model-written replies to the sample company's questions. `python -m bench.llm.record` makes them."""

import json
import re

from tests.fakes.llm.fake_llm import entries
from tests.support.sample_company import RECORDINGS

FILE = RECORDINGS / "demo_model_written.jsonl"


class Recorded:
    def __init__(self):
        self.calls = [json.loads(line) for line in FILE.read_text(encoding="utf-8").splitlines()]
        self._verdicts = {
            (_header(call["prompt"]), entries(call["prompt"])[verdict["n"]]): verdict
            for call in self.calls
            if call["step"] == "Judgement"
            for verdict in call["reply"]["verdicts"]
        }

    def __call__(self, request):
        if request.shape == "Judgement":
            header = _header(request.user)
            return {"verdicts": [self._verdicts[header, text] | {"n": n} for n, text in entries(request.user).items()]}
        calls = [call for call in self.calls if call["step"] == request.shape]
        # Which evidence is shown, and in what order, varies a little with the processor's arithmetic.
        if request.shape == "Step":
            alike = [call for call in calls if _task(call["prompt"]) == _task(request.user)]
            shown = set(entries(request.user).values())
            call = max(alike, key=lambda call: len(shown & set(entries(call["prompt"]).values())))
            return _renumbered(call["reply"], entries(call["prompt"]), {t: n for n, t in entries(request.user).items()})
        replies = [call["reply"] for call in calls if call["prompt"] == request.user]
        assert replies, f"This prompt has changed; see bench/llm/record.py:\n{request.user}"
        return replies[0]


def _header(prompt):
    return re.sub(r"(?m)^Today.*", "", re.split(r"(?m)^(?:##|\[1\] )", prompt)[0])


def _task(prompt):
    return re.findall(r"(?m)^(?:Question|Steps left).*", prompt)


def _renumbered(reply, then, now):
    """Gives the reply's marks the numbers that their evidence has now. A mark whose evidence is not shown gets 0."""

    def renumbered(marks):
        return re.sub(r"\d+", lambda number: str(now.get(then.get(int(number[0])), 0)), marks[0])

    return reply | {"text": re.sub(r"\[[\d, -]+\]|\{include [\d, -]+\}", renumbered, reply["text"])}
