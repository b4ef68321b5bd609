"""The Model Context Protocol: the room as a `server`, and the gateway as a `client` of others."""
