"""Run a command: bounded in time and output, and with nothing left behind."""

import asyncio
import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence

from csp.protocol.text import duration, plain
from csp.system import awake_clock, process_group

MAX_OUTPUT_BYTES = 512 * 1024  # half of it from each end


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()
        self._head = bytearray()
        self._tail = bytearray()
        self._size = 0

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        half = MAX_OUTPUT_BYTES // 2
        space = half - len(self._head)
        self._head += data[:space]
        self._tail = (self._tail + data[space:])[-half:]
        self._size += len(data)

    def process_exited(self) -> None:
        self.exited.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.closed.set()

    def text(self) -> str:
        cut = self._size - len(self._head) - len(self._tail)
        mark = f"\n[... {cut} bytes cut ...]\n".encode() if cut else b""
        return plain((self._head + mark + self._tail).decode(errors="replace")).rstrip("\n")


def shell() -> str:
    """Return bash if it is installed, since models write their commands for it."""
    return shutil.which("bash") or "/bin/sh"


async def execute(
    arguments: Sequence[str],
    timeout: float,  # noqa: ASYNC109 - what it printed until then is still wanted
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: str = "",
) -> tuple[str, int | None]:
    """Run a command and return its output. The status is None if it timed out or never began."""
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            transport, output = await asyncio.get_running_loop().subprocess_exec(
                _Output,
                *arguments,
                stdin=given,
                stderr=subprocess.STDOUT,
                env=environment,
                cwd=folder,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return f"{arguments[0]} could not be started: {error}", None
    with contextlib.closing(transport), contextlib.suppress(TimeoutError):
        async with process_group.supervised(transport.get_pid()):
            await awake_clock.wait_for(output.exited, timeout)
        with contextlib.suppress(TimeoutError):  # a daemon may hold the pipe
            await asyncio.wait_for(output.closed.wait(), 1)
        status = transport.get_returncode() or 0
        return output.text(), status if status >= 0 else 128 - status
    return f"{output.text()}\nstopped after {duration(timeout)}".lstrip(), None
