"""The gateway's child: an inquiry a line on stdin, and its hits on stdout."""

import select
import sys
import time

from csp.protocol.search import SearchRequest
from csp.search.searcher import Searcher

_IDLE_SECONDS = 600.0


def serve(finder: Searcher, idle_seconds: float = _IDLE_SECONDS) -> None:
    """End with the gateway, or once nobody searches. Between queries, go on with the index."""
    while line := sys.stdin.buffer.readline():
        hits = finder.answer(SearchRequest.model_validate_json(line))
        print(hits.model_dump_json(ensure_ascii=True), flush=True)
        deadline = time.monotonic() + idle_seconds
        for _ in finder.catch_up():
            if _is_asked(0) or time.monotonic() > deadline:
                break
        if not _is_asked(max(deadline - time.monotonic(), 0)):
            return


def _is_asked(seconds: float) -> bool:
    """No line waits in the buffer, since the gateway awaits each answer."""
    return bool(select.select([sys.stdin], [], [], seconds)[0])
