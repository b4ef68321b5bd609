"""The room as an MCP server: an ordinary client of the gateway, acting as one seat."""
