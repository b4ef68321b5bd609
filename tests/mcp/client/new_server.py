"""A server on the official SDK, which speaks the protocol of 2026.

It uses stdio, or streamable HTTP if it is given the descriptor of a listening socket.
"""

import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("new")


@server.tool()
def protocol(context: Context) -> str:
    return context.protocol_version


@server.tool()
async def grow(name: str, context: Context) -> None:
    server.add_tool(lambda: "here", name=name)
    await context.notify_tools_changed()


@server.tool()
async def hang() -> None:
    try:
        await anyio.Path("hanging").touch()
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()  # noqa: ASYNC240 (a cancelled task cannot await)


if __name__ == "__main__":
    if sys.argv[1:]:
        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        server.run()
