"""Counts and times for Prometheus. No label holds an id or a capture's name."""

from collections.abc import Sized

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self, open_captures: Sized) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "edgefq_requests", "Requests to the API.", ["operation", "outcome"], registry=registry
        )
        self._seconds = Histogram(
            "edgefq_request_seconds", "Time to answer.", ["operation"], registry=registry
        )
        captures = Gauge("edgefq_open_captures", "Captures that are open.", registry=registry)
        captures.set_function(lambda: len(open_captures))

    def record(self, operation: str, outcome: str, seconds: float) -> None:
        self._requests.labels(operation, outcome).inc()
        self._seconds.labels(operation).observe(seconds)
