"""JSON-RPC: from a request to its handler, and the streams that a caller can follow."""
