"""Lets a model that has no API answer the product's real prompts, through files.

    python -m bench.relay FOLDER

It prints the settings to use. Each prompt appears in FOLDER as STEP-HASH.txt, beside its instructions in
STEP.md, and waits for the reply in STEP-HASH.json. A prompt that has its reply already gets it at once.
"""

import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path

from tests.model_server import ModelServer, error


def relay(server: ModelServer, folder: Path) -> None:
    def respond(request):
        name = folder / f"{request.shape}-{hashlib.sha256(request.user.encode()).hexdigest()[:10]}"
        (folder / f"{request.shape}.md").write_text(request.system, encoding="utf-8")
        name.with_suffix(".txt").write_text(request.user, encoding="utf-8")
        while True:
            with suppress(FileNotFoundError, ValueError):  # not written, or not whole yet
                return json.loads(name.with_suffix(".json").read_text(encoding="utf-8"))
            if server.closing.wait(0.5):
                return error(503)

    folder.mkdir(parents=True, exist_ok=True)
    server.respond = respond


if __name__ == "__main__":
    with ModelServer() as served, suppress(KeyboardInterrupt):
        relay(served, Path(sys.argv[1]))
        settings = "BIBLE_LLM_MODEL=relay BIBLE_LLM_TIMEOUT=7200 BIBLE_LLM_CONCURRENCY=64"
        print(f"export OPENAI_BASE_URL={served.url} {settings}", flush=True)
        served.closing.wait()
