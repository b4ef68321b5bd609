"""The process that owns a room.

Pure, and tested without sockets: `state` folds records. `roster`, `routing`, `deliveries`,
`replies` and `runs` turn commands into records through `room`. `conductor` and `holds` follow up
each command, and `prompts` words what a CLI is given.
At the edge: `door`, `server` and `rpc` take a call to its handler, `hub` has `journal` write what
came of it, and `feeds` streams that. .coveragerc lists every module at the edge.

May import `csp.catalog` and the layers below it, but never `csp.client`.
"""
