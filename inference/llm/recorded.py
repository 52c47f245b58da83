"""A gateway that calls no model, and gives the replies that one wrote earlier. The demo uses it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt, T
from schema.errors import ReplyError
from schema.logs import Public
from store.db.database import Store

MODEL = "recorded"


class RecordedGateway(Gateway):
    def __init__(self, store: Store, file: Path) -> None:
        """Each line of the file has a reply, under the hash by which it was cached for the model `MODEL`."""
        super().__init__(store, compiling=True)
        lines = map(json.loads, file.read_text(encoding="utf-8").splitlines())
        self._replies = {bytes.fromhex(line["digest"]): line["reply"] for line in lines}

    def ask_each(
        self, prompt: Prompt[Any], entries: Sequence[Entry], header: str = "", **options: Any
    ) -> list[Mapping[str, Any]]:
        # Whether two claims are just near enough to be compared varies with the processor's arithmetic.
        digests = (self._entry_digest(prompt, header, entry) for entry in entries)
        replies: list[Any] = [self._replies.get(digest, options.get("otherwise")) for digest in digests]
        if None in replies:
            raise _unrecorded()
        return replies

    def _stored(self, digests: list[bytes]) -> dict[bytes, Any]:
        return {digest: self._replies[digest] for digest in digests if digest in self._replies}

    def _call(self, prompt: Prompt[T], user: str) -> T:
        raise _unrecorded()

    def _keep(self, prompt: Prompt[Any], digest: bytes, reply: object, parsed_texts: Iterable[int]) -> None:
        return


def _unrecorded() -> ReplyError:
    return ReplyError(Public("No reply to this prompt was recorded."))
