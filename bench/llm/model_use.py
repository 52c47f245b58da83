"""Counts the calls and tokens that compiling PATH takes: python -m bench.llm.model_use PATH [REPLIES]

The model is the tests' fake LLM, which restates every sentence, or else the replies that bench.relay has collected.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench import relay
from bench.llm import llama_server
from bench.support.homes import temporary_home
from schema.settings import Settings
from services.build.full_build import build, dry_run_build
from services.monitoring.status import status
from store.db.database import open_store
from tests.fakes.llm.fake_llm import FakeLlm
from tests.fakes.llm.llm_server import ModelServer


def main(path: Path, replies: Path | None = None) -> None:
    file = hf_hub_download(llama_server.REPOSITORY, "tokenizer.json", revision=llama_server.COMMIT)
    tokenizer = Tokenizer.from_file(file)
    calls, prefix, rest, received = Counter(), Counter(), Counter(), Counter()

    def count(text: str) -> int:
        return len(tokenizer.encode(text).ids)

    with ModelServer(FakeLlm()) as server, temporary_home() as home:
        if replies:
            relay.relay(server, replies)
        respond, answered = server.respond, []
        server.respond = lambda request: answered.append((request, reply := respond(request))) or reply
        with open_store(Settings(home=home, database_url=None, **relay.settings(server))) as store:
            estimate = dry_run_build(store, [path])[1]
            start = time.perf_counter()
            (wiki,) = build(store, "bench", [path]).wikis
            seconds = time.perf_counter() - start
            with store.reading() as db:
                source = sum(count(row["text"]) for row in db.execute("SELECT text FROM renditions"))
                state = status(store, db).model
    for request, reply in answered:
        calls[request.shape] += 1
        prefix[request.shape] += count(request.system)
        rest[request.shape] += count(request.user)
        received[request.shape] += count(json.dumps(reply, ensure_ascii=False))
    print(f"{source:,} source tokens, {wiki.pages} pages, {seconds:.0f} s")
    print(f"{state.pending} units pending, {state.rejected} statements rejected")
    print("Per source token: step, calls, sent beyond the prefix, prefix, received")
    for step in [*calls, None]:
        row = [counter[step] if step else counter.total() for counter in (calls, rest, prefix, received)]
        print(f"{step or 'All':12} {row[0]:6,}", *(f"{tokens / source:6.2f}" for tokens in row[1:]))
    for name in ("calls", "sent", "received"):
        print(f"Dry run, {name}: {getattr(estimate, name):,} for {getattr(state.total, name):,}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
