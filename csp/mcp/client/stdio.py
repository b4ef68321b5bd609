"""MCP over a child's pipes, one message to a line.

The SDK's own transport hides the process. So it cannot say how a server ended, bound what that
prints, or end what a server leaves behind.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage

from csp.mcp.client.child import ServerProcess, is_set_within, running
from csp.mcp.client.log import ServerLog
from csp.mcp.client.results import MAX_WIRE_BYTES
from csp.protocol.text import how_it_ended
from csp.system.tasks import BackgroundTasks

_Incoming = SessionMessage | Exception
_Streams = tuple[MemoryObjectReceiveStream[_Incoming], MemoryObjectSendStream[SessionMessage]]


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
        async with running(arguments, {**get_default_environment(), **environment}, log) as child:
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
    await is_set_within(child.exited, 1)
    await is_set_within(child.stderr_closed, 0.5)
    match child.process.returncode:
        case None:
            how = "closed its output"
        case status:
            how = how_it_ended(status if status >= 0 else 128 - status)
    words = log.last_words()
    return f'The server {how}, after "{words}" (see {log.path}).' if words else f"The server {how}."
