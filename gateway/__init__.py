"""The process that owns a room. Imports `csp.modes` and below, never a client.

Pure, and tested without sockets: `state` folds records; `roster`, `routing`, `replies` and
`deliveries` turn commands into records through `room`; `prompts` words what a CLI is given.
At the edge: `journal`, `tokens`, `hub`, `handlers`, `rpc`, `server` and `main`.
"""
