"""CSP as an MCP client: the servers of `csp.toml`, started on demand and offered as one list.

It decides nothing: the caller checks a tool's policy first. The MCP SDK is slow to import, so
`server_pool` loads `connection` only when the first server is wanted.
"""

from csp.mcp.client.server_pool import ServerPool

__all__ = ["ServerPool"]
