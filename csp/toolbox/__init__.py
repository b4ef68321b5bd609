"""CSP as an MCP client: the servers of `csp.toml`, started on demand and offered as one list.

It decides nothing: the caller checks a tool's policy first. Only `connection` and the transports
`stdio` and `http` import the MCP SDK, and `server` loads them when the first server is wanted.

May import `csp.access` and the layers below it.
"""

from csp.toolbox.box import Toolbox

__all__ = ["Toolbox"]
