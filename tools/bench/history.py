"""A long journal: the restart, a page of history, and memory."""

import contextlib
from functools import partial

import orjson

from csp.storage import files
from tools.bench import journals
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians, milliseconds
from tools.bench.stage import Stage, resident_mib

PAGE = 50


def measure(effort):
    many, few = effort.of(100_000), effort.of(10_000)
    lines = journals.lines(many)
    with contextlib.ExitStack() as stack:
        long, short, empty = (
            stack.enter_context(_Room(lines[: 1 + count])) for count in (many, few, 0)
        )
        restart, empty_start, parsing = medians(
            effort.of(5), long.restart, empty.restart, partial(milliseconds, long.parse)
        )
        megabytes = long.room.journal.stat().st_size / 1e6
        yield Figure(
            f"Restart at {many:,} records ({megabytes:.0f} MB), "
            f"beyond an empty start's {empty_start:.0f} ms",
            restart - empty_start,
            "ms",
            Baseline("parsing the file with orjson", parsing),
            Target("at most", 10),
        )
        short.restart()
        pages = medians(effort.of(200), *(partial(milliseconds, r.page) for r in (long, short)))
        memory = [resident_mib(room.process.pid) for room in (long, short)]
        for work, unit, (at_many, at_few) in (
            (f"The last {PAGE} messages", "ms", pages),
            ("Gateway memory", "MiB", memory),
        ):
            baseline = Baseline(f"at {few:,}", at_few)
            yield Figure(
                f"{work} at {many:,} records", at_many, unit, baseline, Target("at most", 1.5)
            )


class _Room(Stage):
    def __init__(self, lines):
        super().__init__()
        files.write_private(self.room.project_tracker.path_file, str(self.work))
        files.write_private(self.room.journal, b"".join(lines).decode())
        self.process = None
        self._records = len(lines) - 1
        recent = map(orjson.loads, lines[1:][-20 * PAGE :])
        self._last_page = [r["content"] for r in recent if r["kind"] == "message"][-PAGE:]

    def restart(self):
        """Return the time from starting a gateway, after a crash, to its first answer."""
        if self.process:
            self.process.kill()
            self.process.wait()
        return milliseconds(self._start)

    def page(self):
        page = self.call("message.list", limit=PAGE)
        assert [message["content"] for message in page["messages"]] == self._last_page

    def parse(self):
        with self.room.journal.open("rb") as file:
            for line in file:
                orjson.loads(line)

    def _start(self):
        self.process = self.gateway()
        assert self.call("journal.wait")["seq"] >= self._records
