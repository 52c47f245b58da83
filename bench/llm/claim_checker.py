"""Measures the claim checker on the readings that bench.relay has collected.

python -m bench.llm.claim_checker REPLIES SEED PATH...

It compiles PATH twice: with the readings as they are, and with 200 of their claims corrupted. The judge's prompts
go through REPLIES too, and wait there for whoever answers them.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from bench import relay
from bench.support.homes import temporary_home
from schema.settings import Settings
from services.build.full_build import build
from store.db.database import open_store
from tests.fakes.llm.fake_llm import FakeLlm
from tests.fakes.llm.llm_server import ModelServer
from tests.support import checker_trial

COUNT = 200


def rejects(folder: Path, paths: list[Path], readings: dict[str, object]) -> dict[str, str]:
    with ModelServer() as server, temporary_home() as home:
        relay.relay(server, folder)
        judge, fake_llm = server.respond, FakeLlm()
        fake_llm.reading, fake_llm.writing = readings.__getitem__, lambda _: {"sentences": []}
        server.respond = lambda request: judge(request) if request.shape == "Judgement" else fake_llm(request)
        with open_store(Settings(home=home, database_url=None, **relay.settings(server))) as store:
            build(store, "bench", paths)
            return checker_trial.rejected(store)


def main(folder: Path, seed: int, paths: list[Path]) -> None:
    prompts = sorted(folder.glob("Reading-*.txt"))
    readings = {file.read_text("utf-8"): json.loads(file.with_suffix(".json").read_text("utf-8")) for file in prompts}
    true = [claim["text"] for _, claim in checker_trial.worded(readings)]
    refused = {text: reason for text, reason in rejects(folder, paths, readings).items() if text in true}
    by_judge = sum("judge" in reason for reason in refused.values())
    print(
        f"Uncorrupted: {len(true) - len(refused)} of {len(true)} pass; the judge refused {by_judge}, and code the rest"
    )
    print(*(f"  {reason}: {text}" for text, reason in refused.items()), sep="\n")

    corrupted, kinds = checker_trial.plant(readings, COUNT, seed)
    found = rejects(folder, paths, corrupted)
    by_code = checker_trial.caught(kinds, {text for text, reason in found.items() if "judge" not in reason})
    caught = checker_trial.caught(kinds, found)
    print(f"Corrupted: {caught.total()} of {len(kinds)} caught, {by_code.total()} by code")
    for kind, count in sorted(Counter(kinds.values()).items()):
        print(f"  {kind}: {caught[kind]} of {count}, {by_code[kind]} by code")
    print(*(f"  Missed: {text}" for text in kinds if text not in found), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), [Path(argument) for argument in sys.argv[3:]])
