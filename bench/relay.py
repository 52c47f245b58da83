"""Lets a model that has no API answer the product's real prompts, through files: python -m bench.relay FOLDER

It prints the settings to use. Each prompt appears in FOLDER as STEP-HASH.txt, beside its instructions in
STEP.md, and waits for the reply in STEP-HASH.json. A prompt that has its reply already gets it at once.
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from schema.settings import Settings, variable
from tests.fakes.llm.llm_server import ModelServer, Request, error


def settings(server: ModelServer) -> dict[str, object]:
    timeouts = {"llm_timeout": 7200, "answer_timeout": 7200}
    return {"openai_base_url": server.url, "llm_model": "relay", "llm_concurrency": 64, **timeouts}


def reply_file(folder: Path, step: str, prompt: str) -> Path:
    return folder / f"{step}-{hashlib.sha256(prompt.encode()).hexdigest()[:10]}.json"


def relay(server: ModelServer, folder: Path) -> list[tuple[Request, object]]:
    """Returns a list that grows by each request and its reply."""
    answered = []

    def respond(request: Request) -> object:
        file = reply_file(folder, request.shape, request.user)
        (folder / f"{request.shape}.md").write_text(request.system, encoding="utf-8")
        file.with_suffix(".txt").write_text(request.user, encoding="utf-8")
        while True:
            with suppress(FileNotFoundError, ValueError):  # not written, or not whole yet
                answered.append((request, reply := json.loads(file.read_text(encoding="utf-8"))))
                return reply
            if server.closing.wait(0.5):
                return error(503)

    folder.mkdir(parents=True, exist_ok=True)
    server.respond = respond
    return answered


@contextmanager
def model_settings(folder: Path) -> Iterator[dict[str, object]]:
    """The settings that relay prompts through this folder, or none if a real model is set."""
    if Settings().writer:
        yield {}
        return
    with ModelServer() as server:
        relay(server, folder)
        yield settings(server)


if __name__ == "__main__":
    with ModelServer() as served, suppress(KeyboardInterrupt):
        relay(served, Path(sys.argv[1]))
        print("export", *(f"{variable(name)}={value}" for name, value in settings(served).items()), flush=True)
        served.closing.wait()
