"""The HTTP and WebSocket server, and the checks on each connection."""
