"""A server's process, which ends with all that it started, even if we are killed."""

import asyncio
import contextlib
import os
import signal
import subprocess
from asyncio.subprocess import Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Mapping, Sequence

from csp.mcp.client.log import ServerLog
from csp.mcp.client.results import MAX_WIRE_BYTES
from csp.protocol.errors import CspError
from csp.system.tasks import start_task

GRACE_SECONDS = 2.0  # after its input is closed, and again after SIGTERM
# If we are killed, this shell sees its pipe close. SIGTERM lets `docker run` pass the word on.
_WATCHER = 'read -r _; kill -s TERM -- "-$0" && sleep 2 && kill -s KILL -- "-$0"'


class ServerProcess(SubprocessStreamProtocol):
    """`Process.wait` also waits for the pipes, which a grandchild may hold. `exited` does not."""

    process: Process

    def __init__(self, log: ServerLog) -> None:
        super().__init__(MAX_WIRE_BYTES, asyncio.get_running_loop())
        self.exited, self.stderr_closed = asyncio.Event(), asyncio.Event()
        self._log = log

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if fd == 2 and isinstance(data, bytes):
            self._log.write(data)
        else:
            super().pipe_data_received(fd, data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        super().pipe_connection_lost(fd, exc)
        if fd == 2:
            self._log.flush()
            self.stderr_closed.set()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()
        self.send(signal.SIGKILL)  # to what it left running, which also frees the pipes

    def send(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.process = Process(transport, self, asyncio.get_running_loop())


async def happens(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


@contextlib.asynccontextmanager
async def running(
    arguments: Sequence[str], environment: Mapping[str, str], log: ServerLog
) -> AsyncIterator[ServerProcess]:
    try:
        transport, child = await asyncio.get_running_loop().subprocess_exec(
            lambda: ServerProcess(log), *arguments, env=environment, start_new_session=True
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise CspError(f"{arguments[0]} could not be started: {cause}.") from None
    watcher = None
    try:
        watcher = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _WATCHER, str(transport.get_pid())),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield child
    finally:
        # Shielded, as a cancellation that comes now would leave the server running.
        ending = start_task(_end(child, transport, watcher))
        try:
            await asyncio.shield(ending)
        finally:
            await ending


async def _end(
    child: ServerProcess, transport: asyncio.SubprocessTransport, watcher: Process | None
) -> None:
    """In the specification's order: the end of its input, SIGTERM, SIGKILL."""
    if child.stdin:
        child.stdin.close()
    for number in (signal.SIGTERM, signal.SIGKILL):
        if not await happens(child.exited, GRACE_SECONDS):
            child.send(number)
    await happens(child.exited, GRACE_SECONDS)
    transport.close()
    if watcher:
        with contextlib.suppress(ProcessLookupError):
            watcher.kill()
        await watcher.communicate()
