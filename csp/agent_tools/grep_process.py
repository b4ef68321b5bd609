"""Print the lines that match. Run as a file, since only a process can be stopped inside a regex."""

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Iterator

_MOST_LINES = 100
_MOST_LINE_CHARS = 300


def _matches(pattern: re.Pattern[str], paths: list[str]) -> Iterator[str]:
    for path in paths:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            for number, data in enumerate(() if b"\0" in file.peek() else file, 1):
                if pattern.search(line := data.decode("utf-8-sig", "replace").rstrip("\r\n")):
                    yield f"{path}:{number}:{line[:_MOST_LINE_CHARS]}"


if __name__ == "__main__":
    source, names = json.load(sys.stdin)
    found = _matches(re.compile(source), names)
    print("\n".join(itertools.islice(found, _MOST_LINES)))
    if next(found, None):
        print("[There are more. Narrow the search.]")
