"""Reranks at the admin's endpoint, which gets only the passages that may be sent to a model."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from inference import calibration
from inference.llm.budget import Meter
from inference.llm.deadline import SilenceLimit
from inference.llm.tokens import estimate
from inference.remote_reranker import RemoteReranker
from schema.errors import ModelError
from schema.logs import Loggable
from schema.progress import Progress
from schema.settings import Endpoint
from store.acl import access
from store.db.database import Store

# After a failure the endpoint is left alone for this long, so that one question's searches do not each wait for it.
PAUSE_SECONDS = 60


class EndpointReranker:
    def __init__(self, store: Store, endpoint: Endpoint, progress: Progress, *, timeout: float) -> None:
        self._store, self._endpoint, self._progress, self._timeout = store, endpoint, progress, timeout
        self._remote = RemoteReranker(replace(endpoint, timeout=min(endpoint.timeout, timeout)))
        self._meter = Meter(store, budgeted=False)
        self._name = f"{endpoint.model} at {endpoint.host}"
        self._paused_until = 0.0

    def scores(self, question: str, texts: Sequence[str], units: Sequence[int]) -> dict[int, float]:
        """Logits by position, for the texts whose units may be sent. There are none if the endpoint fails."""
        if time.monotonic() < self._paused_until:
            return {}
        with self._store.reading() as db:
            sendable = access.sendable_among(db, access.outbound(db, self._store.settings), units)
        sent = {at: text for at, (text, unit) in enumerate(zip(texts, units, strict=True)) if unit in sendable}
        if not sent:
            return {}
        try:
            logits = SilenceLimit(self._timeout).run(
                lambda _: self._scale(self._send(question, list(sent.values()))), self._name
            )
        except ModelError as error:
            self._paused_until = time.monotonic() + PAUSE_SECONDS
            self._progress.announce(Loggable("Warning: the local reranker stands in for the endpoint. %s", error))
            return {}
        return dict(zip(sent, logits, strict=True))

    @cached_property
    def _scale(self) -> calibration.LogitScale:
        # Kept for a day only, because a server may put another model behind the same name.
        version = f"{self._endpoint.url} {datetime.now(UTC).date()}"
        return calibration.LogitScale(calibration.measured(self._send, self._name, version, self._store.settings.cache))

    def _send(self, question: str, texts: Sequence[str]) -> list[float]:
        with self._meter.call(self._endpoint, "rerank", sum(map(estimate, texts))) as spent:
            return self._remote.scores(question, texts, spent=spent)
