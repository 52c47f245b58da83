"""Answers a Prometheus scrape with this process's metrics and the installation's, which are cached."""

import logging
import threading
import time
from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from services.monitoring import installation_metrics
from services.monitoring.health import Health
from store.db.database import Store

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4
# The installation's metrics are cached for this many seconds, or this multiple of the time they took, if more.
CACHE_SECONDS, CACHE_FACTOR = 15, 50
TIMEOUT_SECONDS = 2
log = logging.getLogger(__name__)


class Metrics:
    def __init__(self, health: Health) -> None:
        self.health = health
        self._lock = threading.Lock()
        self._gathering: threading.Thread | None = None
        self._cached: tuple[float, list[Metric]] | None = None
        self._due = 0.0

    def scrape(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        for family in REGISTRY.collect():
            # In this format, each `_created` sample would be one more series.
            family.samples = [sample for sample in family.samples if not sample.name.endswith("_created")]
            yield family
        reached, store = self.health.reaches_database(), self.health.store
        yield GaugeMetricFamily("bible_database_up", "This process reaches the database.", reached)
        yield GaugeMetricFamily("bible_outdated", "A newer version has migrated the database.", self.health.is_outdated)
        if store and reached and not self.health.is_outdated and (found := self._recent(store)):
            at, families = found
            yield GaugeMetricFamily("bible_figures_age_seconds", "Age of the cached metrics.", time.monotonic() - at)
            yield from families

    def _recent(self, store: Store) -> tuple[float, list[Metric]] | None:
        """The cached metrics and when they were gathered. If gathering takes long, a later scrape gets the new ones."""
        with self._lock:
            if time.monotonic() >= self._due and not (self._gathering and self._gathering.is_alive()):
                self._gathering = threading.Thread(target=self._gather, args=[store], name="figures", daemon=True)
                self._gathering.start()
        if self._gathering:
            self._gathering.join(TIMEOUT_SECONDS)
        return self._cached

    def _gather(self, store: Store) -> None:
        began = time.monotonic()
        try:
            self._cached = began, installation_metrics.gather(store)
        except Exception as error:
            log.warning("The installation's metrics could not be gathered.", extra={"error": error})
        # Bounded, since the time may have gone on waiting for a lock.
        self._due = time.monotonic() + min(max(CACHE_SECONDS, CACHE_FACTOR * (time.monotonic() - began)), 600)
