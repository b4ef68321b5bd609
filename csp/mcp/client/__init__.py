"""CSP as an MCP client: the servers of `csp.toml`, started on demand and offered as one list.

It decides nothing: the caller checks a tool's policy first. Only `connection` and the transports
`stdio` and `http` import the MCP SDK, and `server` loads them when the first server is wanted.
"""

from csp.mcp.client.server_pool import ServerPool

__all__ = ["ServerPool"]
