"""How long to wait before trying again."""

from collections.abc import Iterator


def backoff(first: float = 0.05, cap: float = 2.0, growth: float = 2) -> Iterator[float]:
    """Yield the pauses between attempts."""
    while True:
        yield first
        first = min(cap, first * growth)
