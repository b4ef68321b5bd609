"""The journal's lines that are safely on disk, by seq."""

import os
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from csp.gateway.journal import migration
from csp.protocol.records import Record

_READ_BYTES = 256 * 1024


class JournalReader:
    """Reads records by seq. It keeps only the offset of each line in memory."""

    def __init__(self, path: Path, header_bytes: int) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)  # a room's state may read at any time
        self._ends = array("Q", [header_bytes])  # the offset just past each record

    @property
    def head(self) -> int:
        return len(self._ends) - 1

    @property
    def size(self) -> int:
        return self._ends[-1]

    def note(self, line: bytes) -> None:
        self._ends.append(self._ends[-1] + len(line))

    def record(self, seq: int) -> Record:
        return migration.parse(self._read(seq - 1, seq))

    def lines(self, after: int) -> list[bytes]:
        """Return the next lines: at least one, of which there must be one, and not many."""
        return self._read(after, self._block_end(after)).splitlines()

    def blocks(self, after: int, last: int, oldest_first: bool) -> Iterator[tuple[int, bytes]]:
        """Yield the lines up to `last`, some at a time, with the seq that each block follows."""
        edges = [after]
        while edges[-1] < last:
            edges.append(min(self._block_end(edges[-1]), last))
        spans = list(pairwise(edges))
        for start, end in spans if oldest_first else reversed(spans):
            yield start, self._read(start, end)

    def _block_end(self, after: int) -> int:
        return max(after + 1, bisect_right(self._ends, self._ends[after] + _READ_BYTES) - 1)

    def _read(self, after: int, last: int) -> bytes:
        return os.pread(self._descriptor, self._ends[last] - self._ends[after], self._ends[after])
