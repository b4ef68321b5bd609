"""A server's process, which ends with all that it started, even if we are killed."""

import asyncio
import contextlib
import signal
from asyncio.subprocess import Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Mapping, Sequence

from csp.mcp.client.log import ServerLog
from csp.mcp.client.results import MAX_WIRE_BYTES
from csp.protocol.errors import CspError
from csp.system import process_group
from csp.system.tasks import start_task

GRACE_SECONDS = 2.0  # after its input is closed, and again after SIGTERM


class ServerProcess(SubprocessStreamProtocol):
    """`Process.wait` also waits for the pipes, which a grandchild may hold. `exited` does not."""

    process: Process

    def __init__(self, log: ServerLog) -> None:
        super().__init__(MAX_WIRE_BYTES, asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self.stderr_closed = asyncio.Event()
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
        # This ends what it left running, which also frees the pipes.
        process_group.send(self.process.pid, signal.SIGKILL)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.process = Process(transport, self, asyncio.get_running_loop())


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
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
    with contextlib.closing(transport):
        async with process_group.supervised(transport.get_pid(), grace_seconds=2):
            try:
                yield child
            finally:
                # Shielded, so that a cancellation now does not cut the server's time to exit.
                stopping = start_task(_stop(child))
                try:
                    await asyncio.shield(stopping)
                finally:
                    await stopping


async def _stop(child: ServerProcess) -> None:
    """Stop a server in the specification's order: close its input, then SIGTERM, then SIGKILL."""
    if child.stdin:
        child.stdin.close()
    for number in (signal.SIGTERM, signal.SIGKILL):
        if not await is_set_within(child.exited, GRACE_SECONDS):
            process_group.send(child.process.pid, number)
    await is_set_within(child.exited, GRACE_SECONDS)
