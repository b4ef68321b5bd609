"""MCP's transport over stdio: one JSON-RPC message on each line."""

import asyncio
import contextlib
import json
import os
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any

from csp.protocol.errors import CspError

Json = dict[str, Any]

_MAX_REQUEST_CHARS = 32 << 20


class Stdio:
    """Owns stdout. Whatever else this process or its children print goes to stderr."""

    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def send(self, **message: object) -> None:
        with contextlib.suppress(BrokenPipeError):  # the client has gone, and stdin ends next
            self._output.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._output.flush()

    async def messages(self) -> AsyncIterator[Json]:
        """Yield the client's requests and notifications until stdin ends. Skip all other lines."""
        lines: asyncio.Queue[str] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        threading.Thread(
            target=_read_lines,
            args=(lambda line: loop.call_soon_threadsafe(lines.put_nowait, line),),
            daemon=True,
        ).start()
        while line := await lines.get():
            if len(line) == _MAX_REQUEST_CHARS:
                raise CspError(f"A request on stdin is over {_MAX_REQUEST_CHARS >> 20} MiB.")
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(message, dict) and "method" in message:
                yield message


def _read_lines(on_line: Callable[[str], object]) -> None:
    """Pass on each line of stdin, and then an empty one. Stop at a line that is too long."""
    with (
        contextlib.suppress(OSError),
        open(0, encoding="utf-8", errors="replace", closefd=False) as stdin,
    ):
        while line := stdin.readline(_MAX_REQUEST_CHARS):
            on_line(line)
            if len(line) == _MAX_REQUEST_CHARS:
                return
    on_line("")
