"""How programs call a gateway.

`rpc` makes one typed call, and `websocket` keeps a connection for streams. `http_sync` is the bare
socket under `rpc`, which the commands that must start fast use directly. `http_async` makes the
same calls from an event loop. All follow `retries`.
"""
