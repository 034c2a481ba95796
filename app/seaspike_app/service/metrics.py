"""Prometheus metrics. The only label is an error's code, so the series are bounded."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_LATENCY_BUCKETS_S = 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.frames = self._counter("frames", "Frames answered with a result.")
        self.cells = self._counter("cells", "Cells tested.")
        self.detections = self._counter("detections", "Cells over their threshold.")
        self.duplicates = self._counter("duplicates", "Messages answered a second time.")
        self.errors = self._counter("errors", "Messages and requests refused or failed.", "code")
        self.gaps = self._counter("feed_gaps", "Gaps announced to subscribers.")
        self.latency = Histogram(
            "seaspike_latency_seconds",
            "From a message's admission to its result.",
            buckets=_LATENCY_BUCKETS_S,
            registry=self.registry,
        )

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"seaspike_{name}", meaning, labels, registry=self.registry)

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        """Add a figure that is read at each scrape."""
        Gauge(f"seaspike_{name}", meaning, registry=self.registry).set_function(read)
