"""The room as an MCP server: an ordinary client of the gateway, acting as one seat.

May import `csp.launcher` and the layers below it, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
