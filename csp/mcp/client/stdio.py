"""MCP over a child's pipes, one message to a line.

The SDK's own transport hides the process. So it cannot say how a server ended, bound what that
prints, or end what a server leaves behind.
"""

import asyncio
import contextlib
import signal
from asyncio.subprocess import Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage

from csp.mcp.client.log import ServerLog
from csp.mcp.client.results import MAX_WIRE_BYTES
from csp.protocol.errors import CspError
from csp.protocol.text import how_it_ended
from csp.system import process_group
from csp.system.tasks import BackgroundTasks, start_task

GRACE_SECONDS = 2.0  # after its input is closed, and again after SIGTERM
_Incoming = SessionMessage | Exception
_Streams = tuple[MemoryObjectReceiveStream[_Incoming], MemoryObjectSendStream[SessionMessage]]


class ServerProcess(SubprocessStreamProtocol):
    """A server's process. Unlike `Process.wait`, `exited` does not wait for the pipes."""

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


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


@contextlib.asynccontextmanager
async def _running(
    arguments: Sequence[str], environment: Mapping[str, str], log: ServerLog
) -> AsyncIterator[ServerProcess]:
    """Run a server. It ends with all that it has started, even if this process is killed."""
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
        if not await _is_set_within(child.exited, GRACE_SECONDS):
            process_group.send(child.process.pid, number)
    await _is_set_within(child.exited, GRACE_SECONDS)


@contextlib.asynccontextmanager
async def transport(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    log: ServerLog,
    on_exit: Callable[[str], None],
) -> AsyncIterator[_Streams]:
    """`on_exit` is told how the server ended, before the requests under way fail."""
    to_session, incoming = anyio.create_memory_object_stream[_Incoming]()
    outgoing, from_session = anyio.create_memory_object_stream[SessionMessage]()

    async def receive(child: ServerProcess) -> None:
        with to_session, contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            try:
                async for message in _messages(child, log):
                    await to_session.send(message)
            except ValueError:
                on_exit(f"The server sent a message of over {MAX_WIRE_BYTES >> 20} MiB.")
            else:
                on_exit(await _describe_exit(child, log))

    with to_session, incoming, outgoing, from_session:
        async with _running(arguments, {**get_default_environment(), **environment}, log) as child:
            with BackgroundTasks() as tasks:
                tasks.start(receive(child))
                tasks.start(_send(from_session, child))
                yield incoming, outgoing


async def _messages(child: ServerProcess, log: ServerLog) -> AsyncIterator[SessionMessage]:
    assert child.stdout
    async for line in child.stdout:
        try:
            message = types.jsonrpc_message_adapter.validate_json(
                line.decode(errors="replace"), by_name=False
            )
        except ValueError:  # a banner, say
            log.write(line)
            await asyncio.sleep(0)  # a flood of them must not hold the loop
        else:
            yield SessionMessage(message)


async def _send(messages: MemoryObjectReceiveStream[SessionMessage], child: ServerProcess) -> None:
    assert child.stdin
    async for sent in messages:
        line = sent.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
        with contextlib.suppress(ConnectionError):  # its exit is reported, with the reason
            child.stdin.write(line.encode())
            await child.stdin.drain()


async def _describe_exit(child: ServerProcess, log: ServerLog) -> str:
    await _is_set_within(child.exited, 1)
    await _is_set_within(child.stderr_closed, 0.5)
    match child.process.returncode:
        case None:
            how = "closed its output"
        case status:
            how = how_it_ended(status if status >= 0 else 128 - status)
    words = log.last_output()
    return f'The server {how}, after "{words}" (see {log.path}).' if words else f"The server {how}."
