"""What `/metrics` shows. No label holds a word of a message."""

import collections
from collections.abc import Iterable, Iterator

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from csp.gateway.auth.tokens import TokenStore
from csp.gateway.journal.reader import JournalReader
from csp.gateway.room.messages import deliveries
from csp.gateway.room.room import Room
from csp.protocol.records import Record

_QUICK = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_SLOW = (0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800)


class Metrics(Collector):
    def __init__(self, room: Room, archive: JournalReader, tokens: TokenStore) -> None:
        self._room = room
        self._archive = archive
        self._tokens = tokens
        self._registry = prometheus.CollectorRegistry()
        self._registry.register(self)
        prometheus.ProcessCollector(registry=self._registry)
        self._records = self._counter("records", "Records journalled.", "kind")
        self._deliveries = self._counter("deliveries", "Deliveries that reached a state.", "state")
        self.refusals = self._counter("refusals", "Requests and calls turned down.", "cause")
        self.calls = self._timer("call", "A call, with its sync.", _QUICK, "method")
        self._to_submit = self._timer("delivery", "From stored to submitted.", _SLOW)
        self._to_answer = self._timer("answer", "From stored to answered.", _SLOW)

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def follow(self, records: list[Record]) -> None:
        for record in records:
            self._records.labels(record.kind).inc()
            if record.kind == "message" and record.answers:
                self._deliveries.labels("answered").inc(len(record.answers))
                self._time(self._to_answer, record.answers, record)
            elif record.kind == "delivery":
                self._deliveries.labels(record.state).inc(len(record.messages))
                if record.cause == "receipt":
                    self._time(self._to_submit, record.messages, record)

    def collect(self) -> Iterator[Metric]:
        room = self._room
        seats = room.state.programs()
        states = collections.Counter(deliveries.seat_state(room, seat)[0] for seat in seats)
        waiting = ((seat.id, len(seat.waiting)) for seat in seats)
        connections = sum(token_info.connections for token_info in self._tokens.all())
        yield _gauges("seats", "Seats that run a program.", "state", states.items())
        yield _gauges("queue_depth", "Messages that wait for a seat.", "seat", waiting)
        for name, summary, value in (
            ("guarded_messages", "Messages that the loop guard holds.", len(room.state.guarded)),
            ("connections", "Open WebSockets and requests.", connections),
            ("journal_records", "Records on disk.", self._archive.head),
            ("journal_bytes", "The journal's size.", self._archive.size),
        ):
            yield GaugeMetricFamily(f"csp_{name}", summary, value)

    def _time(self, timer: prometheus.Histogram, messages: list[int], end: Record) -> None:
        for message in map(self._room.state.message, messages):
            taken = end.moment - message.moment
            timer.observe(max(taken.total_seconds(), 0))

    def _counter(self, name: str, summary: str, label: str) -> prometheus.Counter:
        return prometheus.Counter(f"csp_{name}", summary, [label], registry=self._registry)

    def _timer(
        self, name: str, summary: str, buckets: tuple[float, ...], *labels: str
    ) -> prometheus.Histogram:
        return prometheus.Histogram(
            f"csp_{name}_seconds", summary, labels, buckets=buckets, registry=self._registry
        )


def _gauges(name: str, summary: str, label: str, values: Iterable[tuple[str, int]]) -> Metric:
    family = GaugeMetricFamily(f"csp_{name}", summary, labels=[label])
    for key, value in values:
        family.add_metric([key], value)
    return family
